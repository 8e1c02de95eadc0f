"""The adapter for the OpenAI Agents SDK."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from agents import Runner, RunResult, RunResultStreaming

from .._attachment import Attachment
from ._agent_run import AgentRun, current_run

__all__ = ["guard"]


def guard(runner: type[Runner] = Runner, /, **options: Any) -> type[Runner]:
    """A guarded `Runner`. When the guard stops a run, it raises a `GuardError`.

    result = await guard(Runner, agent="orders").run(agent, "Reorder the blue mugs")
    """
    if not callable(getattr(runner, "run_streamed", None)):
        raise TypeError("guard takes the SDK's Runner, as in guard(Runner).run(agent, prompt).")
    return cast(type[Runner], _GuardedRunner(runner, Attachment(**options)))


class _GuardedRunner:
    def __init__(self, runner: type[Runner], attachment: Attachment) -> None:
        self._runner = runner
        self._attachment = attachment

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> RunResult:
        with self._start(starting_agent, input, options) as run:
            result = await self._runner.run(starting_agent, input, **run.options)
            if again := run.sending_back(result):
                with run.keeping_first_result():
                    result = await self._runner.run(**again)
            return run.finish(result)

    def run_sync(self, starting_agent: Any, input: Any, **options: Any) -> RunResult:
        with self._start(starting_agent, input, options) as run:
            result = self._runner.run_sync(starting_agent, input, **run.options)
            if again := run.sending_back(result):
                with run.keeping_first_result():
                    result = self._runner.run_sync(**again)
            return run.finish(result)

    def run_streamed(self, starting_agent: Any, input: Any, context: Any = None, **options: Any) -> RunResultStreaming:
        with self._start(starting_agent, input, options) as run:
            result = self._runner.run_streamed(starting_agent, input, context, **run.options)

        def finish(task: asyncio.Task[Any]) -> None:
            if task.cancelled():
                run.attached.end(status="cancelled")
            # The SDK keeps some errors, such as that of too many turns, for the stream's reader.
            elif error := task.exception() or result._stored_exception:
                run.attached.fail(error)
            else:
                run.finish(result)

        if result.run_loop_task:
            result.run_loop_task.add_done_callback(finish)
        return result

    @contextmanager
    def _start(self, agent: Any, given: Any, options: dict[str, Any]) -> Iterator[AgentRun]:
        run = AgentRun(self._attachment, agent, given, options)
        token = current_run.set(run)
        try:
            yield run
        except BaseException as error:
            run.attached.fail(error)
            raise
        finally:
            current_run.reset(token)
