import type { TimelineEntry } from "../../../core/engine/timeline.js";
import type { Verdict, VerdictAction } from "../../../core/events/finding.js";
import { badge, type Span, type Tone } from "./document.js";

type Intervention = Exclude<VerdictAction, "allow">;

const WORDS: Record<Intervention, { verb: string; object: string; tone: Tone }> = {
  nudge: { verb: "nudged", object: "the model", tone: "low" },
  block: { verb: "blocked", object: "a call", tone: "medium" },
  stop: { verb: "stopped", object: "the run", tone: "high" },
};

/** Mildest first. */
export const INTERVENTIONS = Object.keys(WORDS) as Intervention[];

/** The verdict that a step really got. Its message is known only if the rules here called for the same one. */
export function givenVerdict({ verdict, given }: Pick<TimelineEntry, "verdict" | "given">): Verdict {
  return verdict.action === given ? verdict : { action: given };
}

/** Where no verdict reached the agent, the report says what the guard "would have" done. */
export function guardSubject(wouldHave: boolean): string {
  return wouldHave ? "guard would have" : "guard";
}

/** "blocked". */
export function guardVerb(action: Intervention): string {
  return WORDS[action].verb;
}

/** "blocked a call". */
export function guardAction(action: Intervention): string {
  return `${WORDS[action].verb} ${WORDS[action].object}`;
}

export function guardBadge(action: Intervention, wouldHave: boolean): Span {
  return badge(`${guardSubject(wouldHave)} ${WORDS[action].verb}`, WORDS[action].tone);
}
