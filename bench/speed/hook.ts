import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { answerHook } from "../../src/guard/hooks/answer-hook.js";
import { builtRelease, MAX_RATIO_TO_RELEASE, RELEASE } from "../release.js";
import { readSessions } from "../sessions.js";
import { type HookCall, hookCall, hookCallsOf, type Payload, sample } from "./hook-payloads.js";
import { type Benchmark, inTurn, median, type Row, type Setting, Unavailable } from "./measure.js";
import { binOf, runNode } from "./processes.js";

/** Runs a process with the payload, and gives the milliseconds that it took. */
type Contender = (payload: Payload) => number;

/** The hook's first uses fill its cache of bytecode. */
const WARM_UP_CALLS = 10;
const EARLY_CALLS = 60;
/** Enough to fill every table of recent calls, so that the session's state has its full size. */
const EARLIER_CALLS = 1000;
const LATE_CALLS = 30;
const MAX_RATIO_TO_NODE = 2;
const CLIENT = "claude-code";
const PROMPT = { hook_event_name: "UserPromptSubmit", prompt: "Find out why the export is slow, and mend it." };

export const hook: Benchmark = {
  name: "hook",
  async measure(setting) {
    const calls = hookCallsOf(await readSessions(setting.sessions()));
    if (calls.length < EARLIER_CALLS) throw new Unavailable(`It needs sessions with ${EARLIER_CALLS} calls in all.`);
    const released = { ...setting, root: builtRelease(setting.root), scratch: join(setting.scratch, "release") };
    mkdirSync(released.scratch);
    const current: Contender = (payload) => runHook(setting, payload).ms;
    const release: Contender = (payload) => runHook(released, payload).ms;
    const node: Contender = () => runNode(setting, ["-e", "0"], "").ms;
    const firstUse: Contender = (payload) => {
      rmSync(join(setting.scratch, "hooks"), { recursive: true, force: true });
      return current(payload);
    };

    const first = timeInTurn(sample(calls, WARM_UP_CALLS), { current: firstUse, node });
    for (const send of [current, release]) send(PROMPT);
    timeInTurn(sample(calls, WARM_UP_CALLS), { current, release });
    const early = timeInTurn(sample(calls, EARLY_CALLS), { current, release, node });
    await confirmJudged(released, release);
    for (const { before, after } of sample(calls, EARLIER_CALLS)) {
      for (const payload of [before, after]) await answerInProcess(setting, payload);
    }
    const late = timeInTurn(sample(calls, LATE_CALLS), { current, node });
    await confirmJudged(setting, (payload) => answerInProcess(setting, payload));

    const againstNode = (when: string, times: Record<"current" | "node", number>, target?: number): Row =>
      rowOf(when, times.current, "`node -e 0`", times.node, target);
    return [
      rowOf("early in a session", early.current, `commit ${RELEASE}`, early.release, MAX_RATIO_TO_RELEASE),
      againstNode("early in a session", early, MAX_RATIO_TO_NODE),
      againstNode(`after ${EARLIER_CALLS.toLocaleString("en")} calls`, late, MAX_RATIO_TO_NODE),
      againstNode("at its first use", first),
    ];
  },
};

function rowOf(when: string, value: number, against: string, baseline: number, target?: number): Row {
  return {
    what: `\`telltale hook\`, ${when}`,
    measured: { value, unit: "ms" },
    baseline: { what: against, value: baseline, unit: "ms" },
    target,
  };
}

/** For each contender, the slower of its two medians: that of the hooks before a tool, or that of those after one. */
function timeInTurn<Name extends string>(calls: HookCall[], contenders: Record<Name, Contender>): Record<Name, number> {
  const entries = Object.entries<Contender>(contenders).map(([name, send]) => ({
    name,
    send,
    before: [] as number[],
    after: [] as number[],
  }));
  for (const [round, call] of calls.entries()) {
    for (const moment of ["before", "after"] as const) {
      for (const entry of inTurn(entries, round)) entry[moment].push(entry.send(call[moment]));
    }
  }
  const slower = entries.map(({ name, before, after }) => [name, Math.max(median(before), median(after))]);
  return Object.fromEntries(slower);
}

function runHook(setting: Setting, payload: Payload): { ms: number; output: string } {
  const ended = runNode(setting, [binOf(setting), "hook", CLIENT], inputOf(setting, payload));
  // After a fault the hook gives up early, and a stopped run is judged no more. Either would pass for speed.
  if (/systemMessage|stopReason/.test(ended.output)) throw new Error(`the hook did not judge a call: ${ended.output}`);
  return ended;
}

/** Does what the hook does, without the minutes that so many processes would take. */
async function answerInProcess(setting: Setting, payload: Payload): Promise<void> {
  await answerHook({
    args: [CLIENT],
    input: async () => inputOf(setting, payload),
    env: {},
    home: setting.scratch,
    version: "",
    now: Date.now(),
    timeoutMs: 0,
  });
}

/** A hook that saved or judged nothing would pass for speed too, so it must notice a call that `send` made twice. */
async function confirmJudged(setting: Setting, send: (payload: Payload) => unknown): Promise<void> {
  const repeat = (call: string): Payload[] =>
    Object.values(hookCall({ tool: "Grep", args: { pattern: "tea" }, call }, { output: "tea.md" }));
  for (const payload of [...repeat("first"), ...repeat("second")]) await send(payload);
  const answers = repeat("third").map((payload) => runHook(setting, payload).output);
  if (!answers.join().includes("3 times in a row")) throw new Error(`the hook in ${setting.root} missed a repeat`);
}

function inputOf({ scratch }: Setting, payload: Payload): string {
  return JSON.stringify({ session_id: "session", cwd: scratch, ...payload });
}
