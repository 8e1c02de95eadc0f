import logging
from typing import Any, NoReturn, TypeVar

from ._runtime import Runtime, current_runtime, process_lock
from ._values import to_json

Self = TypeVar("Self", bound="Remote")


class Remote:
    """Stands for an object in the engine."""

    _runtime: Runtime
    _handle: int
    _logger: logging.Logger | None

    def _revive(self, runtime: Runtime) -> None:
        """Makes the object anew in a forked child's engine."""
        raise NotImplementedError

    def _locate(self) -> tuple[Runtime, int]:
        with process_lock():
            runtime = current_runtime()
            if self._runtime is not runtime:
                self._revive(runtime)
            return runtime, self._handle

    def _call(self, member: str, *args: object) -> Any:
        runtime, handle = self._locate()
        return runtime.call(handle, member, to_json(args))

    def _record(self, member: str, *args: object) -> Any:
        """Like `_call`, but logs an error and gives None, since the agent must go on."""
        try:
            return self._call(member, *args)
        except Exception as error:
            if self._logger:
                self._logger.error("telltale: an event could not be recorded, and was let through: %r", error)
            return None

    def __deepcopy__(self: Self, memo: object) -> Self:
        # Frameworks copy their settings, and the copy must record into the same place.
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"A {type(self).__name__} cannot be sent to another process. Make a HealthMonitor there.")


def given(**fields: object) -> dict[str, object]:
    """The fields that are set."""
    return {name: value for name, value in fields.items() if value is not None}
