"""The adapter for Pydantic AI."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic_ai import ApprovalRequired, CallDeferred, DeferredToolRequests, RunContext, ToolReturn
from pydantic_ai.agent import AbstractAgent, WrapperAgent
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import RunCancelled, ToolFailed
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from ._attachment import AttachedRun, Attachment, content_text

__all__ = ["guard"]

Deps = TypeVar("Deps")
Output = TypeVar("Output")


def guard(target: AbstractAgent[Deps, Output], /, **options: Any) -> AbstractAgent[Deps, Output]:
    """A guarded view of an agent. When the guard stops a run, it raises a `GuardError`.

    result = guard(agent, agent="orders").run_sync("Reorder the blue mugs")
    """
    if not isinstance(target, AbstractAgent):
        raise TypeError("guard takes an Agent of Pydantic AI.")
    return _GuardedAgent(target, Attachment(**options))


class _GuardedAgent(WrapperAgent[Deps, Output]):
    def __init__(self, wrapped: AbstractAgent[Deps, Output], attachment: Attachment) -> None:
        super().__init__(wrapped)
        self._attachment = attachment

    def iter(self, *args: Any, capabilities: Sequence[Any] | None = None, **kwargs: Any) -> Any:
        """Every way to run an agent comes through here."""
        has_history = bool(kwargs.get("message_history")) or kwargs.get("conversation") is not None
        guard = _Guard(self._attachment, has_history, kwargs.get("conversation_id"))
        return super().iter(*args, capabilities=[guard, *(capabilities or ())], **kwargs)


@dataclass
class _Guard(AbstractCapability[Any]):
    """Guards one run."""

    attachment: Attachment
    has_history: bool
    session: str | None
    # The reply that was sent back, until the model has answered.
    sent_back: ModelResponse | None = None
    # The latest response's calls that have reached no tool.
    unseen: dict[str, ToolCallPart] = field(default_factory=dict)

    def get_ordering(self) -> CapabilityOrdering:
        # So the guard sees a call once, however often other capabilities retry it.
        return CapabilityOrdering(position="outermost")

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        self.attached: AttachedRun = self.attachment.start(content_text(ctx.prompt), self.has_history, self.session)
        try:
            result = await handler()
        except BaseException as error:
            if isinstance(error, RunCancelled) and not isinstance(error, TimeoutError):
                self.attached.end(status="cancelled")
            self.attached.fail(error)
            raise
        is_waiting = isinstance(result.output, DeferredToolRequests)
        for call in result.output.approvals if is_waiting else ():
            self.attached.run.approval_request(call.tool_name)
        self.attached.end(reply=None if is_waiting else result.output)
        return result

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """What this changes is in this request only, and not in the history."""
        messages = request_context.messages
        with self.attachment.safely():
            # A call with wrong arguments, or to an unknown tool, shows only by its answer.
            for answer in _failures_in(messages[-1]):
                if call := self.unseen.pop(answer.tool_call_id, None):
                    self.attached.call(call.tool_name, call.args, call.tool_call_id).fail(answer.content)
            self.attached.request(_instructions_in(messages))
        if nudge := self.attached.run.take_nudge():
            request_context.messages = [*messages, ModelRequest([UserPromptPart(nudge)])]
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        with self.attachment.safely():
            self.unseen = {call.tool_call_id: call for call in response.tool_calls}
            if any(part.part_kind == "compaction" for part in response.parts):
                self.attached.run.compaction()
            self.attached.respond(
                response.text,
                reasoning=response.thinking,
                model=response.model_name,
                finish_reason=response.finish_reason,
                input_tokens=response.usage.input_tokens,
                cache_read_tokens=response.usage.cache_read_tokens or None,
                cache_write_tokens=response.usage.cache_write_tokens or None,
                output_tokens=response.usage.output_tokens,
            )
            for call, _ in response.native_tool_calls:
                self.attached.call(call.tool_name, call.args, call.tool_call_id).result()
            self.sent_back = None
            limit = ctx.usage_limits.request_limit if ctx.usage_limits else None
            may_ask_again = not response.tool_calls and (limit is None or ctx.usage.requests + 1 < limit)
            if may_ask_again and (objection := self.attached.objection_to(response.text)):
                # Unlike ModelRetry, this uses up none of the agent's retries.
                ctx.enqueue(objection)
                self.sent_back = response
        return response

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        """The guard's own request must not fail a run that had its answer."""
        if self.sent_back is None:
            raise error
        self.attached.run.error(error)
        return ModelResponse(self.sent_back.parts, model_name=self.sent_back.model_name)

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, args: Any, handler: Any, **more: Any
    ) -> Any:
        self.unseen.pop(call.tool_call_id, None)
        recorded = self.attached.call(call.tool_name, call.args, call.tool_call_id)
        if recorded.verdict.action != "allow":
            # Unlike ModelRetry, this uses up none of the tool's retries.
            raise ToolFailed(recorded.verdict.message or "")
        try:
            output = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception as error:
            recorded.fail(error)
            raise
        recorded.result(output.return_value if isinstance(output, ToolReturn) else output)
        return output

    async def wrap_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any, handler: Any) -> Any:
        """An output function does work as a tool does. It is never refused, since it is the run's way to end."""
        result = await handler(output)
        if output_context.has_function and (call := output_context.tool_call) and not ctx.partial_output:
            self.unseen.pop(call.tool_call_id, None)
            tool = output_context.function_name or call.tool_name
            self.attached.call(tool, call.args, call.tool_call_id).result(result)
        return result


def _instructions_in(messages: Sequence[Any]) -> str:
    system = [part.content for part in messages[0].parts if part.part_kind == "system-prompt"]
    return "\n".join([*system, getattr(messages[-1], "instructions", None) or ""]).strip()


def _failures_in(message: Any) -> list[Any]:
    return [
        part
        for part in message.parts
        if part.part_kind == "retry-prompt" or getattr(part, "outcome", None) in ("failed", "retried")
    ]
