"""Guards functions as tools: plain and async ones, and generators of both kinds."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._errors import GuardError
from ._values import identity_of

if TYPE_CHECKING:
    from ._run import ToolCall

Tool = TypeVar("Tool", bound=Callable[..., Any])


def guard_function(function: Tool, name: str | None, start_call: Callable[[str, object], ToolCall | None]) -> Tool:
    """`start_call` records a call. If it gives None, the function runs unguarded."""
    if not callable(function):
        raise TypeError('A tool must be a function. To name it, write name="...".')
    tool = name or str(getattr(function, "__name__", type(function).__name__))
    names = _parameter_names(function)
    bound = {"self": function.__self__} if inspect.ismethod(function) else {}

    def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall | None:
        # Arguments go by name, so that a call is the same however it was written, and masking knows a password.
        named = {names[index] if index < len(names) else str(index): value for index, value in enumerate(args)}
        given = bound | named | kwargs
        # The same method of another object is another call, but the object's fields are not for the record.
        return start_call(tool, given | {key: identity_of(given[key]) for key in ("self", "cls") if key in given})

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        call = start(args, kwargs)
        with _following(call) as finish:
            result = function(*args, **kwargs)
            # A lambda or a plain decorator around an async function returns before the work is done.
            return _awaited(call, result) if inspect.iscoroutine(result) else finish(result)

    @functools.wraps(function)
    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        call = start(args, kwargs)
        if call and call.verdict.action != "allow":
            await _let_others_start()
        with _following(call) as finish:
            return finish(await function(*args, **kwargs))

    @functools.wraps(function)
    def guarded_generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _following(start(args, kwargs)) as finish:
            generator = function(*args, **kwargs)
            returned = yield from generator
            finish(generator)
            return returned

    @functools.wraps(function)
    async def guarded_async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _following(start(args, kwargs)) as finish:
            generator = function(*args, **kwargs)
            # An async generator has no `yield from`, so this passes on what its reader sends or throws.
            step = generator.asend(None)
            with suppress(StopAsyncIteration):
                while True:
                    item = await step
                    try:
                        step = generator.asend((yield item))
                    except BaseException as error:
                        step = generator.athrow(error)
            finish(generator)

    if inspect.isgeneratorfunction(function):
        return cast(Tool, guarded_generator)
    if inspect.isasyncgenfunction(function):
        return cast(Tool, guarded_async_generator)
    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return cast(Tool, guarded_async if is_async else guarded)


@contextmanager
def _following(call: ToolCall | None) -> Iterator[Callable[[Any], Any]]:
    """Refuses the call, or gives the function that records its result and hands it on."""
    if call and call.verdict.action != "allow":
        call.result(call.verdict.message, blocked=True)
        raise GuardError(call.verdict)

    def finish(result: Any) -> Any:
        if call:
            call.result(result)
        return result

    try:
        yield finish
    except BaseException as error:
        if call:
            call.fail(error)
        raise


async def _awaited(call: ToolCall | None, coroutine: Any) -> Any:
    with _following(call) as finish:
        return finish(await coroutine)


async def _let_others_start() -> None:
    """The other calls of one `gather` belong to the same attempt, so they must start before this one is refused."""
    with suppress(RuntimeError):
        # This raises under another event loop than asyncio's.
        asyncio.get_running_loop()
        await asyncio.sleep(0)


def _parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        # Some built-in functions have no signature.
        return []
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
