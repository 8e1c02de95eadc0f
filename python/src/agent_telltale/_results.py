"""What the engine answers with."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Verdict:
    """The guard's answer to a step. `message` is what to tell the model, and is None for `allow`."""

    action: Literal["allow", "nudge", "block", "stop"]
    message: str | None = None


ALLOW = Verdict("allow")


@dataclass(frozen=True)
class Finding:
    """What a detector saw. `type` is the detector's id."""

    id: str
    type: str
    severity: Literal["high", "medium", "low"]
    description: str
    evidence: dict[str, Any]
    agent: str
    steps: list[int]
    count: int
    subject: str
    run: str | None = None
    step: int | None = None
    time: str | None = None
    cause: dict[str, str] | None = None
    incident: str | None = None
    waste: dict[str, Any] | None = None


@dataclass(frozen=True)
class RecordResult:
    """What came of an event. `problem` says why it was refused."""

    verdict: Verdict
    findings: list[Finding] = field(default_factory=list)
    problem: str | None = None


def read_finding(data: dict[str, Any]) -> Finding:
    return Finding(**{each.name: data[each.name] for each in fields(Finding) if each.name in data})


def read_verdict(data: dict[str, Any] | None) -> Verdict:
    return ALLOW if data is None else Verdict(data["action"], data.get("message"))
