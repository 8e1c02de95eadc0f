"""The process's one engine, and the thread that fires its timers. src/guard/embedded/bridge.ts is its other side."""

import atexit
import itertools
import json
import logging
import math
import multiprocessing.util
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from . import _services
from ._errors import ConfigError
from ._v8 import load_engine

HOST = 0
POLL_SECONDS = 0.005
# The engine gives up on a request much sooner. This limit only frees the request's thread.
SOCKET_SECONDS = 60
# A little more than the forwarder's own limit for its last try.
EXIT_SECONDS = 6

logger = logging.getLogger("agent_telltale")


class Emitter(Protocol):
    def __call__(self, event_type: str, data: Any, /) -> None: ...


class Runtime:
    def __init__(self) -> None:
        self._respond = load_engine()
        self._handles = itertools.count(HOST + 1)
        self._dropped: deque[int] = deque()
        self._wake_at = math.inf
        # Unlike an Event, this queue is safe in a signal handler.
        self._wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._is_finished = False
        self.emitters: dict[int, weakref.WeakMethod[Emitter]] = {}
        threading.Thread(target=self._keep_time, name="telltale-timers", daemon=True).start()
        atexit.register(self._finish)
        # A process of `multiprocessing` ends without atexit, and may clear its finalizers as it starts.
        self._finish_with_process()
        multiprocessing.util.register_after_fork(self, Runtime._finish_with_process)

    def call(self, target: int, member: str, args: Sequence[object] = (), keep: int | None = None) -> Any:
        """Calls a method of a kept object, or reads a property. `args` are plain JSON."""
        with _process.lock:
            dropped = [self._dropped.popleft() for _ in range(len(self._dropped))]
            request = json.dumps([time.monotonic() * 1000, dropped, target, member, args, keep])
            response = json.loads(self._respond(request))
            wake_at = math.inf if response["wakeAt"] is None else response["wakeAt"] / 1000
            is_sooner, self._wake_at = wake_at < self._wake_at, wake_at
        if is_sooner:
            self._wake_ups.put(None)
        # Listeners and log handlers run outside the lock, so that a slow one holds up no other thread.
        for service, *given in response["messages"]:
            getattr(self, f"_{service}")(*given)
        if error := response.get("error"):
            raise ConfigError(error["message"], error["issues"]) if "issues" in error else ValueError(error["message"])
        return response.get("value")

    def keep(self, owner: object, target: int, member: str, args: Sequence[object]) -> tuple[int, Any]:
        """Keeps a call's result in the engine while `owner` lives. Gives its handle, and what the engine says of it."""
        handle = next(self._handles)
        weakref.finalize(owner, self._drop, handle).atexit = False
        return handle, self.call(target, member, args, handle)

    def wait_for(self, target: int, member: str, args: Sequence[object] = ()) -> Any:
        """Calls an async method, and waits for its result."""
        handle = next(self._handles)
        try:
            self.call(target, member, args, handle)
            self._wait_until(lambda: self.call(HOST, "outcomeOf", [handle]), math.inf)
            return self.call(HOST, "outcomeOf", [handle])[0]
        finally:
            self._drop(handle)

    def settle(self) -> None:
        """Waits until V8's thread has run the promises that the last request left."""
        self._respond("")

    def _drop(self, handle: int) -> None:
        # The garbage collector may call this in the middle of a request, so the handle goes with the next one.
        self._dropped.append(handle)
        self.emitters.pop(handle, None)

    def _wait_until(self, is_done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not is_done():
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL_SECONDS)
            # The waiting thread may be the one that keeps the time, if a listener flushes.
            self.call(HOST, "fireTimers")
        return True

    def _keep_time(self) -> None:
        while True:
            wait = self._wake_at - time.monotonic()
            try:
                if wait > 0:
                    self._wake_ups.get(timeout=min(wait, threading.TIMEOUT_MAX))
                else:
                    self.call(HOST, "fireTimers")
            except queue.Empty:
                pass
            except Exception:
                logger.exception("telltale: a timer failed")

    def _finish_with_process(self) -> None:
        multiprocessing.util.Finalize(None, self._finish, exitpriority=0)

    def _finish(self) -> None:
        """Gives the events and the notifications that are still under way a last chance."""
        if self is not _process.runtime or self._is_finished:
            return
        self._is_finished = True
        self.call(HOST, "beforeExit")
        if not self._wait_until(lambda: not self.call(HOST, "hasAwaitedTimers"), EXIT_SECONDS):
            logger.error("telltale: the process is ending, and not all that was under way has been delivered")

    def _log(self, logger_name: str, level: str, message: str) -> None:
        logging.getLogger(logger_name).log(getattr(logging, level), message)

    def _emit(self, handle: int, event_type: str, data: Any) -> None:
        if (reference := self.emitters.get(handle)) and (emit := reference()):
            emit(event_type, data)

    def _sign(self, question: int, request: dict[str, Any]) -> None:
        self.call(HOST, "answer", [question, _services.sign(request)])

    def _fetch(self, question: int, request: dict[str, Any]) -> None:
        def send(timeout: float) -> None:
            self.call(HOST, "answer", [question, _services.fetch(request, timeout)])

        try:
            threading.Thread(target=send, args=[SOCKET_SECONDS], name="telltale-request", daemon=True).start()
        except RuntimeError:
            # Python 3.12 starts no thread while the process ends.
            send(EXIT_SECONDS)


class _Process:
    """V8's thread does not survive a fork, so a child starts an engine of its own when it first needs one."""

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.lock = threading.RLock()
        self.runtime: Runtime | None = None

    def before_fork(self) -> None:
        # A child would inherit any of V8's own locks that a request holds.
        self.lock.acquire()
        if self.runtime:
            self.runtime.settle()

    def after_fork(self) -> None:
        self.lock.release()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork, after_in_parent=_process.after_fork, after_in_child=_process.start_afresh
    )


def current_runtime() -> Runtime:
    with _process.lock:
        _process.runtime = _process.runtime or Runtime()
        return _process.runtime


def process_lock() -> threading.RLock:
    return _process.lock
