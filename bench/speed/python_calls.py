"""Times the calls of recorded sessions, guarded and unguarded, and prints the microseconds for each call."""

import json
import statistics
import sys
import time
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from agent_telltale import HealthMonitor
from agent_telltale.langchain import guard

ROUNDS = 5
AGENT_CALLS = 25


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calls_in(session):
    outputs = {event.get("call"): event.get("output") for event in session if event["type"] == "tool_result"}
    calls = (event for event in session if event["type"] == "tool_call")
    return [(call["tool"], call.get("args"), outputs.get(call.get("call"))) for call in calls]


def new_monitor():
    # A stop would cut the recorded work short, and leave less to time.
    return HealthMonitor(logger=None, auto_tick=False, guard={"mode": "nudge"})


def plain_agent(calls, is_guarded):
    monitor, history = new_monitor(), []

    def unguarded():
        for _, _, output in calls:
            history.append(output)

    def guarded():
        with monitor.start_run() as run:
            for tool, args, output in calls:
                run.tool_call(tool, args).result(output)
                history.append(output)

    return guarded if is_guarded else unguarded


def langchain_agent(calls, is_guarded):
    outputs = (output for _, _, output in calls)

    def work(name: str, given: object):
        """Gives the recorded result."""
        return next(outputs)

    asked = [{"id": f"{turn}", "name": "work", "args": {"name": c[0], "given": c[1]}} for turn, c in enumerate(calls)]
    moves = [*(AIMessage("", tool_calls=[call]) for call in asked), AIMessage("That is all.")]
    agent = create_agent(ScriptedModel(messages=iter(moves)), [work])
    chosen = guard(agent, monitor=new_monitor()) if is_guarded else agent
    return lambda: chosen.invoke({"messages": "Do the work."})


def compare(make_agent, sessions):
    rounds = []
    for number in range(1 + ROUNDS):
        seconds = {True: 0.0, False: 0.0}
        for index, calls in enumerate(sessions):
            for is_guarded in (True, False) if (number + index) % 2 else (False, True):
                work = make_agent(calls, is_guarded)
                start = time.perf_counter()
                work()
                seconds[is_guarded] += time.perf_counter() - start
        rounds.append(seconds)

    def micros(is_guarded):
        return statistics.median(each[is_guarded] for each in rounds[1:]) / sum(map(len, sessions)) * 1e6

    return {"guarded": micros(True), "unguarded": micros(False)}


recorded = [calls_in(session) for session in json.loads(Path(sys.argv[1]).read_bytes())]
openings = [calls[:AGENT_CALLS] for calls in recorded[::5]]
print(json.dumps({"plain": compare(plain_agent, recorded), "langchain": compare(langchain_agent, openings)}))
