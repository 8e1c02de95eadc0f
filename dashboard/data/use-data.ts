import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { OrchestrationError } from "../../src/guard/client/orchestration-error.js";
import { type Change, onChange } from "./live.js";
import { Refresher } from "./refresher.js";

export interface Data<Value> {
  /** The last answer. It stays when a later load fails. */
  value?: Value;
  /** Why the last load failed. */
  error?: Error;
  /** Nothing has come for this key yet. */
  isLoading: boolean;
  /** `value` is there, but a later load failed or it is of the key before. */
  isStale: boolean;
  reload(): void;
}

interface DataOptions {
  /** Loads again when this agent changes, or with `true` when any does. Default: never. */
  live?: { agent: string } | boolean;
  /** The least time between live loads. Default 1,000. */
  restMs?: number;
  /** Keeps the last key's value on show while the next loads, as for a change of filter. */
  keepPrevious?: boolean;
}

interface Outcome<Value> {
  key?: string;
  value?: Value;
  error?: Error;
}

/**
 * Loads when the key changes. `load` is given the value that it last gave for this key, and what has changed since.
 *
 * @example
 * const progress = useData(["progress", name], () => api().getProgress(name), { live: { agent: name } });
 */
export function useData<Value>(
  keyParts: readonly unknown[],
  load: (previous: Value | undefined, change: Change) => Promise<Value>,
  options: DataOptions = {},
): Data<Value> {
  const key = JSON.stringify(keyParts);
  const [outcome, setOutcome] = useState<Outcome<Value>>({});
  const latest = useRef({ load, options, reload: (): void => {} });
  Object.assign(latest.current, { load, options });

  useLayoutEffect(() => {
    let isCurrent = true;
    let value: Value | undefined;
    let hasFailed = false;
    let changed: Set<string> | "all" = "all";
    const refresher: Refresher = new Refresher(async () => {
      const change = changed === "all" ? changed : [...changed];
      changed = new Set();
      let error: Error | undefined;
      try {
        value = await latest.current.load(value, change);
      } catch (thrown) {
        error = thrown instanceof Error ? thrown : new Error(String(thrown));
        changed = "all";
        if (error instanceof OrchestrationError && error.code === "not_found") value = undefined;
      }
      hasFailed = error !== undefined;
      if (isCurrent) setOutcome({ key, value, error });
    }, latest.current.options.restMs ?? 1000);
    latest.current.reload = () => {
      changed = "all";
      refresher.requestNow();
    };
    refresher.request();
    const unsubscribe = onChange((change) => {
      if (!concerns(change, latest.current.options) && !(hasFailed && change === "all")) return;
      if (change === "all") changed = change;
      else if (changed !== "all") for (const agent of change) changed.add(agent);
      refresher.request();
    });
    return () => {
      isCurrent = false;
      refresher.stop();
      unsubscribe();
    };
  }, [key]);

  const isLoading = outcome.key !== key;
  const value = isLoading && !options.keepPrevious ? undefined : outcome.value;
  const error = isLoading ? undefined : outcome.error;
  const isStale = value !== undefined && (isLoading || error !== undefined);
  return { value, error, isLoading, isStale, reload: () => latest.current.reload() };
}

function concerns(change: Change, { live = false }: DataOptions): boolean {
  return typeof live === "boolean" ? live : change === "all" || change.includes(live.agent);
}
