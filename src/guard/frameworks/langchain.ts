import type { AdapterOptions } from "../monitor/monitor-for.js";
import { Attachment } from "./attachment.js";
import { type Graph, watchAborts } from "./langchain/aborts.js";
import { GraphWatcher } from "./langchain/graph-watcher.js";
import { guardMiddleware, type Middleware } from "./langchain/middleware.js";

/** What `createAgent` gives. */
interface Agent extends Graph {
  options: { middleware?: readonly Middleware[] };
  graph: { config?: object };
  checkpointer?: unknown;
  store?: unknown;
}

/**
 * A guarded copy of an agent from LangChain's `createAgent`, or of a compiled LangGraph. When the guard stops a run,
 * an agent replies with the reason, and a graph fails with a `GuardError`.
 *
 * @example
 * ```ts
 * const agent = guard(createAgent({ model, tools }));
 * ```
 */
export function guard<Target extends { withConfig(config: never): unknown }>(
  target: Target,
  adapterOptions?: AdapterOptions,
): Target {
  if (typeof target?.withConfig !== "function") {
    throw new TypeError("guard takes an agent from createAgent, or a compiled graph.");
  }
  const graph = target as unknown as Graph;
  const watcher = new GraphWatcher(new Attachment(adapterOptions), isAgent(graph));
  const copy = isAgent(graph) ? withMiddleware(graph, watcher) : graph;
  const guarded = copy.withConfig({ callbacks: [watcher.handler()] });
  // `withConfig` rebuilds an agent from its options, which lack the fields that were assigned later.
  if (isAgent(graph)) Object.assign(guarded, { checkpointer: graph.checkpointer, store: graph.store });
  return watchAborts(guarded, watcher) as unknown as Target;
}

function isAgent(graph: Graph): graph is Agent {
  return "options" in graph && "graph" in graph;
}

/** The guard comes first, so that it sees a call once however often other middleware retries it. */
function withMiddleware(agent: Agent, watcher: GraphWatcher): Graph {
  const { middleware = [] } = agent.options;
  const SameAgent = agent.constructor as new (options: Agent["options"]) => Agent;
  const copy = new SameAgent({ ...agent.options, middleware: [guardMiddleware(watcher, middleware), ...middleware] });
  return copy.withConfig(agent.graph.config ?? {});
}
