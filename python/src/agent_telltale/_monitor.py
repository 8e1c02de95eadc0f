from __future__ import annotations

import functools
import inspect
import logging
import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Literal, overload

from ._remote import Remote, given
from ._results import ALLOW, Finding, RecordResult, read_finding, read_verdict
from ._run import Run, ToolCall, describe, entered_runs
from ._runtime import HOST, Runtime, current_runtime
from ._runtime import logger as default_logger
from ._tools import Tool, guard_function
from ._values import to_json

Json = dict[str, Any]
FINDING_EVENTS = ("finding", "health.anomaly", "health.escalated")
FORWARDING_KEYS = {
    "batch_delay_ms": "batchDelayMs",
    "max_buffered_events": "maxBufferedEvents",
    "max_buffered_bytes": "maxBufferedBytes",
    "poll_interval_ms": "pollIntervalMs",
    "timeout_ms": "timeoutMs",
}


class HealthMonitor(Remote):
    """Watches one agent from inside its process. It needs no server, and recording never raises.

    `config` takes any config key, in snake case or camel case, and the runs' `version`, `environment`, `user` and
    `tags`. A mistake raises a `ConfigError`. The events are forwarded to `url`, which defaults to `TELLTALE_URL`.

        monitor = HealthMonitor(agent="orders", health={"on_anomaly": "pause"})
        with monitor.start_run(input="Reorder the blue mugs") as run:
            call = run.tool_call("search", {"q": "blue mug"})
            if call.verdict.action == "allow":
                call.result(search("blue mug"))
            run.end(reply="Ordered.")
    """

    agent: str

    def __init__(
        self,
        agent: str | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        forwarding: Mapping[str, float] | None = None,
        logger: logging.Logger | None = default_logger,
        auto_tick: bool = True,
        snapshot: Json | None = None,
        **config: object,
    ) -> None:
        settings = {FORWARDING_KEYS.get(key, key): value for key, value in (forwarding or {}).items()}
        self._options = to_json(
            config | given(agent=agent, forwarding=settings, autoTick=auto_tick, **_server(url, token))
        )
        self._logger = logger
        self._listeners: dict[str, list[Callable[[Any], object]]] = {}
        self._changes: list[object] = []
        self._pause: str | None = None
        self._unguarded_tools: set[str] = set()
        self._create(current_runtime(), snapshot)

    @classmethod
    def restore(cls, snapshot: Json, **options: Any) -> HealthMonitor:
        """A monitor that goes on where the snapshot was taken. A snapshot holds no config, so pass that again."""
        return cls(snapshot=snapshot or {}, **options)

    def start_run(self, input: object = None, **fields: object) -> Run:
        """Runs may overlap. `fields` may hold the id as `run`, and a `session`."""
        return Run(self, self, "startRun", given(input=input, **fields))

    def get_run(self, id: str) -> Run | None:
        """A run that is still open, as after a restore."""
        try:
            return Run(self, self, "getRun", id)
        except LookupError:
            return None

    @overload
    def tool(self, function: Tool, /, *, name: str | None = None) -> Tool: ...
    @overload
    def tool(self, /, *, name: str | None = None) -> Callable[[Tool], Tool]: ...
    def tool(self, function: Any = None, /, *, name: str | None = None) -> Any:
        """A decorator that guards a plain or async function in whichever run's `with` block it is called."""
        if function is None:
            return functools.partial(self.tool, name=name)
        return guard_function(function, name, self._start_call)

    def record(self, event: Mapping[str, object]) -> RecordResult:
        """Records any event, one of your own type included."""
        answer = self._record("record", event)
        if answer is None:
            return RecordResult(ALLOW, problem="an internal fault")
        findings = [read_finding(each) for each in answer["findings"]]
        return RecordResult(read_verdict(answer["verdict"]), findings, answer.get("problem"))

    def record_tool_call(self, tool: str, args: object = None) -> Finding | None:
        """Records a call without a result. Like the next three, it needs no run and gives the anomaly, if any."""
        return _finding(self._record("recordToolCall", tool, args))

    def record_response(self, reply: str | None) -> Finding | None:
        return _finding(self._record("recordResponse", reply))

    def record_success(self) -> Finding | None:
        return _finding(self._record("recordSuccess"))

    def record_error(self, error: object = None) -> Finding | None:
        return _finding(self._record("recordError", describe(error)))

    def on(self, event_type: str, listener: Callable[[Any], object]) -> Callable[[], None]:
        """Gives the function that stops listening. A listener runs in the thread that caused its event."""
        if inspect.iscoroutinefunction(listener):
            raise TypeError("A listener must be a plain function, since nothing would await it.")
        if event_type not in self._listeners:
            runtime, handle = self._locate()
            runtime.call(HOST, "listen", [handle, event_type])
        self._listeners.setdefault(event_type, []).append(listener)

        def stop() -> None:
            self._listeners[event_type] = [each for each in self._listeners[event_type] if each is not listener]

        return stop

    def tick(self) -> None:
        """Judges `stalled`, `missed_run`, the incidents and the scorecard by the clock."""
        self._call("tick")

    @property
    def state(self) -> Literal["running", "suspended"]:
        return "running" if self._call("state") == "running" else "suspended"

    def pause(self, reason: str = "paused by a person") -> None:
        """Until `resume`, the guard answers `stop`."""
        self._call("pause", reason)
        self._pause = reason

    def resume(self) -> None:
        """A pause by the server lasts until it is resumed there."""
        self._call("resume")
        self._pause = None

    @property
    def anomalies(self) -> list[Finding]:
        return [read_finding(each) for each in self._call("anomalies")]

    @property
    def latest_anomaly(self) -> Finding | None:
        return _finding(self._call("latestAnomaly"))

    def clear_anomalies(self) -> int:
        return int(self._call("clearAnomalies"))

    @property
    def incidents(self) -> list[Json]:
        return list(self._call("incidents"))

    def acknowledge_incident(self, id: str, **attribution: str) -> Json:
        """Like the next two, it raises a `ValueError` if there is no such incident."""
        return dict(self._call("acknowledgeIncident", id, attribution))

    def resolve_incident(self, id: str, **attribution: str) -> Json:
        return dict(self._call("resolveIncident", id, attribution))

    def mark_false_alarm(self, id: str, **attribution: str) -> Json:
        return dict(self._call("markFalseAlarm", id, attribution))

    @property
    def silences(self) -> list[Json]:
        return list(self._call("silences"))

    def silence(self, duration: str | float, reason: str, **request: object) -> Json:
        """Holds back the messages about the agent, or about one `detector` or `tool`, for a time such as "2h"."""
        return dict(self._call("silence", {"for": duration, "reason": reason, **request}))

    def end_silence(self, id: str) -> bool:
        return bool(self._call("endSilence", id))

    def health_status(self) -> Json:
        return dict(self._call("healthStatus"))

    def failure_stats(self) -> Json:
        return dict(self._call("failureStats"))

    def scorecard(self) -> Json:
        return dict(self._call("scorecard"))

    def progress(self) -> Json:
        return dict(self._call("progress"))

    @property
    def settings(self) -> Json:
        return dict(self._call("settings"))

    def configure(self, **change: object) -> None:
        """Changes the given keys at once; None resets one. A wrong change raises a `ConfigError`."""
        self._call("configure", change)
        self._changes = [*(each for each in self._changes if each != change), to_json(change)]

    def snapshot(self) -> Json:
        """All state as plain JSON, for `HealthMonitor.restore`."""
        return dict(self._call("snapshot"))

    @property
    def forwarding(self) -> dict[str, int] | None:
        """What has become of the events for the server. None without a server."""
        counts: dict[str, int] | None = self._call("forwarding")
        return counts

    def flush(self, timeout: float | None = None) -> bool:
        """Sends the events so far, for at most `timeout` seconds. Gives False if some did not get through."""
        runtime, handle = self._locate()
        return bool(runtime.wait_for(handle, "flush", [] if timeout is None else [min(timeout, 1e6) * 1000]))

    def close(self) -> None:
        """Stops the timers, and waits for the notifications under way and, as `flush` does, for the server."""
        runtime, handle = self._locate()
        runtime.wait_for(handle, "close")

    def __enter__(self) -> HealthMonitor:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _create(self, runtime: Runtime, snapshot: Json | None) -> None:
        logger_name = self._logger and self._logger.name
        self._handle, made = runtime.keep(self, HOST, "monitor", [self._options, logger_name, snapshot])
        self._runtime, self.agent = runtime, made["agent"]
        self._options["agent"] = self.agent
        runtime.emitters[self._handle] = weakref.WeakMethod(self._emit)

    def _revive(self, runtime: Runtime) -> None:
        """The child keeps what the program has set. The parent's runs and findings stay the parent's."""
        self._create(runtime, None)
        for change in self._changes:
            self._call("configure", change)
        if self._pause is not None:
            self._call("pause", self._pause)
        for event_type in self._listeners:
            runtime.call(HOST, "listen", [self._handle, event_type])

    def _emit(self, event_type: str, data: Any) -> None:
        for listener in list(self._listeners.get(event_type, ())):
            try:
                listener(read_finding(data) if event_type in FINDING_EVENTS else data)
            except Exception:
                if self._logger:
                    self._logger.exception("telltale: %s: a listener to %s failed", self.agent, event_type)

    def _start_call(self, tool: str, args: object) -> ToolCall | None:
        for run in reversed(entered_runs.get()):
            if run._monitor is self:
                return run._start_call(tool, args)
        if self._logger and tool not in self._unguarded_tools:
            self._unguarded_tools.add(tool)
            advice = "call it inside `with monitor.start_run()`, or use run.wrap in another thread"
            self._logger.warning("telltale: %s: the tool %s ran unguarded; %s", self.agent, tool, advice)
        return None


def _finding(data: Json | None) -> Finding | None:
    return None if data is None else read_finding(data)


def _server(url: str | None, token: str | None) -> dict[str, str | None]:
    """The environment's token is for the environment's server, and is sent to no other."""
    from_environment = os.environ.get("TELLTALE_URL", "").strip()
    if url is not None and url != from_environment:
        return {"url": url, "token": token}
    return {"url": from_environment, "token": token or os.environ.get("TELLTALE_TOKEN")}
