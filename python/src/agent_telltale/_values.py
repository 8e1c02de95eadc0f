"""Copies any Python value into plain JSON for the engine. It never raises, and never consumes or changes a value.

Two values may get the same copy only if they are the same, or the guard would take progress for a loop.
"""

import dataclasses
import datetime
import enum
import hashlib
import math
import numbers
import os
import pickle
import uuid
import weakref
from collections import deque
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

MAX_DEPTH = 100
# Objects that share children can describe a tree far larger than themselves. A value counts as 100 characters.
MAX_CHARS = 10_000_000
VALUE_CHARS = 100
MAX_SAFE_INTEGER = 2**53 - 1
TEXT_TYPES = (datetime.date, datetime.time, datetime.timedelta, numbers.Number, uuid.UUID, PurePath, range)
HEX_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")

_identities: dict[int, str] = {}


def to_json(value: object) -> Any:
    return _Walk().copy(value)


def identity_of(value: object) -> str:
    """A name for an object that shows none of its content. `id` would not do, since a later object may reuse it."""
    kind, key = type(value).__name__, id(value)
    if key not in _identities:
        try:
            weakref.finalize(value, _identities.pop, key, None).atexit = False
        except TypeError:
            # The end of a tuple or an object with slots cannot be seen, so its content names it.
            return f"[{kind}: {_letters(hashlib.sha256(ascii(to_json(value)).encode()).digest())}]"
    return _identities.setdefault(key, _unknown(kind))


def error_text(error: BaseException) -> str:
    """Includes the error's cause, since a wrapper's own message often says little."""
    text = f"{type(error).__name__}: {error}"
    cause = "" if error.__cause__ is None else str(error.__cause__)
    return text if cause in text else f"{text} ({cause})"


class _Walk:
    def __init__(self) -> None:
        self.ancestors: list[int] = []
        self.chars_left = MAX_CHARS

    def copy(self, value: object) -> Any:
        self.chars_left -= VALUE_CHARS
        if type(value) is str:
            return self.copy_text(value)
        if value is None or type(value) is bool:
            return value
        if id(value) in self.ancestors:
            return "[circular]"
        if len(self.ancestors) >= MAX_DEPTH:
            return _unknown("too deep")
        self.ancestors.append(id(value))
        try:
            return self.copy_object(value)
        except Exception:
            return _unknown("unreadable")
        finally:
            self.ancestors.pop()

    def copy_text(self, text: str) -> str:
        half = max(self.chars_left, VALUE_CHARS) // 2
        self.chars_left -= len(text)
        return text if len(text) <= 2 * half else f"{text[:half]}{_unknown('too large')}{text[-half:]}"

    def copy_object(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return self.copy(value.value)
        if isinstance(value, int):
            # JavaScript would round a longer number, and two ids would become one.
            return int(value) if abs(value) <= MAX_SAFE_INTEGER else str(value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)
        if isinstance(value, Mapping):
            return self.copy_fields(value.items())
        if isinstance(value, list | tuple | deque):
            return self.copy_items(value)
        if isinstance(value, AbstractSet):
            return sorted(self.copy_items(value), key=str)
        if isinstance(value, bytes | bytearray | memoryview):
            return self.copy_bytes(bytes(value))
        if isinstance(value, BaseException):
            return {"error": self.copy_text(error_text(value))}
        if isinstance(value, (str, *TEXT_TYPES)):
            return self.copy_text(str(value))
        if hasattr(type(value), "model_dump"):
            return self.copy_fields((name, field) for name, field in value)
        if dataclasses.is_dataclass(value):
            return self.copy_fields((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        if hasattr(type(value), "shape"):
            # An array or a data frame prints only its corners, so a fingerprint stands for the rest.
            digest = hashlib.sha256()
            pickle.dump(value, SimpleNamespace(write=digest.update), protocol=5)
            return self.copy_text(f"{value}\n[{type(value).__name__}: {_letters(digest.digest())}]")
        fields = getattr(value, "__dict__", None)
        if fields and not callable(value) and not hasattr(type(value), "__next__") and _are_public(fields):
            return self.copy_fields(fields.items())
        # The content of a stream, a generator or an object with private fields cannot be known.
        return _unknown(type(value).__name__)

    def copy_bytes(self, data: bytes) -> str:
        try:
            if b"\0" not in data:
                return self.copy_text(data.decode())
        except UnicodeDecodeError:
            pass
        return f"[binary: {len(data)} bytes, {_letters(hashlib.sha256(data).digest())}]"

    def copy_items(self, items: Iterable[object]) -> list[Any]:
        copied: list[Any] = []
        for item in items:
            if self.chars_left <= 0:
                return [*copied, _unknown("too large")]
            copied.append(self.copy(item))
        return copied

    def copy_fields(self, fields: Iterable[tuple[object, object]]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        for key, field in fields:
            if self.chars_left <= 0:
                return {**copied, "...": _unknown("too large")}
            copied[str(key)] = self.copy(field)
        return copied


def _are_public(fields: Iterable[str]) -> bool:
    return not any(name.startswith("_") for name in fields)


def _unknown(what: str) -> str:
    """A note that equals no other."""
    return f"[{what}: {_letters(os.urandom(7))}]"


def _letters(digest: bytes) -> str:
    """Has no digits, because the engine takes a changing number or hex id in a result for noise."""
    return digest[:7].hex().translate(HEX_TO_LETTERS)
