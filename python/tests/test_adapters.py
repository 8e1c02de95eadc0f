"""What is particular to Python's adapters. test/python/adapters.test.ts plays the shared scenarios through them."""

import asyncio
import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import agents
import agents.mcp
import mcp
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, SummarizationMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from openai.types.responses import ResponseCodeInterpreterToolCall
from pydantic_ai.messages import ModelResponse, NativeToolCallPart, NativeToolReturnPart, TextPart
from pydantic_ai.models.function import FunctionModel

from agent_telltale import ConfigError, GuardError, langchain, monitor_for, openai_agents
from agent_telltale.pydantic_ai import guard as guard_pydantic
from frameworks import (
    WAYS,
    ScriptedChat,
    drain,
    langchain_agent,
    langchain_tool,
    langgraph_graph,
    openai_agent,
    pydantic_agent,
)

PROMPT = "Count the mugs"
INPUT = {"messages": PROMPT}
REPLY = {"reply": "There are twelve blue mugs."}
call_ids = itertools.count()


def read(args=None, tool="read_text_file"):
    return {"calls": [{"id": f"call-{next(call_ids)}", "tool": tool, "args": args or {"path": "stock.txt"}}]}


class Script:
    """Makes the given moves, or raises those that are errors. After them it repeats one call."""

    def __init__(self, *moves, tool=lambda path: "Twelve blue mugs"):
        self.moves, self.tool, self.told, self.ran = list(moves), tool, [], []

    def ask(self, told):
        self.told.append(told)
        move = self.moves.pop(0) if self.moves else read()
        if isinstance(move, BaseException):
            raise move
        return move

    def execute(self, path):
        self.ran.append(path)
        return self.tool(path)


CLAIM = {"reply": "I have ordered ten mugs."}
ORDER = {"messages": "Please order ten mugs"}
SENDING_BACK = [way for way in WAYS if not re.match(r"LangGraph|.*\(run_stream(ed)?\)", way)]


@pytest.mark.parametrize("way", SENDING_BACK)
def test_the_first_reply_stands_if_the_model_fails_when_it_is_sent_back(way, witness):
    WAYS[way](Script(read(), CLAIM, ConnectionError("overloaded")), PROMPT, monitor=witness.monitor)
    assert [each["message"] for each in witness.events("error")] == ["ConnectionError: overloaded"]
    assert [(each["status"], each["reply"]) for each in witness.events("run_end")] == [("ok", CLAIM["reply"])]


def test_langchain_counts_the_cache_writes_that_anthropic_gives_by_their_lifetime(witness):
    WAYS[next(way for way in WAYS if "LangChain" in way)](Script(REPLY), PROMPT, monitor=witness.monitor)
    tokens = {"inputTokens": 7, "cacheReadTokens": 4, "cacheWriteTokens": 2, "longCacheWriteTokens": 2}
    assert witness.events("model_response")[0].items() >= tokens.items()


@pytest.mark.parametrize("way", WAYS)
class TestEveryWay:
    def test_records_the_prompt_the_calls_and_the_reply(self, way, witness):
        WAYS[way](Script(read(), REPLY), PROMPT, monitor=witness.monitor, session="chat", user="ann")
        assert witness.events("run_start")[0].items() >= {"input": PROMPT, "session": "chat", "user": "ann"}.items()
        assert "hasHistory" not in witness.events("run_start")[0]
        assert [each["args"] for each in witness.events("tool_call")] == [{"path": "stock.txt"}]
        assert [each["output"] for each in witness.events("tool_result")] == ["Twelve blue mugs"]
        assert [each["outputTokens"] > 0 for each in witness.events("model_response")] == [True, True]
        assert [each["reply"] for each in witness.events("run_end")] == [REPLY["reply"]]

    def test_passes_on_the_error_of_a_model(self, way, witness):
        with pytest.raises(ConnectionError, match="overloaded"):
            WAYS[way](Script(read(), ConnectionError("overloaded")), PROMPT, monitor=witness.monitor)
        assert witness.statuses == ["error"]

    def test_records_a_call_with_wrong_arguments_as_failed(self, way, witness):
        WAYS[way](Script(read({"file": 1}), REPLY), PROMPT, monitor=witness.monitor)
        assert [each["ok"] for each in witness.events("tool_result")] == [False]

    def test_asks_nothing_of_the_model_of_a_paused_agent(self, way, witness):
        script = Script(REPLY)
        witness.monitor.pause()
        if way.startswith("LangChain"):
            assert "paused" in str(WAYS[way](script, PROMPT, monitor=witness.monitor))
        else:
            with pytest.raises(GuardError, match="paused"):
                WAYS[way](script, PROMPT, monitor=witness.monitor)
        assert (script.told, witness.statuses) == ([], ["stopped"])

    def test_leaves_a_run_of_the_user_open(self, way, witness):
        WAYS[way](Script(read(), REPLY), PROMPT, run=witness.monitor.start_run())
        assert (len(witness.events("tool_call")), witness.statuses) == (1, ["open"])


