import type { GuardSettings, Settings } from "../../config/settings.js";
import { excerpt } from "../../events/excerpt.js";
import type { Verdict } from "../../events/finding.js";
import { remember } from "../../facts/bounded.js";
import { type Call, describeCall } from "../../facts/call.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { useOfWaiting } from "../../facts/waiting.js";

interface Nudged {
  nudges: number;
  attempt: number;
  /** The call's last result was one that waiting can change. */
  mayWait: boolean;
  /** The call's last result does not show whether waiting can change it. */
  isInDoubt?: boolean;
  /** The call asks about a pending job, or a service that is not up yet. */
  isProbe?: boolean;
}

/** How far a run has climbed from nudge to block to stop. */
export interface Ladder {
  /** The calls that have been nudged about, by their keys. */
  nudged: Map<string, Nudged>;
  /** Nudges that wait for a call's result, by the call's step. Only a result can carry a nudge to the model. */
  owed: Map<number, string>;
  /** The attempts in a row that were nudged about one denial of one tool, whatever their arguments. */
  denials?: { tool: string; error: string; attempts: number; lastAttempt: number };
  blocks: number;
  lastBlockedAttempt: number;
  /** Why the run is stopped. That is final. */
  stop?: string;
}

const MAX_TRACKED_CALLS = 512;
/** The next call has other arguments and may be the right one, so it is blocked only after this many ignored nudges. */
const MAX_NUDGED_DENIALS = 15;

export const ALLOW: Verdict = Object.freeze({ action: "allow" });

export function createLadder(): Ladder {
  return { nudged: new Map(), owed: new Map(), blocks: 0, lastBlockedAttempt: 0, stop: undefined };
}

export function resetLadder(ladder: Ladder): void {
  if (ladder.nudged.size > 0) ladder.nudged.clear();
  ladder.denials = undefined;
  ladder.blocks = 0;
}

/** Takes note of a result, and of whether a detector had a nudge about it. */
export function noteResult(ladder: Ladder, finished: FinishedCall, isNudged: boolean): void {
  const { call, succeeded, news, result, blocked } = finished;
  const { key, kind } = call.facts;
  if (!blocked && kind !== "think") noteDenial(ladder, finished, isNudged);
  if (!isNudged) {
    if (succeeded && news && kind !== "think") resetLadder(ladder);
    // A call that fails in a new way has got somewhere.
    else if (news && !blocked && key !== undefined) ladder.nudged.delete(key);
    return;
  }
  if (key === undefined || call.exempt) return;
  const nudged = ladder.nudged.get(key) ?? { nudges: 0, attempt: 0, mayWait: false };
  if (nudged.attempt !== call.attempt) nudged.nudges++;
  nudged.attempt = call.attempt;
  if (!blocked) {
    const use = useOfWaiting(finished);
    nudged.mayWait = use === "likely";
    nudged.isInDoubt = use === "may";
    nudged.isProbe = nudged.mayWait && kind !== "write" && (result.unreachable === true || result.status === "pending");
  }
  remember(ladder.nudged, key, nudged, MAX_TRACKED_CALLS);
}

/** Reads are left out, because an audit of access rights is denied many times by design. */
function noteDenial(ladder: Ladder, { call, result }: FinishedCall, isNudged: boolean): void {
  const { tool, attempt, facts } = call;
  const error = isNudged && result.denied && facts.kind !== "read" ? result.generalHash : undefined;
  const goesOn = ladder.denials?.tool === tool && ladder.denials.error === error;
  if (!goesOn) ladder.denials = error === undefined ? undefined : { tool, error, attempts: 0, lastAttempt: 0 };
  if (ladder.denials === undefined || ladder.denials.lastAttempt === attempt) return;
  ladder.denials.attempts++;
  ladder.denials.lastAttempt = attempt;
}

export function oweNudge(ladder: Ladder, call: Call, nudge: string): void {
  remember(ladder.owed, call.step, nudge, MAX_TRACKED_CALLS);
}

export function takeOwedNudge({ owed }: Ladder, call: Call): string | undefined {
  const nudge = owed.size === 0 ? undefined : owed.get(call.step);
  if (nudge !== undefined) owed.delete(call.step);
  return nudge;
}

/** What the model is told in place of a stop, in `nudge` mode. */
export function askToFinish(stop: string): string {
  return `${stop} Finish now.`;
}

/** Why the call must not run, if the model has ignored the nudges about it. */
export function judgeCall(ladder: Ladder, call: Call, settings: Settings): string | undefined {
  const { guard } = settings;
  // Blocks that were never given must not count toward a stop once the mode changes.
  if (guard.mode !== "enforce") return undefined;
  const reason = ignoredRepeats(ladder, call, settings) ?? ignoredDenials(ladder, call, guard);
  if (reason === undefined) return undefined;
  if (call.attempt !== ladder.lastBlockedAttempt) ladder.blocks++;
  ladder.lastBlockedAttempt = call.attempt;
  if (ladder.blocks >= guard.blocksBeforeStop) ladder.stop ??= `${reason}, despite nudges and blocks.`;
  return `${reason}.`;
}

function ignoredDenials({ denials }: Ladder, call: Call, guard: GuardSettings): string | undefined {
  if (denials?.tool !== call.tool || call.facts.kind === "read") return undefined;
  if (denials.attempts < Math.max(MAX_NUDGED_DENIALS, guard.nudgesBeforeBlock)) return undefined;
  return `\`${excerpt(call.tool)}\` was denied access again after each of ${denials.attempts} warnings`;
}

function ignoredRepeats(ladder: Ladder, call: Call, { guard, health, facts }: Settings): string | undefined {
  const nudged = ladder.nudged.size === 0 ? undefined : ladder.nudged.get(call.facts.key ?? "");
  if (nudged === undefined || nudged.nudges < guard.nudgesBeforeBlock || call.watchesAge) return undefined;
  // A failing call is nudged sooner than a stuck one, but gets as many tries.
  if (call.occurrence < health.stuckThreshold + guard.nudgesBeforeBlock) return undefined;
  if (nudged.mayWait && (call.waiting === "patient" || call.isDeliberate)) return undefined;
  if (nudged.isInDoubt && call.isDeliberate) return undefined;
  if (nudged.isProbe && call.occurrence <= facts.maxPatientRepeats) return undefined;
  return `${describeCall(call)} was asked for ${call.occurrence} times without progress`;
}

interface Reasons {
  stop?: string;
  block?: string;
  nudge?: string;
}

/** The strongest verdict that the reasons call for and the mode allows. A call cannot be nudged: it has no result to carry one. */
export function verdictFor({ stop, block, nudge }: Reasons, isCall: boolean, { mode }: GuardSettings): Verdict {
  if (mode === "observe") return ALLOW;
  if (mode === "enforce" && stop) return { action: "stop", message: `Telltale stopped this run. ${stop}` };
  if (mode === "enforce" && block) {
    const advice =
      "Do something different, or tell the user what is in the way. If you keep asking, the run is stopped.";
    return { action: "block", message: `Telltale blocked this call, and it was not run. ${block} ${advice}` };
  }
  const message = nudge ?? (stop && askToFinish(stop));
  return message && !isCall ? { action: "nudge", message: `Telltale: ${message}` } : ALLOW;
}
