from __future__ import annotations

import asyncio
import os
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from ._remote import Remote, given
from ._results import Finding, Verdict, read_finding, read_verdict
from ._runtime import HOST, Runtime
from ._tools import Tool, guard_function
from ._values import error_text, to_json

Status = Literal["ok", "error", "stopped", "cancelled"]

UNKNOWN: Any = object()
CANCELLATIONS = (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit)

entered_runs: ContextVar[tuple[Run, ...]] = ContextVar("telltale_runs", default=())


def fresh_id() -> str:
    """Random, because forked processes may record into one run."""
    return os.urandom(8).hex()


def describe(error: object) -> object:
    try:
        return error_text(error) if isinstance(error, BaseException) else error
    except Exception:
        return type(error).__name__


def ending_after(error: BaseException | None) -> dict[str, Any]:
    """The fields of the end of a run that this error has cut short."""
    if isinstance(error, CANCELLATIONS):
        return {"status": "cancelled"}
    return {} if isinstance(error, SystemExit) and not error.code else {"error": error}


@dataclass(frozen=True)
class ToolCall:
    """A call that waits for its result. Unless its verdict is `allow`, give the model the message instead."""

    id: str
    verdict: Verdict
    _run: Run = field(repr=False)

    def result(self, output: object = UNKNOWN, **fields: object) -> Verdict:
        """Records what the tool returned. The verdict is `allow`, `nudge` or `stop`."""
        return self._run.tool_result(output, **{**fields, "call": self.id})

    def fail(self, error: object) -> Verdict:
        """Records that the tool raised an error. A call that was cancelled has not failed: its result is unknown."""
        return self.result() if isinstance(error, CANCELLATIONS) else self.result(describe(error), ok=False)


class Run(Remote):
    """One piece of an agent's work. Each method records an event and gives the guard's verdict; none of them raises.

    `fields` are the event's other fields, in snake case. As a context manager, the run ends with its block.
    """

    id: str
    verdict: Verdict
    """The verdict on the latest event."""

    def __init__(self, monitor: Remote, starter: Remote, method: str, argument: object) -> None:
        self._monitor = monitor
        self._logger = monitor._logger
        self._has_ended = False
        self._pid = os.getpid()
        self._batch = fresh_id()
        self._runtime, target = starter._locate()
        self._handle, started = self._runtime.keep(self, target, method, [to_json(argument)])
        if started is None:
            raise LookupError(argument)
        self.id, self.verdict = started["id"], read_verdict(started["verdict"])

    def tool_call(self, tool: str, args: object = None, *, call: str | None = None, **fields: object) -> ToolCall:
        """Records a call before the tool runs."""
        call = call or fresh_id()
        answer = self._record("toolCall", tool, args, given(call=call, **fields))
        self.verdict = verdict = read_verdict(answer and answer["verdict"])
        return ToolCall(call, verdict, self)

    def tool_result(self, output: object = UNKNOWN, **fields: object) -> Verdict:
        """Records a result when the `ToolCall` is no longer at hand."""
        self._batch = fresh_id()
        return self._send("toolResult", given(**fields) | ({} if output is UNKNOWN else {"output": output}))

    def model_response(self, text: str | None = None, **fields: object) -> Verdict:
        self._batch = fresh_id()
        return self._send("modelResponse", given(text=text, **fields))

    def user_message(self, text: str, **fields: object) -> Verdict:
        return self._send("userMessage", text, fields)

    def decision(self, action: str, **fields: object) -> Verdict:
        return self._send("decision", action, fields)

    def guardrail(self, action: str, *, allowed: bool, **fields: object) -> Verdict:
        return self._send("guardrail", action, given(allowed=allowed, **fields))

    def approval_request(self, action: str, **fields: object) -> Verdict:
        return self._send("approvalRequest", action, fields)

    def retrieval(self, source: str, **fields: object) -> Verdict:
        return self._send("retrieval", source, fields)

    def prompt(self, text: str, **fields: object) -> Verdict:
        return self._send("prompt", text, fields)

    def handoff(self, to: str, **fields: object) -> Verdict:
        return self._send("handoff", to, fields)

    def compaction(self, **fields: object) -> Verdict:
        return self._send("compaction", fields)

    def gap(self, **fields: object) -> Verdict:
        """Records that events of the run were lost here, so that nothing is judged across this point."""
        return self._send("gap", fields)

    def check(self, kind: Literal["test", "lint", "typecheck"], *, exit_code: int, **fields: object) -> Verdict:
        return self._send("check", kind, given(exit_code=exit_code, **fields))

    def job_end(self, job: str, **fields: object) -> Verdict:
        return self._send("jobEnd", job, fields)

    def memory(self, op: Literal["write", "delete", "snapshot"], **fields: object) -> Verdict:
        return self._send("memory", op, fields)

    def error(self, error: object, **fields: object) -> Verdict:
        return self._send("error", describe(error), fields)

    def heartbeat(self, **fields: object) -> Verdict:
        return self._send("heartbeat", fields)

    def feedback(self, score: float, **fields: object) -> Verdict:
        """Scores the run from 0 (bad) to 1 (good), also after its end."""
        return self._send("feedback", score, fields)

    def review(self, reply: str) -> Verdict:
        """Holds a reply against the record. On a `nudge`, give the model the message and let it go on."""
        return read_verdict(self._record("review", reply))

    def end(
        self, reply: object = None, *, error: object = None, status: Status | None = None, **fields: object
    ) -> None:
        """The status is `error` if there is one, else `ok`. After a `stop` verdict it is `stopped`."""
        self._has_ended = True
        self._record("end", given(reply=reply, error=describe(error), status=status, **fields))

    def start_child(self, input: object = None, **fields: object) -> Run:
        """Starts a subagent's run. It shares this run's session, slice and budget."""
        return Run(self._monitor, self, "startChild", given(input=input, **fields))

    def wrap(self, name: str, function: Tool) -> Tool:
        """Guards a plain or async function as a tool of this run. A refused call raises a `GuardError`."""
        return guard_function(function, name, self._start_call)

    def take_nudge(self) -> str | None:
        """The latest nudge that was not taken yet. Add it to the model's next request."""
        nudge: str | None = self._record("takeNudge")
        return nudge

    def classify(self) -> list[Finding]:
        """This run's findings so far."""
        return [read_finding(each) for each in self._call("classify")]

    def report(self, format: Literal["markdown", "html"] = "markdown") -> str:
        """A forensic report of this run and its subagents, with secrets masked."""
        return str(self._call("report", {"format": format}))

    def __enter__(self) -> Run:
        entered_runs.set((*entered_runs.get(), self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        entered_runs.set(tuple(run for run in entered_runs.get() if run is not self))
        # A forked child that leaves the block must not end the run of its parent.
        if not self._has_ended and self._pid == os.getpid():
            self.end(**ending_after(error))

    async def __aenter__(self) -> Run:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _send(self, method: str, *args: object) -> Verdict:
        self.verdict = verdict = read_verdict(self._record(method, *args))
        return verdict

    def _start_call(self, tool: str, args: object) -> ToolCall:
        # The calls since the last result are one batch, since none of them has seen another's.
        return self.tool_call(tool, args, batch=self._batch)

    def _revive(self, runtime: Runtime) -> None:
        self._handle, _ = runtime.keep(self, HOST, "rejoin", [self._monitor._locate()[1], self.id])
        self._runtime = runtime
