import { useEffect, useState } from "preact/hooks";
import type { ConfigPreview } from "../../../src/guard/client/api.js";
import { OrchestrationError } from "../../../src/guard/client/orchestration-error.js";
import { api } from "../../data/session.js";
import { useData } from "../../data/use-data.js";
import { changeOf, mistakesIn } from "./draft.js";

export interface Preview {
  /** While `isPending`, all of this is of the edits before. */
  result?: ConfigPreview;
  error?: Error;
  /** The server would not take the change. */
  isRefused: boolean;
  /** By path. */
  mistakes: ReadonlyMap<string, string>;
  isPending: boolean;
  reload(): void;
}

/** A replay is dear, so it waits for a pause in the typing. */
const PAUSE_MS = 350;

/** `overrides` are those in force, which the replay compares with. */
export function usePreview(agent: string, edits: ReadonlyMap<string, unknown>, overrides: unknown): Preview {
  const wanted = JSON.stringify([...edits]);
  const [settled, setSettled] = useState({ wanted, edits });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ wanted, edits }), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const data = useData<Pick<Preview, "result" | "error">>(
    ["preview", agent, settled.wanted, overrides],
    async () => {
      if (settled.edits.size === 0) return {};
      try {
        return { result: await api().previewConfig(agent, changeOf(settled.edits)) };
      } catch (error) {
        // As a value, a refusal stays on show until the next answer, and does not flicker with each key.
        if (error instanceof OrchestrationError && error.code === "invalid_config") return { error };
        throw error;
      }
    },
    { keepPrevious: true },
  );
  const { result, error: refusal } = (edits.size > 0 && data.value) || {};
  return {
    result,
    error: data.error ?? refusal,
    isRefused: refusal !== undefined,
    mistakes: mistakesIn(refusal?.message ?? ""),
    isPending: settled.wanted !== wanted || data.isLoading,
    reload: data.reload,
  };
}
