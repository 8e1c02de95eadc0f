"""Loads the built engine into V8."""

import asyncio
import ctypes
import queue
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
    respond: Callable[[str], str] = bridge.__getitem__
    return respond


def _load() -> object:
    from py_mini_racer import MiniRacer

    context = MiniRacer()
    context.eval((resources.files("agent_telltale") / "engine" / "engine.js").read_text("utf-8"))
    bridge = context.eval("telltale")
    # The context is never freed. In a forked child that would wait for V8's thread, which is not there.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((context, bridge)))
    return bridge
