"""Follows one call of the SDK's `Runner` through its hooks."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar

from agents import Agent, FunctionTool, RunConfig, RunHooks, ToolGuardrailFunctionOutput, ToolInputGuardrail
from agents.items import ItemHelpers, ModelResponse
from agents.result import RunResult, RunResultBase
from agents.run import CallModelData, ModelInputData
from agents.tool_guardrails import ToolInputGuardrailData

from .._attachment import Attachment, content_text
from .._errors import GuardError
from .._run import ToolCall

Result = TypeVar("Result", bound=RunResultBase)

# The SDK catches a tool's error, and leaves no sign of it but these words.
SDK_FAILURE = "An error occurred while running the tool."
# The SDK runs these calls, and so has hooks for them. The provider runs all others.
LOCAL_CALLS = ("function", "custom_tool", "computer", "local_shell", "shell", "apply_patch")

current_run: ContextVar["AgentRun | None"] = ContextVar("telltale_agent_run", default=None)


def _judge(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    run = current_run.get()
    # An agent that runs inside a tool or a guardrail is not part of the run.
    if run and run.agent is data.agent:
        context = data.context
        verdict = run.start_call(context.tool_name, context.tool_arguments, context.tool_call_id).verdict
        if verdict.action != "allow":
            return ToolGuardrailFunctionOutput.reject_content(verdict.message or "")
    return ToolGuardrailFunctionOutput.allow()


GUARDRAIL: ToolInputGuardrail[Any] = ToolInputGuardrail(_judge, name="telltale")


class AgentRun(RunHooks[Any]):
    def __init__(self, attachment: Attachment, agent: Agent[Any], given: Any, options: dict[str, Any]) -> None:
        config = options.get("run_config") or {}
        config = RunConfig(**config) if isinstance(config, dict) else config
        self.own_hooks = options.get("hooks") or RunHooks()
        self.own_filter = config.call_model_input_filter
        self.options = {**options, "hooks": self, "run_config": replace(config, call_model_input_filter=self.request)}
        self.attachment = attachment
        self.reply: str | None = None
        self.calls: dict[str, ToolCall] = {}
        # The latest response's calls that have reached no tool.
        self.unseen: dict[str, Any] = {}
        # The compactions in the history, from the first request on.
        self.summaries: set[str] | None = None
        session = options.get("conversation_id") or getattr(options.get("session"), "session_id", None)
        self.is_history_kept = any(options.get(key) for key in ("session", "conversation_id", "previous_response_id"))
        is_one_message = isinstance(given, str) or (isinstance(given, list) and len(given) <= 1)
        self.attached = attachment.start(_prompt_in(given), self.is_history_kept or not is_one_message, session)
        self.follow(getattr(given, "_current_agent", None) or agent)

    def follow(self, agent: Agent[Any]) -> None:
        """Tools get the guardrail in place, since the SDK knows them by identity. In other runs it allows all."""
        self.agent = agent
        with self.attachment.safely():
            holders: list[Any] = [tool for tool in agent.tools if isinstance(tool, FunctionTool)]
            holders += agent.mcp_servers
            for holder in holders:
                if GUARDRAIL not in (holder.tool_input_guardrails or ()):
                    holder.tool_input_guardrails = [*(holder.tool_input_guardrails or ()), GUARDRAIL]

    async def request(self, data: CallModelData[Any]) -> ModelInputData:
        """The request with the nudge. Raises a `GuardError` if the run is stopped."""
        history = list(data.model_data.input)
        filtered = self.own_filter(data) if self.own_filter else data.model_data
        request: ModelInputData = await filtered if inspect.isawaitable(filtered) else filtered
        if data.agent is not self.agent:
            return request
        with self.attachment.safely():
            self.record_unseen_calls(history)
            self.record_compaction(history)
            self.attached.request(request.instructions)
        nudge = self.attached.run.take_nudge()
        return replace(request, input=[*request.input, {"role": "user", "content": nudge}]) if nudge else request

    def start_call(self, tool: str, args: object, call_id: str) -> ToolCall:
        """The SDK may ask twice: before an approval, and after it."""
        self.unseen.pop(call_id, None)
        if call_id not in self.calls:
            self.calls[call_id] = self.attached.call(tool, args, call_id)
        return self.calls[call_id]

    def record_unseen_calls(self, history: list[Any]) -> None:
        """A call to an unknown tool, or one that a guardrail of the user's refuses, shows only in the history."""
        for item in history if self.unseen else ():
            if item.get("type") == "function_call_output" and (asked := self.unseen.get(item["call_id"])):
                self.start_call(asked.name, asked.arguments, asked.call_id).fail(item["output"])
        self.unseen.clear()
        self.calls.clear()

    def record_compaction(self, history: list[Any]) -> None:
        summaries = {item.get("encrypted_content") for item in history if item.get("type") == "compaction"}
        if self.summaries is not None and summaries - self.summaries:
            self.attached.run.compaction()
        self.summaries = summaries

    def sending_back(self, result: RunResult) -> dict[str, Any] | None:
        """The arguments of a further run, in which the last agent goes on from a reply that the guard objects to."""
        objection = self.attached.objection_to(self.reply)
        if objection is None:
            return None
        history = [] if self.is_history_kept else result.to_input_list()
        return self.options | {
            "starting_agent": result.last_agent,
            "input": [*history, {"role": "user", "content": objection}],
            "context": result.context_wrapper,
            "previous_response_id": self.options.get("previous_response_id") and result.last_response_id,
        }

    @contextmanager
    def keeping_first_result(self) -> Iterator[None]:
        """The guard's own request must not fail a run that had its answer."""
        try:
            yield
        except GuardError:
            raise
        except Exception as error:
            self.attached.run.error(error)

    def finish(self, result: Result) -> Result:
        with self.attachment.safely():
            for waiting in getattr(result, "interruptions", ()):
                self.attached.run.approval_request(waiting.name or "unknown")
        self.attached.end(reply=result.final_output)
        return result

    async def on_llm_start(self, *args: Any) -> None:
        await self.own_hooks.on_llm_start(*args)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        with self.attachment.safely():
            items: list[Any] = response.output
            self.unseen = {item.call_id: item for item in items if item.type == "function_call"}
            text = "".join(ItemHelpers.extract_text(item) or "" for item in items)
            cache = response.usage.input_tokens_details
            self.attached.respond(
                text,
                model=agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None),
                input_tokens=response.usage.input_tokens,
                cache_read_tokens=getattr(cache, "cached_tokens", None) or None,
                cache_write_tokens=getattr(cache, "cache_write_tokens", None) or None,
                output_tokens=response.usage.output_tokens,
            )
            for item in items:
                if tool := _hosted_tool_of(item):
                    args = getattr(item, "arguments", None) or getattr(item, "code", None)
                    self.attached.call(tool, args, None).result()
            self.reply = text if items and items[-1].type == "message" and not self.unseen else None
        await self.own_hooks.on_llm_end(context, agent, response)

    async def on_agent_start(self, *args: Any) -> None:
        await self.own_hooks.on_agent_start(*args)

    async def on_agent_end(self, *args: Any) -> None:
        await self.own_hooks.on_agent_end(*args)

    async def on_handoff(self, context: Any, from_agent: Agent[Any], to_agent: Agent[Any]) -> None:
        self.unseen.clear()
        self.attached.run.handoff(to_agent.name)
        self.follow(to_agent)
        await self.own_hooks.on_handoff(context=context, from_agent=from_agent, to_agent=to_agent)

    async def on_tool_start(self, context: Any, agent: Agent[Any], tool: Any) -> None:
        self.start_call(tool.name, getattr(context, "tool_arguments", None), _call_id(context, tool))
        await self.own_hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Agent[Any], tool: Any, result: object) -> None:
        if call := self.calls.pop(_call_id(context, tool), None):
            call.result(result, ok=False if isinstance(result, str) and result.startswith(SDK_FAILURE) else None)
        await self.own_hooks.on_tool_end(context, agent, tool, result)


def _hosted_tool_of(item: Any) -> str | None:
    # A shell call is the provider's if the response already has its output.
    if item.type == "shell_call_output":
        return "shell"
    kind: str = item.type.removesuffix("_call")
    return None if kind in (item.type, *LOCAL_CALLS) else getattr(item, "name", kind)


def _call_id(context: Any, tool: Any) -> str:
    """Shell, computer and patch tools have no id in their hooks, and run one at a time."""
    return str(getattr(context, "tool_call_id", tool.name))


def _prompt_in(given: Any) -> str | None:
    if not isinstance(given, list):
        return content_text(given)
    said = [item.get("content") for item in given if isinstance(item, dict) and item.get("role") == "user"]
    return content_text(said[-1]) if said else None