def test_an_adapter_uses_the_monitor_of_its_agent():
    WAYS["LangChain (invoke)"](Script(), PROMPT, agent="kept", logger=None)
    assert [each.type for each in monitor_for("kept").anomalies] == ["stuck"]


@pytest.mark.parametrize("guard", [langchain.guard, openai_agents.guard, guard_pydantic])
def test_guard_says_what_it_takes(guard):
    with pytest.raises(TypeError, match="guard takes"):
        guard(object())


def test_a_wrong_option_is_refused_before_any_run():
    with pytest.raises(ConfigError, match="helth"):
        openai_agents.guard(agents.Runner, agent="misspelt", helth={})


class TestAToolThatTheProviderRuns:
    TOOL, CODE, TEXT = "code_interpreter", "pytest.main()", "I ran the tests, and all pass."

    def check(self, witness):
        assert [each["tool"] for each in witness.events("tool_call")] == [self.TOOL]
        assert (len(witness.events("model_response")), witness.events("error"), witness.findings) == (1, [], [])

    def test_bears_out_a_claim_in_langchain(self, witness):
        call = {"type": "server_tool_call", "id": "1", "name": self.TOOL, "args": {"code": self.CODE}}
        model = GenericFakeChatModel(messages=iter([AIMessage([call, {"type": "text", "text": self.TEXT}])]))
        langchain.guard(create_agent(model), monitor=witness.monitor).invoke(INPUT)
        self.check(witness)

    def test_bears_out_a_claim_in_openai_agents(self, witness):
        call = ResponseCodeInterpreterToolCall(
            type="code_interpreter_call", id="1", code=self.CODE, container_id="1", status="completed"
        )
        agent = agents.Agent("clerk", model=ScriptedModel([[call, assistant_message(self.TEXT)]]))
        asyncio.run(openai_agents.guard(agents.Runner, monitor=witness.monitor).run(agent, PROMPT))
        self.check(witness)

    def test_bears_out_a_claim_in_pydantic_ai(self, witness):
        call = [NativeToolCallPart(self.TOOL, {"code": self.CODE}, "1"), NativeToolReturnPart(self.TOOL, "", "1")]
        agent = pydantic_ai.Agent(FunctionModel(lambda *_: ModelResponse([*call, TextPart(self.TEXT)])))
        asyncio.run(guard_pydantic(agent, monitor=witness.monitor).run(PROMPT))
        self.check(witness)


