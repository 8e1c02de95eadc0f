import type { EventFields } from "../../core/events/event.js";
import type { Verdict } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import type { IngestAnswer } from "../../guard/client/api.js";

/** The clock and the server that a script runs against. In the past, waiting only advances the clock. */
export interface Playback {
  readonly isLive: boolean;
  now(): number;
  wait(seconds: number): Promise<void>;
  send(events: object[]): Promise<IngestAnswer>;
}

type Script = (run: ScriptedRun) => Promise<void>;

interface ToolUse extends Pick<EventFields["tool_result"], "output" | "ok" | "exitCode"> {
  /** What the model says before it makes the call. */
  say?: string;
  seconds?: number;
}

const MODEL = "scripted-model";
const USD_PER_TOKEN = { input: 3e-6, output: 15e-6 };
const CHARS_PER_TOKEN = 4;
const FIRST_CONTEXT_TOKENS = 1800;

class Stopped extends Error {}

/** One run of a scripted agent. It does as the guard says: a blocked call is not made, and a stop ends the run. */
export class ScriptedRun {
  private readonly unsent: object[] = [];
  private readonly asked = new Set<string>();
  private contextTokens = FIRST_CONTEXT_TOKENS;
  private calls = 0;
  private children = 0;

  constructor(
    private readonly playback: Playback,
    private readonly agent: string,
    private readonly id: string,
    private readonly parent?: string,
  ) {}

  async play(script: Script): Promise<void> {
    try {
      await script(this);
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      await this.end({ status: "stopped", error: error.message });
    }
  }

  start(fields: EventFields["run_start"]): Promise<void> {
    return this.record("run_start", { ...fields, parent: this.parent });
  }

  async record<Type extends keyof EventFields>(type: Type, fields: EventFields[Type]): Promise<void> {
    await this.emit(type, fields, false);
  }

  async call(tool: string, args: JsonObject, { say, seconds = 0.6, ...result }: ToolUse): Promise<void> {
    const identity = JSON.stringify([tool, args]);
    // Only a repeat can be blocked, so in the past the other calls are batched without waiting for a verdict.
    const isRepeat = this.asked.has(identity);
    this.asked.add(identity);
    await this.respond(say, identity.length, "tool_calls");
    const call = `call_${++this.calls}`;
    const { action, message } = await this.emit("tool_call", { tool, args, call }, isRepeat);
    if (action === "block") return this.record("tool_result", { call, blocked: true, output: message });
    await this.playback.wait(seconds);
    this.contextTokens += Math.ceil(JSON.stringify(result).length / CHARS_PER_TOKEN);
    await this.record("tool_result", { call, ok: true, ...result });
  }

  /** Hands a task to a subagent, and waits for it. */
  async delegate(to: string, task: string, script: Script): Promise<void> {
    await this.respond(`I will hand this to ${to}.`, task.length, "tool_calls");
    await this.emit("handoff", { to, context: task }, true);
    const child = new ScriptedRun(this.playback, this.agent, `${this.id}.${to}-${++this.children}`, this.id);
    await child.start({ input: task });
    await child.play(script);
  }

  async reply(text: string): Promise<void> {
    await this.respond(text, 0, "stop");
    await this.end({ status: "ok", reply: text });
  }

  fail(error: string): Promise<void> {
    return this.end({ status: "error", error });
  }

  private async respond(text: string | undefined, moreChars: number, finishReason: string): Promise<void> {
    const inputTokens = this.contextTokens;
    const outputTokens = Math.ceil(((text?.length ?? 0) + moreChars) / CHARS_PER_TOKEN) + 2;
    const costUsd = Number((inputTokens * USD_PER_TOKEN.input + outputTokens * USD_PER_TOKEN.output).toFixed(6));
    this.contextTokens += outputTokens;
    await this.playback.wait(1 + outputTokens / 50);
    await this.record("model_response", { model: MODEL, text, finishReason, inputTokens, outputTokens, costUsd });
  }

  private async end(fields: EventFields["run_end"]): Promise<void> {
    await this.emit("run_end", fields, true);
  }

  private async emit(type: string, fields: object, mustSend: boolean): Promise<Verdict> {
    const { playback, unsent } = this;
    const index = unsent.push({ type, agent: this.agent, run: this.id, time: playback.now(), ...fields }) - 1;
    if (!mustSend && !playback.isLive) return { action: "allow" };
    const { verdicts } = await playback.send(unsent.splice(0));
    const verdict = verdicts.find((each) => each.index === index) ?? { action: "allow", message: undefined };
    if (verdict.action === "stop" && type !== "run_end") throw new Stopped(verdict.message);
    return verdict;
  }
}
