"""Reads LangChain's messages."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langgraph.types import Command

from .._run import ToolCall


def input_messages(graph_input: Any) -> list[BaseMessage]:
    """The messages of a graph's input, which may be in any of LangChain's forms."""
    if isinstance(graph_input, Mapping):
        said = graph_input.get("messages", graph_input.get("input"))
    else:
        said = getattr(graph_input, "messages", graph_input)
    try:
        return convert_to_messages(said if isinstance(said, list) else [said])
    except (ValueError, NotImplementedError):
        return []


def reply_in(state: Any) -> str | None:
    """The reply that a graph's state ends with. The last model that was asked may only have graded it."""
    match state:
        case {"messages": [*_, AIMessage(tool_calls=[]) as last]}:
            return str(last.text)
    return None


def provider_calls_in(result: LLMResult) -> list[Any]:
    """The calls that the model's provider ran itself, such as a web search."""
    blocks = getattr(getattr(result.generations[0][0], "message", None), "content_blocks", ())
    return [block for block in blocks if block["type"] == "server_tool_call"]


def response_in(result: LLMResult) -> dict[str, Any]:
    generation = result.generations[0][0]
    message = getattr(generation, "message", None)
    details = {**(generation.generation_info or {}), **getattr(message, "response_metadata", {})}
    usage = getattr(message, "usage_metadata", None) or {}
    cache = usage.get("input_token_details") or {}

    def first(*keys: str) -> str | None:
        # Each provider names these fields differently.
        return next((details[key] for key in keys if isinstance(details.get(key), str)), None)

    def cached(ending: str) -> int | None:
        # OpenAI's service tier comes first in these names.
        return sum(count or 0 for name, count in cache.items() if name.endswith(ending)) or None

    return {
        "text": generation.text,
        "model": first("model_name", "model"),
        "finish_reason": first("finish_reason", "stop_reason", "stopReason", "done_reason"),
        "input_tokens": usage.get("input_tokens"),
        "cache_read_tokens": cached("cache_read"),
        # Anthropic's writes stand under how long they are kept, and cache_creation is then 0.
        "cache_write_tokens": cached("_input_tokens") or cached("cache_creation"),
        "long_cache_write_tokens": cached("ephemeral_1h_input_tokens"),
        "output_tokens": usage.get("output_tokens"),
    }


def messages_in(output: object) -> list[Any]:
    """A node or a tool gives a message, a command that may hold some, or a list of both."""
    if isinstance(output, list):
        return [message for each in output for message in messages_in(each)]
    if isinstance(output, Command):
        return messages_in(output.update.get("messages") if isinstance(output.update, Mapping) else output.update)
    return [] if output is None else [output]


def record_output(call: ToolCall, output: object) -> ToolMessage | None:
    """Gives the tool's message, if the output has one."""
    message = next((each for each in reversed(messages_in(output)) if isinstance(each, ToolMessage)), None)
    if message:
        call.result(message.content, ok=False if message.status == "error" else None)
    elif isinstance(output, Command):
        call.result()
    else:
        call.result(output)
    return message


def append_text(message: ToolMessage, text: str) -> None:
    content = message.content
    message.content = f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": "text", "text": text}]
