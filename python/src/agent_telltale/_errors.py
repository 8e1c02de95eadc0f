from collections.abc import Sequence
from typing import Any

from ._results import Verdict


class ConfigError(ValueError):
    """A config that cannot be used. The message has a line for each mistake, with its key and the fix."""

    def __init__(self, message: str, issues: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.issues = list(issues)


class GuardError(Exception):
    """Raised in place of running a tool, or to end a stopped run. Its message is written for the model."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.message or self.verdict.action