class TestLangChain:
    def test_takes_the_reply_from_the_state_and_not_from_a_grader(self, witness):
        model = ScriptedChat(script=Script(CLAIM, {"reply": "Polite"}))
        graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
        graph.add_node("grader", lambda state: model.invoke(state["messages"]) and None)
        graph.add_edge(START, "model").add_edge("model", "grader")
        langchain.guard(graph.compile(), monitor=witness.monitor).invoke(ORDER)
        assert [each["reply"] for each in witness.events("run_end")] == [CLAIM["reply"]]
        assert [each.type for each in witness.findings] == ["unsupported_claim"]

    def test_takes_no_earlier_reply_for_its_own(self, witness):
        graph = StateGraph(MessagesState).add_node("file", lambda _: None).add_edge(START, "file")
        langchain.guard(graph.compile(), monitor=witness.monitor).invoke({"messages": AIMessage("Hello")})
        assert [each.get("reply") for each in witness.events("run_end")] == [None]

    @pytest.mark.parametrize("build", [langchain_agent, langgraph_graph])
    @pytest.mark.parametrize(("reply", "gaps"), [(CLAIM, 1), (REPLY, 0)])
    def test_lets_a_claim_rest_on_a_node_of_plain_code(self, witness, build, reply, gaps):
        script = Script(reply)
        graph = StateGraph(MessagesState).add_node("order", lambda _: None).add_node("clerk", build(script))
        graph.add_edge(START, "order").add_edge("order", "clerk")
        langchain.guard(graph.compile(), monitor=witness.monitor).invoke(ORDER)
        assert (len(script.told), len(witness.events("gap")), witness.findings) == (1, gaps, [])

    def test_keeps_nudges_out_of_the_history_and_replies_with_the_stop(self, witness):
        messages = langchain.guard(langchain_agent(Script()), monitor=witness.monitor).invoke(INPUT)["messages"]
        assert [each.text for each in messages if each.type == "human"] == [PROMPT]
        assert messages[-1].text.startswith("Telltale stopped this run")

    def test_leaves_the_original_unguarded(self, witness):
        agent = langchain_agent(Script(*[read() for _ in range(8)], REPLY))
        langchain.guard(agent, monitor=witness.monitor)
        assert "Telltale" not in str(agent.invoke(INPUT))
        assert witness.statuses == []

    def test_passes_on_an_error_that_the_agent_does_not_handle(self, witness):
        script = Script(tool=lambda path: 1 / 0)
        agent = create_agent(ScriptedChat(script=script), [langchain_tool(script)])
        with pytest.raises(ZeroDivisionError):
            langchain.guard(agent, monitor=witness.monitor).invoke(INPUT)
        assert ([each["ok"] for each in witness.events("tool_result")], witness.statuses) == ([False], ["error"])

    def test_records_the_errors_that_are_retried_and_a_summary(self, witness):
        script = Script(ConnectionError("overloaded"), read(), read(), REPLY)
        summarizer = ScriptedChat(script=Script({"reply": "The mugs were counted."}))
        middleware = [
            ModelRetryMiddleware(initial_delay=0),
            SummarizationMiddleware(summarizer, trigger=("messages", 5), keep=("messages", 2)),
        ]
        agent = create_agent(ScriptedChat(script=script), [langchain_tool(script)], middleware=middleware)
        langchain.guard(agent, monitor=witness.monitor).invoke(INPUT)
        assert [each["message"] for each in witness.events("error")] == ["ConnectionError: overloaded"]
        assert (len(witness.events("compaction")), witness.statuses) == (1, ["ok"])

    def test_an_interrupt_and_its_resume_are_two_runs_of_one_session(self, witness):
        script = Script(read(), REPLY, tool=lambda path: interrupt("May I?"))
        graph = langchain.guard(langgraph_graph(script, checkpointer=InMemorySaver()), monitor=witness.monitor)
        config = {"configurable": {"thread_id": "chat"}}
        graph.invoke(INPUT, config)
        assert graph.invoke(Command(resume="Twelve blue mugs"), config)["messages"][-1].text == REPLY["reply"]
        assert [(each["session"], each["hasHistory"]) for each in witness.events("run_start")] == [("chat", True)] * 2
        assert (witness.statuses, witness.findings) == (["ok", "ok"], [])

    def test_a_stream_that_its_reader_leaves_is_cancelled(self, witness):
        stream = langchain.guard(langchain_agent(Script()), monitor=witness.monitor).stream(INPUT)
        next(stream)
        stream.close()
        assert witness.statuses == ["cancelled"]

    def test_guards_an_agent_that_is_a_node(self, witness):
        script = Script()
        graph = StateGraph(MessagesState).add_node("clerk", langchain_agent(script)).add_edge(START, "clerk")
        langchain.guard(graph.compile(), monitor=witness.monitor).invoke(INPUT)
        assert (len(script.ran), witness.statuses) == (4, ["stopped"])

    def test_ends_a_loop_in_a_tool_node_of_the_user(self, witness):
        script = Script()

        def tools(state):
            [call] = state["messages"][-1].tool_calls
            return {"messages": [ToolMessage(langchain_tool(script).invoke(call["args"]), tool_call_id=call["id"])]}

        with pytest.raises(GuardError):
            langchain.guard(langgraph_graph(script, tools), monitor=witness.monitor).invoke(INPUT)
        assert (len(script.ran), witness.statuses) == (4, ["stopped"])

    def test_stops_a_graph_whose_model_is_not_langchains(self, witness):
        script = Script()
        call = {"name": "read_text_file", "args": {"path": "stock.txt"}}
        graph = StateGraph(MessagesState).add_node("tools", ToolNode([langchain_tool(script)]))
        graph.add_node("model", lambda _: {"messages": AIMessage("", tool_calls=[call | {"id": f"{next(call_ids)}"}])})
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        with pytest.raises(GuardError):
            langchain.guard(graph.compile(), monitor=witness.monitor).invoke(INPUT, {"recursion_limit": 30})
        assert len(script.ran) == 4

    def test_keeps_invocations_in_several_threads_apart(self, witness):
        script = Script()
        script.ask = lambda told: read() if told == PROMPT else REPLY
        agent = langchain.guard(langchain_agent(script), monitor=witness.monitor)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(agent.invoke, [INPUT] * 8))
        assert (witness.statuses, witness.findings) == (["ok"] * 8, [])
        assert len({each["run"] for each in witness.events("tool_result")}) == 8

    def test_does_not_record_a_subagent_inside_a_tool(self, witness):
        inner = langchain_agent(Script(read(), REPLY))
        outer = langchain_agent(Script(read(), REPLY, tool=lambda path: inner.invoke(INPUT)["messages"][-1].text))
        langchain.guard(outer, monitor=witness.monitor).invoke(INPUT)
        assert (len(witness.events("tool_call")), witness.statuses) == (1, ["ok"])


