import type { GuardSettings } from "../../config/settings.js";
import { VERDICT_RANK, type Verdict } from "../../events/finding.js";
import type { Call } from "../../facts/call.js";
import type { Effects } from "../effects.js";
import { familyOf } from "./families.js";
import { ALLOW, askToFinish, oweNudge, verdictFor } from "./guard.js";
import type { RunState, RunsState } from "./run-state.js";

interface Judged {
  run?: RunState;
  effects: Effects;
  call?: Call;
  block?: string;
}

const PAUSED = "The agent is paused";

export function pauseStop(reason: string): string {
  return `${PAUSED} (${reason}).`;
}

export function isPauseStop(stop: string | undefined): boolean {
  return stop?.startsWith(PAUSED) === true;
}

/** The guard's answer to a step of a run. The agent level comes first, since it may have a reason to stop of its own. */
export function judgeStep(
  runs: RunsState,
  { run, effects, call, block }: Judged,
  pauseReason: string | undefined,
  guard: GuardSettings,
): Verdict {
  if (run === undefined || !run.coverage.isOpen) return ALLOW;
  // In the other modes the run is not really stopped, so the stop is not remembered.
  let stop = effects.stop ?? pauseReason;
  if (guard.mode === "enforce") {
    if (effects.stop) familyOf(runs, run).stop ??= effects.stop;
    run.ladder.stop ??= runs.families.get(run.root)?.stop ?? pauseReason;
    stop = run.ladder.stop;
  } else if (call && effects.stop) {
    oweNudge(run.ladder, call, askToFinish(effects.stop));
  }
  if (stop === undefined && block === undefined && effects.nudge === undefined) return ALLOW;
  const verdict = verdictFor({ stop, block, nudge: effects.nudge }, call !== undefined, guard);
  if (VERDICT_RANK[verdict.action] > VERDICT_RANK[run.verdict]) run.verdict = verdict.action;
  return verdict;
}

/** No rule sees an event that is late or refused, but that must be no way around a stop or a pause. */
export function judgeOutsideRun(stop: string | undefined, guard: GuardSettings): Verdict {
  return verdictFor({ stop }, true, guard);
}
