import type { JSX } from "preact";
import type { DetectorInfo } from "../../src/client/api.js";
import type { Finding } from "../../src/events/finding.js";
import type { Json } from "../../src/events/json.js";
import { SEVERITY_LOOKS, SeverityBadge } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { labelOf } from "../ui/wording.js";
import type { Outline, Step } from "./outline.js";
import { Fields } from "./payload.js";
import { Prose } from "./prose.js";
import { oneLine } from "./shown-text.js";

const MAX_STEP_LINKS = 8;
const EVIDENCE_CHARS = 600;

interface FindingDetailsProps {
  finding: Finding;
  /** Absent until the detectors have come, and for one that the server no longer has. */
  detector?: DetectorInfo;
  outline?: Outline;
  current?: Step;
  isOpen: boolean;
  onStep(step: number): void;
}

/** What was seen, what to do about it, and why the rule held. */
export function FindingDetails({
  finding,
  detector,
  outline,
  current,
  isOpen,
  onStep,
}: FindingDetailsProps): JSX.Element {
  const cited = [...finding.steps, ...(finding.step === undefined ? [] : [finding.step])];
  const steps = [...new Set(cited.map((step) => outline?.stepAt.get(step)?.number ?? step))].sort(
    (one, other) => one - other,
  );
  const linked = steps.filter(
    (step, index) => index < MAX_STEP_LINKS - 1 || step === steps.at(-1) || step === current?.number,
  );
  const evidence = Object.entries(finding.evidence).map(
    ([name, value]) => [fieldName(name), wordValue(value)] as const,
  );
  return (
    <details class={`finding-details tone-${SEVERITY_LOOKS[finding.severity].tone}`} open={isOpen}>
      <summary>
        <strong>{labelOf(finding.type)}</strong>
        <SeverityBadge severity={finding.severity} />
        <Icon name="chevron-down" size={12} />
      </summary>
      <div class="finding-body">
        <p>
          <Prose>{finding.description}</Prose>
        </p>
        {detector && (
          <p class="muted">
            <strong>What to do.</strong> <Prose>{detector.advice}</Prose>
          </p>
        )}
        {steps.length > 1 && (
          <div class="finding-steps">
            <span class="muted">Steps</span>
            {linked.map((step, index) => [
              index > 0 && steps[steps.indexOf(step) - 1] !== linked[index - 1] && "…",
              <button
                key={step}
                type="button"
                aria-label={`Step ${step}`}
                aria-current={step === current?.number}
                onClick={() => onStep(step)}
              >
                {step}
              </button>,
            ])}
          </div>
        )}
        <details class="run-more">
          <summary>Evidence and rule</summary>
          <Fields
            fields={[
              ...evidence,
              ["Fires when", detector?.rule && <Prose>{detector.rule}</Prose>],
              ["Can be wrong", detector?.wrongWhen && <Prose>{detector.wrongWhen}</Prose>],
            ]}
          />
        </details>
      </div>
    </details>
  );
}

/** `finishReason` as "Finish reason". */
export function fieldName(name: string): string {
  return labelOf(name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
}

export function wordValue(value: Json | undefined): string {
  if (typeof value === "number") return value.toLocaleString("en-US", { maximumFractionDigits: 4 });
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.map(wordValue).join(", ") || "None";
  return oneLine(value, EVIDENCE_CHARS);
}