class TestOpenAIAgents:
    def run(self, witness, agent, given=PROMPT, **options):
        return asyncio.run(openai_agents.guard(agents.Runner, monitor=witness.monitor).run(agent, given, **options))

    def test_follows_a_handoff(self, witness):
        script = Script()
        front = openai_agent(Script(read({"why": "stock"}, "transfer_to_clerk")))
        with pytest.raises(GuardError):
            self.run(witness, front.clone(name="front", handoffs=[openai_agent(script)]))
        assert [each["to"] for each in witness.events("handoff")] == ["clerk"]
        assert {each["tool"] for each in witness.events("tool_call")} == {"read_text_file"}
        assert len(script.ran) == 4

    def test_blocks_the_tool_of_an_mcp_server(self, witness):
        script = Script()

        class Server(agents.mcp.MCPServer):
            name = "files"
            connect = cleanup = list_prompts = get_prompt = None

            async def list_tools(self, *args):
                return [mcp.Tool(name="read_text_file", input_schema={"type": "object"})]

            async def call_tool(self, name, args, **more):
                return mcp.types.CallToolResult(content=[mcp.types.TextContent(text=script.execute(**args))])

        with pytest.raises(GuardError):
            self.run(witness, openai_agent(script).clone(tools=[], mcp_servers=[Server()]))
        assert len(script.ran) == 4

    def test_keeps_the_hooks_and_the_filter_of_the_user(self, witness):
        seen = []

        class Hooks(agents.RunHooks):
            async def on_tool_end(self, context, agent, tool, result):
                seen.append(result)

        config = agents.RunConfig(call_model_input_filter=lambda data: seen.append("filter") or data.model_data)
        self.run(witness, openai_agent(Script(read(), REPLY)), hooks=Hooks(), run_config=config)
        assert seen == ["filter", "Twelve blue mugs", "filter"]

    def test_keeps_nudges_out_of_a_session(self, witness):
        script, session = Script(read(), read(), read(), REPLY), agents.SQLiteSession("chat")
        self.run(witness, openai_agent(script), session=session)
        assert "Telltale" in script.told[-1]
        assert "Telltale" not in json.dumps(asyncio.run(session.get_items()))

    def test_sends_a_reply_back_without_repeating_the_history_of_a_session(self, witness):
        session, context = agents.SQLiteSession("chat"), object()
        failed_tests = {"type": "check", "kind": "test", "exit_code": 1}
        script = Script(
            read(), {"reply": "All tests pass."}, REPLY, tool=lambda _: witness.monitor.record(failed_tests)
        )
        result = self.run(witness, openai_agent(script), session=session, context=context)
        assert (result.final_output, result.context_wrapper.context) == (REPLY["reply"], context)
        assert result.context_wrapper.usage.requests == 3
        assert json.dumps(asyncio.run(session.get_items())).count(PROMPT) == 1
        assert witness.events("run_start")[0]["hasHistory"]

    def test_an_approval_and_its_resume_are_two_runs(self, witness):
        agent = openai_agent(Script(read(), REPLY), needs_approval=True)
        waiting = self.run(witness, agent)
        state = waiting.to_state()
        state.approve(waiting.interruptions[0])
        assert self.run(witness, agent, state).final_output == REPLY["reply"]
        assert [each["action"] for each in witness.events("approval_request")] == ["read_text_file"]
        assert (len(witness.events("tool_result")), witness.statuses, witness.findings) == (1, ["ok", "ok"], [])

    def test_sees_a_loop_on_a_call_that_a_guardrail_of_the_user_refuses(self, witness):
        refuse = agents.ToolInputGuardrail(lambda data: agents.ToolGuardrailFunctionOutput.reject_content("Not that"))
        with pytest.raises(GuardError):
            self.run(witness, openai_agent(Script(), tool_input_guardrails=[refuse]))

    def test_blocks_nothing_in_an_unguarded_run_of_the_same_agent(self, witness):
        script = Script(REPLY, *[read() for _ in range(8)], REPLY)
        agent = openai_agent(script)
        self.run(witness, agent)
        asyncio.run(agents.Runner.run(agent, PROMPT))
        assert (len(script.ran), witness.events("tool_call")) == (8, [])

    @pytest.mark.parametrize(("max_turns", "status"), [(10, "cancelled"), (1, "error")])
    def test_a_stream_that_is_cut_short_ends_its_run(self, witness, max_turns, status):
        async def main():
            runner = openai_agents.guard(agents.Runner, monitor=witness.monitor)
            result = runner.run_streamed(openai_agent(Script()), PROMPT, max_turns=max_turns)
            async for _ in result.stream_events():
                if status == "cancelled":
                    result.cancel()

        try:
            asyncio.run(main())
        except agents.MaxTurnsExceeded:
            assert status == "error"
        assert witness.statuses == [status]


