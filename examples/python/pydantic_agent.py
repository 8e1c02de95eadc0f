"""A model that searches for the same thing for ever, until the guard stops it. It needs the package pydantic-ai."""

from pydantic_ai import Agent, ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from agent_telltale import GuardError
from agent_telltale.pydantic_ai import guard


def search(q: str) -> str:
    """Searches the catalogue."""
    print(f"Searching for {q}")
    return "No matches"


# Put your own model here.
model = FunctionModel(lambda messages, info: ModelResponse([ToolCallPart("search", {"q": "blue mug"})]))

try:
    guard(Agent(model, tools=[search])).run_sync("Reorder the blue mugs")
except GuardError as error:
    print(error)
