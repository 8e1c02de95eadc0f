"""Loads the built engine into V8."""

import asyncio
import ctypes
import functools
import queue
import sys
import threading
from collections.abc import Callable
from importlib import resources
from typing import Any


def load_engine() -> Callable[[str], str]:
    """Gives the function that answers one request. It may be called from any thread."""
    loaded: queue.SimpleQueue[Any] = queue.SimpleQueue()

    async def load() -> None:
        try:
            loaded.put(_load())
        except Exception as error:
            loaded.put(error)

    # mini-racer ties itself to the running event loop, or else keeps a thread for one. This loop is neither the
    # agent's nor kept, since only loading needs it.
    threading.Thread(target=lambda: asyncio.run(load()), name="telltale-load", daemon=True).start()
    bridge = loaded.get()
    if isinstance(bridge, Exception):
        raise bridge
    return functools.partial(_keeping_interrupts, bridge.__getitem__)


def _keeping_interrupts(respond: Callable[[str], str], request: str) -> str:
    """mini-racer frees its values in `__del__`, where Python would drop a Ctrl-C or a signal handler's `sys.exit`."""
    if threading.current_thread() is not threading.main_thread():
        return respond(request)
    interrupts: list[BaseException] = []
    usual_hook = sys.unraisablehook

    def keep(dropped: "sys.UnraisableHookArgs") -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt | SystemExit):
            interrupts.append(dropped.exc_value)
        else:
            usual_hook(dropped)

    try:
        sys.unraisablehook = keep
        response = respond(request)
    finally:
        sys.unraisablehook = usual_hook
    if interrupts:
        raise interrupts[0]
    return response


def _load() -> object:
    from py_mini_racer import MiniRacer

    context = MiniRacer()
    context.eval((resources.files("agent_telltale") / "engine" / "engine.js").read_text("utf-8"))
    bridge = context.eval("telltale")
    # The context is never freed. In a forked child that would wait for V8's thread, which is not there.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((context, bridge)))
    return bridge
