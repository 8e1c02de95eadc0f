import type { AgentConfig } from "../../../src/guard/client/orchestration-client.js";
import type { Draft } from "./draft.js";

/** What every control of the form is given. */
export interface Form {
  config: AgentConfig;
  draft: Draft;
  /** The part of the draft that would change something, by path. */
  edits: ReadonlyMap<string, unknown>;
  mistakes: ReadonlyMap<string, string>;
  isReadOnly: boolean;
  /** `null` takes the override away, and `undefined` undoes the edit. */
  edit(path: string, text: string | null | undefined): void;
}
