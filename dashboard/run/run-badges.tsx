import type { JSX } from "preact";
import type { VerdictAction } from "../../src/core/events/finding.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { guardVerb } from "../../src/traces/reports/forensic/interventions.js";
import { Badge, type Tone } from "../ui/badge.js";
import { labelOf } from "../ui/wording.js";
import type { StepVerdict } from "./outline.js";
import { outcomeOf } from "./run-looks.js";

export const VERDICT_TONES: Record<VerdictAction, Tone> = {
  allow: "neutral",
  nudge: "neutral",
  block: "warn",
  stop: "bad",
};

export function OutcomeBadge({ run }: { run: RunInfo }): JSX.Element {
  const { label, ...look } = outcomeOf(run);
  return <Badge {...look}>{label}</Badge>;
}

export function VerdictBadge({ action, wouldHave }: StepVerdict): JSX.Element {
  return (
    <Badge tone={VERDICT_TONES[action]} icon="shield" title="The guard's verdict">
      {wouldHave ? `Would have ${guardVerb(action)}` : labelOf(action)}
    </Badge>
  );
}
