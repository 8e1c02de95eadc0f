import type { serve } from "../../serve.js";
import type { openTerminal, Setting } from "./terminal.js";

export interface TrialContext {
  /** The example, as the help or the page has it. */
  line: string;
  /** A new terminal, pointed at `server`. */
  terminal(setting?: Partial<Setting>): ReturnType<typeof openTerminal>;
  /** The trials of a group share it. */
  server: Awaited<ReturnType<typeof serve>>;
  /** A new, empty store. Only in a group that has PostgreSQL. */
  newPostgresUrl?(): string;
}

/** Runs one line of shell, and holds it to what it is meant to do. */
export type Trial = (context: TrialContext) => Promise<void>;

/** By the line that they try, without its comment. */
export type Trials = Record<string, Trial>;
