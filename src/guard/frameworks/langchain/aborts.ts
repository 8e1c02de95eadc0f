import type { GraphWatcher } from "./graph-watcher.js";

interface CallConfig {
  runId?: string;
  signal?: AbortSignal;
}

type Method = (input: unknown, config?: CallConfig, ...more: unknown[]) => Promise<unknown>;

export interface Graph {
  invoke: Method;
  stream: Method;
  streamEvents: Method;
  withConfig(config: object): Graph;
}

/** Wraps the graph's methods to catch aborts, for which LangGraph may call no callback. The graph is our own copy. */
export function watchAborts(graph: Graph, watcher: GraphWatcher): Graph {
  const { invoke, stream, streamEvents, withConfig } = graph;
  const identified = (config: CallConfig | undefined): CallConfig & { runId: string } => {
    const runId = config?.runId ?? crypto.randomUUID();
    if (config?.signal) watcher.expect(runId, config.signal);
    return { ...config, runId };
  };
  return Object.assign(graph, {
    async invoke(input, given, ...more) {
      const config = identified(given);
      const { runId, signal } = config;
      try {
        return await invoke.call(graph, input, config, ...more);
      } catch (error) {
        watcher.abandon(runId, error, signal);
        throw error;
      }
    },
    stream: (input, config, ...more) => stream.call(graph, input, identified(config), ...more),
    streamEvents: (input, config, ...more) => streamEvents.call(graph, input, identified(config), ...more),
    withConfig: (config) => watchAborts(withConfig.call(graph, config), watcher),
  } satisfies Graph);
}
