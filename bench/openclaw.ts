import type { Contender } from "./contenders.js";
import { type CorpusTrace, isCall, type Turn, turnsOf } from "./corpus.js";
import { importPeer } from "./peer-packages.js";

type Level = "warning" | "critical";

interface Step {
  toolName: string;
  toolParams: unknown;
  toolCallId: string;
  /** Absent on the call itself. */
  result?: object;
}

/** Its bundler has shortened the names: detectToolCallLoop, recordToolCall and recordToolCallOutcome. */
interface LoopDetection {
  t(state: object, name: string, args: unknown, config: { enabled: boolean }): { stuck: boolean; level?: Level };
  r(state: object, name: string, args: unknown, id: string): void;
  i(state: object, outcome: Step): void;
}

const SWITCHED_ON = { enabled: true };

/** One row for its warnings, and one for its blocks. */
export async function openClaw(root: string): Promise<Contender[]> {
  // Otherwise it logs each detection to the terminal and to a file.
  process.env.OPENCLAW_LOG_LEVEL = "silent";
  const { module, version } = await importPeer<LoopDetection>(
    root,
    "openclaw",
    "dist/tool-loop-detection-6ndMMrbS.mjs",
  );
  const levelsIn = (steps: readonly Step[]): Level[] => {
    const state = {};
    const levels: Level[] = [];
    for (const step of steps) {
      if (step.result) {
        module.i(state, step);
        continue;
      }
      const { stuck, level } = module.t(state, step.toolName, step.toolParams, SWITCHED_ON);
      if (stuck && level) levels.push(level);
      module.r(state, step.toolName, step.toolParams, step.toolCallId);
    }
    return levels;
  };
  const judgeBy =
    (wanted: Level[]): Contender["judge"] =>
    (trace: CorpusTrace) => {
      const levels = turnsOf(trace).map(stepsOf).flatMap(levelsIn);
      const isHit = levels.some((level) => wanted.includes(level));
      return { any: isHit, repeating: isHit, halted: levels.includes("critical") };
    };
  return [
    {
      name: `OpenClaw ${version}, warns or blocks`,
      judge: judgeBy(["warning", "critical"]),
      workload(turns) {
        const inputs = turns.map(stepsOf);
        return () => inputs.map(levelsIn);
      },
    },
    { name: `OpenClaw ${version}, blocks`, judge: judgeBy(["critical"]) },
  ];
}

/** Shell calls are dressed as its own `exec` tool, for which it has finer rules. */
function stepsOf(turn: Turn): Step[] {
  return turn.map((step) => {
    const { event, args, id, facts } = isCall(step) ? step : step.of;
    const call = { toolName: facts.isShell ? "exec" : event.tool, toolParams: args, toolCallId: id };
    if (isCall(step)) return call;
    const exitCode = step.event.exitCode ?? (step.event.ok === false ? 1 : 0);
    const details = facts.isShell ? { status: "completed", exitCode, aggregated: step.text } : {};
    return { ...call, result: { content: [{ type: "text", text: step.text }], details } };
  });
}
