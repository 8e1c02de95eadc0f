"""A model that searches for the same thing for ever, until the guard stops it. It needs the package openai-agents."""

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, function_call

from agent_telltale import GuardError
from agent_telltale.openai_agents import guard

# The SDK would otherwise send its traces to OpenAI.
set_tracing_disabled(True)


@function_tool
def search(q: str) -> str:
    """Searches the catalogue."""
    print(f"Searching for {q}")
    return "No matches"


# Put your own model here.
model = ScriptedModel([function_call("search", {"q": "blue mug"}, call_id=f"call-{turn}")] for turn in range(50))

try:
    guard(Runner).run_sync(Agent("orders", model=model, tools=[search]), "Reorder the blue mugs")
except GuardError as error:
    print(error)
