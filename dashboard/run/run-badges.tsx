import type { JSX } from "preact";
import type { VerdictAction } from "../../src/core/events/finding.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { Badge, type Tone } from "../ui/badge.js";
import { labelOf } from "../ui/wording.js";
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

/** No guard was there when an imported run took place. */
export function VerdictBadge({ action, imported }: { action: VerdictAction; imported: boolean }): JSX.Element {
  return (
    <Badge tone={VERDICT_TONES[action]} icon="shield" title="The guard's verdict">
      {imported ? `Would ${action}` : labelOf(action)}
    </Badge>
  );
}
