import { rmSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../src/core/events/json.js";
import { answerHook } from "../../src/guard/hooks/answer-hook.js";
import { type PackedEngine, unpackEngine } from "../../src/guard/hooks/packed-engine.js";
import { readState, stateFolder, statePath } from "../../src/guard/hooks/state-files.js";
import { AgentTraffic } from "../ingest/traffic.js";
import { type Benchmark, median, type Row, type Setting } from "./measure.js";
import { binOf, runNode } from "./processes.js";

type CallPayloads = [before: JsonObject, after: JsonObject];

/** Enough to fill every table of recent calls, so that the session's state has its full size. */
const EARLIER_CALLS = 1000;
/** The hook's first uses fill its cache of bytecode. */
const WARM_UP_CALLS = 10;
const TIMED_CALLS = 40;
const ALL_CALLS = WARM_UP_CALLS + 2 * TIMED_CALLS + EARLIER_CALLS;
const CLIENT = "claude-code";
const SESSION = "session";
const PROMPT = { hook_event_name: "UserPromptSubmit", prompt: "Find out why the export is slow, and mend it." };
const TOOLS: Record<string, string> = { read_file: "Read", edit_file: "Edit", search: "Grep", bash: "Bash" };

export const hook: Benchmark = {
  name: "hook",
  async measure(setting) {
    const calls = hookPayloads(ALL_CALLS);
    const next = (count: number): CallPayloads[] => calls.splice(0, count);
    const send = (payload: JsonObject): number => timeHook(setting, payload);
    const sendFirst = (payload: JsonObject): number => {
      rmSync(join(setting.scratch, "hooks"), { recursive: true, force: true });
      return send(payload);
    };

    const first = compare(setting, "at its first use", calls.slice(0, WARM_UP_CALLS), sendFirst);
    for (const payload of [PROMPT, ...next(WARM_UP_CALLS).flat()]) send(payload);
    const early = compare(setting, "early in a session", next(TIMED_CALLS), send);
    for (const payload of next(EARLIER_CALLS).flat()) await answerHere(setting, payload);
    const late = compare(setting, `after ${EARLIER_CALLS.toLocaleString("en")} calls`, next(TIMED_CALLS), send);
    const steps = savedSteps(setting);
    if (steps < 2 * ALL_CALLS) throw new Error(`the hook judged only ${steps} of ${2 * ALL_CALLS} calls and results`);
    return [{ ...early, target: 2 }, { ...late, target: 2 }, first];
  },
};

/** The slower of the hooks before and after a tool counts. */
function compare(setting: Setting, when: string, calls: CallPayloads[], send: (payload: JsonObject) => number): Row {
  const rounds = calls.map(([before, after]) => ({
    before: send(before),
    node: runNode(setting, ["-e", "0"], "").ms,
    after: send(after),
  }));
  const medianOf = (what: "before" | "node" | "after"): number => median(rounds.map((round) => round[what]));
  return {
    what: `\`telltale hook\`, ${when}`,
    measured: { value: Math.max(medianOf("before"), medianOf("after")), unit: "ms" },
    baseline: { what: "`node -e 0`", value: medianOf("node"), unit: "ms" },
  };
}

function timeHook(setting: Setting, payload: JsonObject): number {
  const { ms, output } = runNode(setting, [binOf(setting), "hook", CLIENT], inputOf(setting, payload));
  // After a fault the hook gives up early, and a stopped run is judged no more. Either would pass for speed.
  if (/systemMessage|stopReason/.test(output)) throw new Error(`the hook did not judge a call: ${output}`);
  return ms;
}

/** As the hook would, but without the minutes that so many processes take. */
async function answerHere(setting: Setting, payload: JsonObject): Promise<void> {
  const input = async (): Promise<string> => inputOf(setting, payload);
  await answerHook({
    args: [CLIENT],
    input,
    env: {},
    home: setting.scratch,
    version: "",
    now: Date.now(),
    timeoutMs: 0,
  });
}

/** A hook that answered without judging would pass for speed too. */
function savedSteps({ scratch }: Setting): number {
  const saved = readState<{ engine: PackedEngine }>(statePath(stateFolder(scratch), "session", [CLIENT, SESSION]));
  const [run] = saved ? unpackEngine(saved.engine).runs.open.values() : [];
  return run?.step ?? 0;
}

function inputOf({ scratch }: Setting, payload: JsonObject): string {
  return JSON.stringify({ session_id: SESSION, cwd: scratch, ...payload });
}

/** What Claude Code sends before and after each call of one long turn. */
function hookPayloads(count: number): CallPayloads[] {
  const events = new AgentTraffic("agent", 1, false).nextBatch(count * 4, 0);
  const results = events.filter(({ type }) => type === "tool_result");
  const calls = events.filter(({ type }) => type === "tool_call").slice(0, count);
  return calls.map(({ id, tool, args = {} }, index) => {
    const use = { tool_name: TOOLS[String(tool)] ?? "Task", tool_input: args, tool_use_id: id };
    const { ok, output = "" } = results[index] as JsonObject;
    const tool_response = tool === "bash" ? { stdout: output, stderr: "" } : output;
    return [
      { hook_event_name: "PreToolUse", ...use },
      ok === false
        ? { hook_event_name: "PostToolUseFailure", ...use, error: output }
        : { hook_event_name: "PostToolUse", ...use, tool_response },
    ];
  });
}
