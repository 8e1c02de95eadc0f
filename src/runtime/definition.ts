import type { Config, Duration } from "../config/settings.js";
import type { Run } from "../monitor/run.js";

/** What starts a run. */
export interface Trigger {
  /** Default: a random one. */
  trigger_id?: string;
  /** Such as `cron`, `interval` or `http`. Default `manual`. */
  trigger_type?: string;
  payload?: unknown;
}

/** Does one run's work and gives the reply. The runtime starts and ends the run, and aborts it through `signal`. */
export type Handler = (trigger: Required<Trigger>, run: Run, signal: AbortSignal) => Promise<unknown> | unknown;

export type Schedule = ({ cron: string; timezone?: string } | { interval: Duration }) & { payload?: unknown };

/** A tool of a `model` process. */
export interface ModelTool {
  description?: string;
  /** A JSON Schema of its arguments. */
  parameters?: Record<string, unknown>;
  execute?: (args: never, options: { signal: AbortSignal }) => unknown;
  /** In place of `execute`: a program that gets the arguments as JSON on standard input. */
  command?: string[];
}

/** A supervised process, and any config for it alone, such as `health`. It has one of `handler`, `command` and `model`. */
export type ProcessDefinition = Omit<Config, "agents" | "server"> & {
  name: string;

  handler?: Handler;
  /** A program and its arguments. It gets the trigger as JSON on standard input, and prints the reply. */
  command?: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Such as `openai:gpt-5-mini`. */
  model?: string;
  instructions?: string;
  /** Of any OpenAI-compatible server. */
  baseUrl?: string;
  apiKey?: string;
  modelTools?: Record<string, ModelTool>;
  /** Model calls in one run. Default 20. */
  maxSteps?: number;

  triggers?: Schedule[];
  /** Default 1. */
  concurrency?: number;
  runTimeout?: Duration;
  triggerDelivery?: { maxRetries?: number };
  /** Failed runs in a row after which the state is `failed`. Default 3. */
  maxConsecutiveFailures?: number;
  /** Default `never`. */
  restartPolicy?: "never" | "on_failure";
  /** Default 3. */
  maxRestarts?: number;
  journal?: { level?: "none" | "checkpoint" | "full"; backend?: "memory" | "store" };
};
