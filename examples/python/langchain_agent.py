"""A model that searches for the same thing for ever, until the guard stops it. It needs the package langchain."""

import itertools

import langsmith
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from agent_telltale.langchain import guard

# LangChain would otherwise send its traces to LangSmith, if your shell says so.
langsmith.configure(enabled=False)


class LoopingModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def search(q: str) -> str:
    """Searches the catalogue."""
    print(f"Searching for {q}")
    return "No matches"


# Put your own model here.
calls = ({"id": f"call-{turn}", "name": "search", "args": {"q": "blue mug"}} for turn in itertools.count())
model = LoopingModel(messages=(AIMessage("", tool_calls=[call]) for call in calls))

agent = guard(create_agent(model, [search]))
print(agent.invoke({"messages": "Reorder the blue mugs"})["messages"][-1].text)
