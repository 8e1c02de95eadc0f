import dataclasses
import datetime
import decimal
import enum
import io
import threading
from collections import UserDict

import numpy
import pandas
import pydantic
import pytest

from agent_telltale import HealthMonitor


@dataclasses.dataclass
class Mug:
    colour: str


class Order(pydantic.BaseModel):
    mug: Mug
    password: pydantic.SecretStr


class Colour(enum.Enum):
    BLUE = "blue"


class Response:
    def __init__(self, body):
        self.status = 200
        self._body = body


class Hostile(UserDict):
    def __iter__(self):
        raise RuntimeError

    __repr__ = __str__ = __iter__


def cycle():
    node = {"children": []}
    node["children"] += [node, node]
    return node


def nested(depth, width):
    value = []
    for _ in range(depth):
        value = [value] * width
    return value


def frame(middle):
    """The middle of a long frame is not in its printed form."""
    return pandas.DataFrame({"stock": [0] * 500 + [middle] + [0] * 500, "name": "mug"})


@pytest.mark.parametrize(
    ("value", "recorded"),
    [
        ("é😀\ud800", "é😀\ud800"),
        ("café".encode(), "café"),
        (None, None),
        (2**64 + 1, "18446744073709551617"),
        (float("nan"), "nan"),
        ({1: (2, 3), (4,): {"b", "a"}}, {"1": [2, 3], "(4,)": ["a", "b"]}),
        ([datetime.date(2026, 1, 2), decimal.Decimal("1.10"), Colour.BLUE], ["2026-01-02", "1.10", "blue"]),
        (Order(mug=Mug("blue"), password="hunter2"), {"mug": {"colour": "blue"}, "password": "[masked]"}),
        ([numpy.int64(3), numpy.float64(0.5)], ["3", 0.5]),
        (KeyError("mug"), {"error": "KeyError: 'mug'"}),
        (cycle(), {"children": ["[circular]", "[circular]"]}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_recorded_as_its_data(witness, value, recorded):
    witness.monitor.start_run().tool_call("read").result(value)
    assert witness.events("tool_result")[0]["output"] == recorded


@pytest.mark.parametrize(
    "value",
    [Hostile(), threading.Lock(), int, nested(5000, 1), nested(60, 2), b"\xff" * 30_000_000],
    ids=["hostile", "lock", "class", "deep", "wide", "bytes"],
)
def test_an_odd_value_is_taken_without_a_fault(value, caplog):
    run = HealthMonitor().start_run()
    assert run.tool_call("read", {"what": value}).result(value).action == "allow"
    assert caplog.text == ""


def test_a_generator_and_a_file_are_not_consumed():
    numbers, file = (each for each in range(3)), io.StringIO("mug")
    HealthMonitor().start_run().tool_call("read", numbers).result(file)
    assert (list(numbers), file.read()) == ([0, 1, 2], "mug")


def findings_for(outputs):
    run = HealthMonitor(logger=None).start_run()
    for output in outputs:
        run.tool_call("read_stock", {}).result(output)
    return [finding.type for finding in run.classify()]


@pytest.mark.parametrize("make", [frame, lambda n: frame(n)["stock"].to_numpy(), lambda n: bytes([0, 255, n])])
def test_only_equal_data_is_a_repeat(make):
    assert findings_for(make(1) for _ in range(3)) == ["stuck"]
    assert findings_for(make(n) for n in range(6)) == []


def test_what_cannot_be_read_is_never_a_repeat():
    assert findings_for(Response(n) for n in range(6)) == []
    assert findings_for(iter([n]) for n in range(6)) == []
