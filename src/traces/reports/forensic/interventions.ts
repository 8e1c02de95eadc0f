import type { VerdictAction } from "../../../core/events/finding.js";
import { badge, type Span, type Tone } from "./document.js";

type Intervention = Exclude<VerdictAction, "allow">;

const WORDS: Record<Intervention, { verb: string; object: string; tone: Tone }> = {
  nudge: { verb: "nudged", object: "the model", tone: "low" },
  block: { verb: "blocked", object: "a call", tone: "medium" },
  stop: { verb: "stopped", object: "the run", tone: "high" },
};

/** Mildest first. */
export const INTERVENTIONS = Object.keys(WORDS) as Intervention[];

/** In a replay the guard did not act, so the report says what it "would have" done. */
export function guardSubject(replayed: boolean): string {
  return replayed ? "guard would have" : "guard";
}

/** "blocked a call". */
export function guardAction(action: Intervention): string {
  return `${WORDS[action].verb} ${WORDS[action].object}`;
}

export function guardBadge(action: Intervention, replayed: boolean): Span {
  return badge(`${guardSubject(replayed)} ${WORDS[action].verb}`, WORDS[action].tone);
}