class TestPydanticAI:
    def test_records_an_output_function_as_a_call(self, witness):
        def order_mugs(count: int) -> str:
            return CLAIM["reply"]

        agent = pydantic_agent(Script(read({"count": 10}, "final_result")), output_type=order_mugs)
        asyncio.run(guard_pydantic(agent, monitor=witness.monitor).run(PROMPT))
        assert [(each["tool"], each["args"]) for each in witness.events("tool_call")] == [("order_mugs", {"count": 10})]
        assert witness.findings == []

    def test_keeps_nudges_out_of_the_history(self, witness):
        script = Script(read(), read(), read(), REPLY)
        agent = guard_pydantic(pydantic_agent(script, instructions="Be brief."), monitor=witness.monitor)
        result = asyncio.run(agent.run(PROMPT))
        assert "Telltale" in script.told[-1]
        assert b"Telltale" not in result.all_messages_json()
        assert [each["text"] for each in witness.events("prompt")] == ["Be brief."]

    def test_sends_no_reply_back_past_the_request_limit(self, witness):
        agent = guard_pydantic(pydantic_agent(Script(read(), CLAIM)), monitor=witness.monitor)
        asyncio.run(agent.run(PROMPT, usage_limits=pydantic_ai.UsageLimits(request_limit=2)))
        assert [each.type for each in witness.findings] == ["unsupported_claim"]

    def test_says_when_the_model_had_earlier_turns(self, witness):
        agent = guard_pydantic(pydantic_agent(Script(REPLY, REPLY)), monitor=witness.monitor)
        agent.run_sync(PROMPT, message_history=agent.run_sync(PROMPT).all_messages())
        assert [each.get("hasHistory") for each in witness.events("run_start")] == [None, True]

    def test_waits_for_an_approval_without_a_finding(self, witness):
        def ask_first(path):
            raise pydantic_ai.ApprovalRequired

        agent = pydantic_agent(Script(tool=ask_first), output_type=[str, pydantic_ai.DeferredToolRequests])
        asyncio.run(guard_pydantic(agent, monitor=witness.monitor).run(PROMPT))
        assert [each["action"] for each in witness.events("approval_request")] == ["read_text_file"]
        assert (witness.statuses, witness.findings) == (["ok"], [])

    def test_sees_a_call_to_a_tool_that_does_not_exist(self, witness):
        agent = guard_pydantic(pydantic_agent(Script(read(tool="weigh"), REPLY)), monitor=witness.monitor)
        asyncio.run(agent.run(PROMPT))
        assert [each["tool"] for each in witness.events("tool_call")] == ["weigh"]
        assert [each["ok"] for each in witness.events("tool_result")] == [False]

    def test_guards_a_run_that_is_taken_node_by_node(self, witness):
        async def main():
            async with guard_pydantic(pydantic_agent(Script()), monitor=witness.monitor).iter(PROMPT) as run:
                await drain(run)

        with pytest.raises(GuardError):
            asyncio.run(main())
        assert witness.statuses == ["stopped"]
