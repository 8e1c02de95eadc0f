import type { JSX } from "preact";
import type { RunInfo } from "../../src/client/api.js";
import type { VerdictAction } from "../../src/events/finding.js";
import { Badge, type Look, type Tone } from "../ui/badge.js";
import { labelOf } from "../ui/wording.js";

const RUN_LOOKS: Record<RunInfo["status"], Look & { label: string }> = {
  open: { tone: "accent", icon: "pulse", label: "Running" },
  ok: { tone: "neutral", icon: "check", label: "Finished" },
  error: { tone: "bad", icon: "octagon", label: "Failed" },
  stopped: { tone: "bad", icon: "stop", label: "Stopped" },
  cancelled: { tone: "neutral", icon: "ban", label: "Cancelled" },
};

export const VERDICT_TONES: Record<VerdictAction, Tone> = {
  allow: "neutral",
  nudge: "neutral",
  block: "warn",
  stop: "bad",
};

export function OutcomeBadge({ run: { status, imported } }: { run: RunInfo }): JSX.Element {
  if (status === "open" && imported) return <Badge icon="circle">No recorded end</Badge>;
  const { label, ...look } = RUN_LOOKS[status];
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
