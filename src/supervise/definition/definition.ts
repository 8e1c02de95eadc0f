import type { CheckedConfig } from "../../core/config/parse-config.js";
import type { Config, Duration, Overrides, ToolSettings } from "../../core/config/settings.js";
import type { Run } from "../../guard/monitor/run.js";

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

export type Schedule<Time = Duration> = ({ cron: string; timezone?: string } | { interval: Time }) & {
  payload?: unknown;
};

export type RestartPolicy = "never" | "on_failure";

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
export type ProcessDefinition = Omit<Config, "agents" | "server" | "tools"> & {
  name: string;

  handler?: Handler;
  /** A program and its arguments. It gets the trigger as JSON on standard input, and prints the reply. */
  command?: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Such as `openai:gpt-5-mini`. */
  model?: string;
  instructions?: string;
  /** The URL of any OpenAI-compatible server. */
  baseUrl?: string;
  apiKey?: string;
  /** Settings by name or pattern, as in any config. One with `execute` or `command` is also offered to the model. */
  tools?: Record<string, (Overrides<ToolSettings> & ModelTool) | null>;
  /** Model calls in one run. Default 20. */
  maxSteps?: number;

  triggers?: Schedule[];
  /** Default 1. */
  concurrency?: number;
  runTimeout?: Duration;
  triggerDelivery?: { maxRetries?: number };
  /** Failed runs in a row after which the state is `failed`. Default 3. */
  maxConsecutiveFailures?: number;
  /** Default `never`, and in a block `on_failure`. */
  restartPolicy?: RestartPolicy | { policy?: RestartPolicy; maxRestarts?: number };
  /** Default 3. */
  maxRestarts?: number;
  journal?: { level?: "none" | "checkpoint" | "full"; backend?: "memory" | "store" };
};

/** A definition that was checked: defaults are filled in, and durations are in seconds. */
export interface CheckedProcess
  extends Pick<
    ProcessDefinition,
    "name" | "handler" | "command" | "cwd" | "env" | "model" | "instructions" | "baseUrl" | "apiKey"
  > {
  /** The tools that the model can call. Their settings are in `config`. */
  tools: Record<string, ModelTool>;
  maxSteps: number;
  triggers: Schedule<number>[];
  concurrency: number;
  runTimeout?: number;
  triggerDelivery: { maxRetries: number };
  maxConsecutiveFailures: number;
  restartPolicy: RestartPolicy;
  maxRestarts: number;
  /** `backend` defaults to the store if there is one. */
  journal: { level: "none" | "checkpoint" | "full"; backend?: "memory" | "store" };
  /** What the definition sets for this agent alone. */
  config: CheckedConfig;
}
