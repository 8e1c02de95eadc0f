"""Follows a graph's invocations through its callbacks."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langgraph.constants import START
from langgraph.errors import GraphBubbleUp

from .._attachment import AttachedRun, Attachment
from .._errors import GuardError
from .._run import ToolCall
from ._messages import append_text, input_messages, provider_calls_in, record_output, reply_in, response_in

CREATE_AGENT = "langchain_create_agent"
NAMESPACE = "langgraph_checkpoint_ns"


@dataclass
class Invocation:
    attached: AttachedRun
    root: UUID
    reply: str | None = None
    # The step of the graph in which tools were last called.
    last_step: int | None = None
    # Whether a node of ours gives the nudges to the model. Otherwise they go into the tools' messages.
    has_model_node: bool = False
    # The calls that a guarded ToolNode has under way, which the callbacks must not record again.
    node_calls: set[str | None] = field(default_factory=set)
    span_ids: list[UUID] = field(default_factory=list)
    # Whether a model or a tool was seen in a hand-built node, by the node's namespace.
    nodes: dict[str, bool] = field(default_factory=dict)

    def note_node(self, metadata: dict[str, Any]) -> None:
        is_built_in = metadata.get("langgraph_node") == START or metadata.get("ls_integration") == CREATE_AGENT
        if not is_built_in and (namespace := metadata.get(NAMESPACE)):
            self.nodes.setdefault(namespace, False)

    def note_seen_work(self, metadata: dict[str, Any] | None) -> None:
        """A namespace begins with those of the nodes around it."""
        path = str((metadata or {}).get(NAMESPACE)).split("|")
        self.nodes.update(("|".join(path[: depth + 1]), True) for depth in range(len(path)))

    @property
    def has_plain_node(self) -> bool:
        """A node of plain code may have done what a reply claims."""
        return False in self.nodes.values()

    def end(self, state: object) -> None:
        # If no model has answered in this invocation, the state ends with the reply of an earlier one.
        reply = None if self.reply is None else reply_in(state) or self.reply
        if self.has_plain_node and self.attached.objection_to(reply):
            self.attached.run.gap()
        self.attached.end(reply=reply)

    def finish_call(self, call: ToolCall, output: object) -> None:
        message = record_output(call, output)
        if message and not self.has_model_node and (nudge := self.attached.run.take_nudge()):
            append_text(message, nudge)


@dataclass
class Span:
    """What LangChain calls a run: the graph, a node, a model call or a tool call."""

    invocation: Invocation
    # What a tool does inside, such as a subagent's work, is not recorded.
    is_in_tool: bool = False
    call: ToolCall | None = None


class GraphWatcher(BaseCallbackHandler):
    raise_error = True
    run_inline = True

    def __init__(self, attachment: Attachment) -> None:
        self.attachment = attachment
        self.spans: dict[UUID | None, Span] = {}

    def invocation_of(self, config: RunnableConfig | None) -> Invocation | None:
        """For a node, which knows its span only by its config."""
        return self._own(getattr((config or {}).get("callbacks"), "parent_run_id", None))

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **more: Any
    ) -> None:
        metadata = more.get("metadata") or {}
        with self.attachment.safely():
            if self._open(run_id, parent_run_id) is None:
                messages, thread = input_messages(inputs), metadata.get("thread_id")
                prompt = next((each.text for each in reversed(messages) if each.type == "human"), None)
                # A thread's earlier messages come from its checkpoint, and are not in the input.
                attached = self.attachment.start(prompt, thread is not None or len(messages) > 1, thread)
                self.spans[run_id] = Span(Invocation(attached, run_id, span_ids=[run_id]))
            elif invocation := self._own(run_id):
                invocation.note_node(metadata)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **more: Any) -> None:
        if invocation := self._close(run_id):
            invocation.end(outputs)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        # LangGraph interrupts a graph, or leaves one for its parent, by raising.
        if isinstance(error, GraphBubbleUp):
            self.on_chain_end(None, run_id=run_id)
        elif invocation := self._close(run_id):
            invocation.attached.fail(error)

    def on_chat_model_start(
        self,
        serialized: Any,
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **more: Any,
    ) -> None:
        self._open(run_id, parent_run_id)
        with self.attachment.safely():
            if invocation := self._own(run_id):
                invocation.note_seen_work(more.get("metadata"))
                invocation.attached.request("\n".join(each.text for each in messages[0] if each.type == "system"))
                # LangChain's summarization middleware marks its own request.
                if (more.get("metadata") or {}).get("lc_source") == "summarization":
                    invocation.attached.run.compaction()

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        """The graph may try again, so only its own end ends the run."""
        if (invocation := self._own(run_id)) and isinstance(error, Exception) and not isinstance(error, GraphBubbleUp):
            invocation.attached.run.error(error)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **more: Any) -> None:
        with self.attachment.safely():
            if invocation := self._own(run_id):
                fields = response_in(response)
                invocation.attached.respond(**fields)
                for call in provider_calls_in(response):
                    invocation.attached.call(call["name"], call.get("args"), call.get("id")).result()
                has_calls = getattr(getattr(response.generations[0][0], "message", None), "tool_calls", None)
                invocation.reply = None if has_calls else fields["text"]

    def on_retriever_start(
        self, serialized: Any, query: str, *, run_id: UUID, parent_run_id: UUID | None = None, **more: Any
    ) -> None:
        self._open(run_id, parent_run_id)

    def on_tool_start(
        self, serialized: Any, input_str: str, *, run_id: UUID, parent_run_id: UUID | None = None, **more: Any
    ) -> None:
        """Guards a tool that a node of the user's own calls. A callback can refuse it only by raising."""
        span = self._open(run_id, parent_run_id)
        if span is None or span.is_in_tool:
            return
        span.is_in_tool = True
        span.invocation.note_seen_work(more.get("metadata"))
        if more.get("tool_call_id") in span.invocation.node_calls:
            return
        with self.attachment.safely():
            args = input_str if more.get("inputs") is None else more["inputs"]
            step = (more.get("metadata") or {}).get("langgraph_step")
            span.call = span.invocation.attached.call(serialized["name"], args, more.get("tool_call_id"), step)
            if span.call.verdict.action != "allow":
                raise GuardError(span.call.verdict)

    def on_tool_end(self, output: Any, *, run_id: UUID, **more: Any) -> None:
        with self.attachment.safely():
            if (span := self.spans.get(run_id)) and span.call:
                span.invocation.finish_call(span.call, output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        if (span := self.spans.get(run_id)) and span.call and not isinstance(error, GraphBubbleUp):
            span.call.fail(error)

    def _own(self, span_id: UUID | None) -> Invocation | None:
        span = self.spans.get(span_id)
        return None if span is None or span.is_in_tool else span.invocation

    def _open(self, span_id: UUID, parent: UUID | None) -> Span | None:
        above = self.spans.get(parent)
        if above is None:
            return None
        span = self.spans[span_id] = Span(above.invocation, above.is_in_tool)
        above.invocation.span_ids.append(span_id)
        return span

    def _close(self, span_id: UUID) -> Invocation | None:
        """Gives the invocation if the span is its root."""
        span = self.spans.get(span_id)
        if span is None or span.invocation.root != span_id:
            return None
        for each in span.invocation.span_ids:
            self.spans.pop(each, None)
        return span.invocation
