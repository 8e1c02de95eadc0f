import type { ComponentChildren, JSX } from "preact";
import type { HealthBand } from "../../src/core/engine/agent/scorecard.js";
import type { Severity } from "../../src/core/events/finding.js";
import type { ProcessState } from "../../src/guard/client/api.js";
import { Icon, type IconName } from "./icon.js";
import { labelOf } from "./wording.js";
import "./badge.css";

/** The class `tone-<name>` sets `--tone`, `--tone-soft` and `--tone-solid`. */
export type Tone = "bad" | "warn" | "good" | "neutral" | "accent";

export interface Look {
  tone: Tone;
  icon: IconName;
}

export const SEVERITY_LOOKS: Record<Severity, Look> = {
  high: { tone: "bad", icon: "bars-3" },
  medium: { tone: "warn", icon: "bars-2" },
  low: { tone: "neutral", icon: "bars-1" },
};

export const STATUS_LOOKS: Record<HealthBand, Look> = {
  critical: { tone: "bad", icon: "octagon" },
  degraded: { tone: "warn", icon: "warning" },
  healthy: { tone: "good", icon: "check-circle" },
};

export const STATE_LOOKS: Record<ProcessState, Look> = {
  created: { tone: "neutral", icon: "circle" },
  starting: { tone: "neutral", icon: "clock" },
  running: { tone: "neutral", icon: "play" },
  suspended: { tone: "accent", icon: "pause" },
  stopping: { tone: "neutral", icon: "clock" },
  stopped: { tone: "neutral", icon: "stop" },
  failed: { tone: "bad", icon: "ban" },
};

interface BadgeProps extends Partial<Look> {
  title?: string;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", icon, title, children }: BadgeProps): JSX.Element {
  return (
    <span class={`badge tone-${tone}`} title={title}>
      {icon && <Icon name={icon} size={13} />}
      {children}
    </span>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }): JSX.Element {
  return <Badge {...SEVERITY_LOOKS[severity]}>{labelOf(severity)}</Badge>;
}

export function StatusBadge({ status }: { status: HealthBand }): JSX.Element {
  return <Badge {...STATUS_LOOKS[status]}>{labelOf(status)}</Badge>;
}

export function StateBadge({ state }: { state: ProcessState }): JSX.Element {
  return <Badge {...STATE_LOOKS[state]}>{labelOf(state)}</Badge>;
}
