"""Copies a graph with guarded nodes, since a callback can neither answer a call nor change a request.

No node is added, so the guard uses up none of the recursion limit.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel

from .._errors import GuardError
from ._messages import messages_in
from ._watcher import CREATE_AGENT, GraphWatcher, Invocation

Graph = TypeVar("Graph", bound=Pregel[Any, Any, Any, Any])


def with_guarded_nodes(graph: Graph, watcher: GraphWatcher) -> Graph:
    is_agent = (graph.config or {}).get("metadata", {}).get("ls_integration") == CREATE_AGENT
    nodes = dict(graph.nodes)
    for name, node in graph.nodes.items():
        if isinstance(node.bound, ToolNode):
            nodes[name] = node.copy({"bound": _guarded_tools(node.bound, watcher)})
        elif isinstance(node.bound, Pregel):
            nodes[name] = node.copy({"bound": with_guarded_nodes(node.bound, watcher), "subgraphs": None})
        elif is_agent and name == "model":
            nodes[name] = node.copy({"bound": _GuardedModel(node.bound, watcher)})
    return graph.copy({"nodes": nodes})


class _GuardedModel(Runnable[Any, Any]):
    """The node in which an agent from `create_agent` asks its model."""

    def __init__(self, node: Runnable[Any, Any], watcher: GraphWatcher) -> None:
        self.node = node
        self.watcher = watcher

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        invocation = self.watcher.invocation_of(config)
        output = _stop_reply(invocation) or self.node.invoke(_nudged(input, invocation), config, **kwargs)
        if again := _sent_back(input, output, invocation):
            with _keeping_first_reply():
                return self.node.invoke(again, config, **kwargs)
        return output

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        invocation = self.watcher.invocation_of(config)
        output = _stop_reply(invocation) or await self.node.ainvoke(_nudged(input, invocation), config, **kwargs)
        if again := _sent_back(input, output, invocation):
            with _keeping_first_reply():
                return await self.node.ainvoke(again, config, **kwargs)
        return output


def _stop_reply(invocation: Invocation | None) -> dict[str, Any] | None:
    if invocation is None or not invocation.attached.is_stopped:
        return None
    return {"messages": [AIMessage(invocation.attached.run.verdict.message)]}


def _nudged(state: Any, invocation: Invocation | None) -> Any:
    """The nudge is in this request only, and not in the history."""
    if invocation is None:
        return state
    invocation.has_model_node = True
    nudge = invocation.attached.run.take_nudge()
    return {**state, "messages": [*state["messages"], HumanMessage(nudge)]} if nudge else state


def _sent_back(state: Any, output: Any, invocation: Invocation | None) -> Any:
    """The request that sends a reply back, if one is due. Neither the reply nor the objection gets into the history."""
    objection = invocation and not invocation.has_plain_node and invocation.attached.objection_to(invocation.reply)
    if not objection:
        return None
    return {**state, "messages": [*state["messages"], *messages_in(output), HumanMessage(objection)]}


@contextmanager
def _keeping_first_reply() -> Iterator[None]:
    """The guard's own request must not fail a run that had its answer. The callbacks have recorded the error."""
    try:
        yield
    except GraphBubbleUp:
        raise
    except Exception:
        return


def _guarded_tools(node: ToolNode, watcher: GraphWatcher) -> ToolNode:
    """Wraps the node's handling of one call. Its public `wrap_tool_call` would change which errors it passes on."""

    def run_one(call: Any, input_type: Any, runtime: Any) -> Any:
        with _following(watcher, call, runtime.config) as (refusal, finish):
            return refusal or finish(node._run_one(call, input_type, runtime))

    async def arun_one(call: Any, input_type: Any, runtime: Any) -> Any:
        with _following(watcher, call, runtime.config) as (refusal, finish):
            return refusal or finish(await node._arun_one(call, input_type, runtime))

    guarded = copy.copy(node)
    vars(guarded).update(_run_one=run_one, _arun_one=arun_one, func=guarded._func, afunc=guarded._afunc)
    return guarded


@contextmanager
def _following(
    watcher: GraphWatcher, asked: dict[str, Any], config: RunnableConfig
) -> Iterator[tuple[ToolMessage | None, Callable[[Any], Any]]]:
    """Gives the answer to a refused call, and the function that records an allowed call's output."""
    invocation = watcher.invocation_of(config)
    if invocation is None:
        yield None, lambda output: output
        return
    attached, name, call_id = invocation.attached, asked["name"], asked["id"]
    step = config.get("metadata", {}).get("langgraph_step")
    # A graph that asks its model without LangChain has met no other place to stop it.
    if attached.is_stopped and step != invocation.last_step and not invocation.has_model_node:
        raise GuardError(attached.run.verdict)
    invocation.last_step = step
    invocation.note_seen_work(config.get("metadata"))
    call = attached.call(name, asked["args"], call_id, step)

    def finish(output: Any) -> Any:
        with watcher.attachment.safely():
            invocation.finish_call(call, output)
        return output

    is_allowed = call.verdict.action == "allow"
    refusal = None if is_allowed else ToolMessage(call.verdict.message, name=name, tool_call_id=call_id, status="error")
    invocation.node_calls.add(call_id)
    try:
        yield refusal, finish
    except GraphBubbleUp:
        raise
    except Exception as error:
        call.fail(error)
        raise
    finally:
        invocation.node_calls.discard(call_id)
