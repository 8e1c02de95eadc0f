"""Each framework's real agent, with a scripted model and one tool.

A script has `ask(told)`, which gives the model's next move for the text that reached it since its last one, and
`execute(path)`, which is the tool. A move is `{"reply": ...}` or `{"calls": [{"id": ..., "tool": ..., "args": ...}]}`.
"""

import asyncio
import itertools
import json
import os

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from agent_telltale import langchain, openai_agents
from agent_telltale.pydantic_ai import guard as guard_pydantic

# No framework sends telemetry. Pydantic AI sends none unless Logfire is set up.
for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
    del os.environ[name]
agents.set_tracing_disabled(True)

MAX_TURNS = 12


def since_last(is_move, messages):
    return reversed(list(itertools.takewhile(lambda message: not is_move(message), reversed(messages))))


class ScriptedChat(BaseChatModel):
    script: object

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        move = self.script.ask("\n".join(each.text for each in since_last(lambda each: each.type == "ai", messages)))
        calls = [{"id": call["id"], "name": call["tool"], "args": call["args"]} for call in move.get("calls", [])]
        usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        usage["input_token_details"] = {"cache_read": 4, "cache_creation": 0, "ephemeral_1h_input_tokens": 2}
        message = AIMessage(move.get("reply", ""), tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


def langchain_tool(script):
    @tool
    def read_text_file(path: str):
        """Reads a file."""
        return script.execute(path)

    return read_text_file


def langchain_agent(script, **options):
    errors_to_model = ToolRetryMiddleware(max_retries=0)
    return create_agent(ScriptedChat(script=script), [langchain_tool(script)], middleware=[errors_to_model], **options)


def langgraph_graph(script, tools=None, **options):
    model = ScriptedChat(script=script)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tools or ToolNode([langchain_tool(script)], handle_tool_errors=True))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(**options)


def openai_agent(script, **tool_options):
    def respond(request):
        told = since_last(
            lambda item: item.get("type") == "function_call" or item.get("role") == "assistant", request.input
        )
        move = script.ask("\n".join(str(item.get("output", item.get("content"))) for item in told))
        calls = [function_call(call["tool"], call["args"], call_id=call["id"]) for call in move.get("calls", [])]
        usage = agents.Usage(requests=1, input_tokens=7, output_tokens=3, total_tokens=10)
        return ModelStep(output=calls or [assistant_message(move["reply"])], usage=usage)

    @agents.function_tool(**tool_options)
    def read_text_file(path: str):
        return script.execute(path)

    return agents.Agent("clerk", model=ScriptedModel([ModelStep.respond(respond)] * 40), tools=[read_text_file])


def pydantic_agent(script, **options):
    def ask(messages):
        told = since_last(lambda message: message.kind == "response", messages)
        return script.ask("\n".join(str(part.content) for message in told for part in message.parts))

    def respond(messages, info):
        move = ask(messages)
        calls = [ToolCallPart(call["tool"], call["args"], call["id"]) for call in move.get("calls", [])]
        return ModelResponse(calls or [TextPart(move["reply"])])

    async def stream(messages, info):
        move = ask(messages)
        for index, call in enumerate(move.get("calls", [])):
            yield {index: DeltaToolCall(call["tool"], json.dumps(call["args"]), tool_call_id=call["id"])}
        if "reply" in move:
            yield move["reply"]

    def read_text_file(path: str):
        try:
            return script.execute(path)
        except OSError as error:
            raise pydantic_ai.ModelRetry(str(error)) from error

    return pydantic_ai.Agent(FunctionModel(respond, stream_function=stream), tools=[read_text_file], **options)


async def drain(stream):
    return [each async for each in stream]


def graph_ways(name, build):
    def way(invoke):
        def play(script, prompt, **options):
            return invoke(
                langchain.guard(build(script), **options), {"messages": prompt}, {"recursion_limit": 2 * MAX_TURNS}
            )

        return play

    return {
        f"{name} (invoke)": way(lambda graph, *args: graph.invoke(*args)),
        f"{name} (ainvoke)": way(lambda graph, *args: asyncio.run(graph.ainvoke(*args))),
        f"{name} (stream)": way(lambda graph, *args: list(graph.stream(*args, stream_mode="messages"))),
        f"{name} (astream)": way(lambda graph, *args: asyncio.run(drain(graph.astream(*args, stream_mode="messages")))),
    }


def openai_way(run):
    return lambda script, prompt, **options: run(
        openai_agents.guard(agents.Runner, **options), openai_agent(script), prompt
    )


def pydantic_way(run):
    return lambda script, prompt, **options: run(guard_pydantic(pydantic_agent(script), **options), prompt)


async def openai_streamed(runner, *args):
    return await drain(runner.run_streamed(*args, max_turns=MAX_TURNS).stream_events())


async def pydantic_streamed(agent, prompt):
    async with agent.run_stream(prompt) as result:
        return await drain(result.stream_text())


async def pydantic_events(agent, prompt):
    async with agent.run_stream_events(prompt) as events:
        return await drain(events)


# Each takes a script, a prompt and the options of `guard`.
WAYS = {
    **graph_ways("LangChain", langchain_agent),
    **graph_ways("LangGraph", langgraph_graph),
    "OpenAI Agents (run)": openai_way(lambda runner, *args: asyncio.run(runner.run(*args, max_turns=MAX_TURNS))),
    "OpenAI Agents (run_sync)": openai_way(lambda runner, *args: runner.run_sync(*args, max_turns=MAX_TURNS)),
    "OpenAI Agents (run_streamed)": openai_way(lambda *args: asyncio.run(openai_streamed(*args))),
    "Pydantic AI (run)": pydantic_way(lambda agent, prompt: asyncio.run(agent.run(prompt))),
    "Pydantic AI (run_sync)": pydantic_way(lambda agent, prompt: agent.run_sync(prompt)),
    "Pydantic AI (run_stream)": pydantic_way(lambda *args: asyncio.run(pydantic_streamed(*args))),
    "Pydantic AI (run_stream_events)": pydantic_way(lambda *args: asyncio.run(pydantic_events(*args))),
}
