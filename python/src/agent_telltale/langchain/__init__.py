"""The adapter for LangChain and LangGraph."""

from typing import Any, TypeVar

from langgraph.pregel import Pregel

from .._attachment import Attachment
from ._nodes import with_guarded_nodes
from ._watcher import GraphWatcher

__all__ = ["guard"]

Graph = TypeVar("Graph", bound=Pregel[Any, Any, Any, Any])


def guard(graph: Graph, /, **options: Any) -> Graph:
    """A guarded copy of an agent from LangChain's `create_agent`, or of a compiled LangGraph.

    When the guard stops a run, an agent replies with the reason, and a graph raises a `GuardError`.

        agent = guard(create_agent(model, tools), agent="orders")
    """
    if not isinstance(graph, Pregel):
        raise TypeError("guard takes an agent from create_agent, or a compiled graph.")
    watcher = GraphWatcher(Attachment(**options))
    return with_guarded_nodes(graph, watcher).with_config(callbacks=[watcher])
