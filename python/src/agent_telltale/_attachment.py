"""What the adapters share."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._errors import GuardError
from ._monitor import HealthMonitor
from ._monitor_for import monitor_for
from ._run import Run, ToolCall, ending_after, fresh_id


class Attachment:
    """Connects an adapter to a monitor, or to a run that the user has started."""

    def __init__(
        self, monitor: HealthMonitor | None = None, run: Run | None = None, session: str | None = None, **options: Any
    ) -> None:
        self.target = run or monitor or monitor_for(**options)
        self.session = session
        self.slice = {key: options.get(key) for key in ("version", "environment", "user", "tags")}
        self.has_faulted = False

    def start(self, prompt: str | None, has_history: bool, session: object = None) -> "AttachedRun":
        """`has_history`: the model is given more than this one message."""
        if isinstance(self.target, Run):
            return AttachedRun(self.target, is_own=False)
        fields = {**self.slice, "has_history": has_history or None, "session": self.session or session}
        return AttachedRun(self.target.start_run(prompt, **fields), is_own=True)

    @contextmanager
    def safely(self) -> Iterator[None]:
        """For code that reads a framework's data. An error is logged: an unknown shape must not break the agent."""
        try:
            yield
        except GuardError:
            raise
        except Exception as error:
            if self.target._logger and not self.has_faulted:
                self.target._logger.error("Telltale could not record a step, and let it through: %r", error)
            self.has_faulted = True


class AttachedRun:
    """One call of a framework, from its prompt to its reply. A run that the user started is the user's to end."""

    def __init__(self, run: Run, *, is_own: bool) -> None:
        self.run = run
        self.is_own = is_own
        self.has_ended = False
        self.batch = fresh_id()
        self.instructions: str | None = None

    @property
    def is_stopped(self) -> bool:
        return self.run.verdict.action == "stop"

    def request(self, instructions: str | None) -> None:
        """Records the system prompt if it has changed. Raises a `GuardError` if the model must not be asked."""
        if instructions and instructions != self.instructions:
            self.run.prompt(instructions)
        self.instructions = instructions
        if self.is_stopped:
            raise GuardError(self.run.verdict)

    def respond(self, text: str | None, **fields: object) -> None:
        """Records a response. The tool calls that follow form its batch."""
        self.batch = fresh_id()
        self.run.model_response(text, **fields)

    def objection_to(self, reply: str | None) -> str | None:
        """What to send back to the model, if the record does not bear out a claim of its final reply."""
        return self.run.review(reply).message if reply and not self.is_stopped else None

    def call(self, tool: str, args: object, call_id: str | None, step: object = "") -> ToolCall:
        return self.run.tool_call(tool, _parsed(args), call=call_id, batch=f"{self.batch}{step}")

    def fail(self, error: BaseException) -> None:
        if isinstance(error, GuardError):
            self.end(status="stopped")
        else:
            self.end(**ending_after(error))

    def end(self, **fields: Any) -> None:
        if self.is_own and not self.has_ended:
            self.run.end(**({"status": "stopped"} if self.is_stopped else fields))
        self.has_ended = True


def content_text(content: object) -> str | None:
    """The text of a message, whose content is a text or a list of parts."""
    if not isinstance(content, list | tuple):
        return content if isinstance(content, str) else None
    texts = [part.get("text") if isinstance(part, Mapping) else getattr(part, "text", part) for part in content]
    return "".join(text for text in texts if isinstance(text, str))


def _parsed(args: object) -> object:
    try:
        return json.loads(args) if isinstance(args, str) else args
    except (ValueError, RecursionError):
        return args
