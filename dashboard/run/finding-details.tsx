import type { JSX } from "preact";
import type { Finding } from "../../src/core/events/finding.js";
import { describeWaste } from "../../src/core/events/waste.js";
import type { DetectorInfo } from "../../src/guard/client/api.js";
import { SEVERITY_LOOKS, SeverityBadge } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { Sentence } from "../ui/text.js";
import { labelOf } from "../ui/wording.js";
import type { Outline, Step } from "./outline.js";
import { Fields } from "./payload.js";
import { fieldName, wordValue } from "./shown-text.js";

const MAX_STEP_LINKS = 8;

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
  const wasted = describeWaste(finding.waste);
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
          <Sentence>{finding.description}</Sentence>
        </p>
        {wasted && (
          <p class="muted">
            <strong>Wasted.</strong> {wasted}.
          </p>
        )}
        {detector && (
          <p class="muted">
            <strong>What to do.</strong> <Sentence>{detector.advice}</Sentence>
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
              ["Fires when", detector?.rule && <Sentence>{detector.rule}</Sentence>],
              ["Can be wrong", detector?.wrongWhen && <Sentence>{detector.wrongWhen}</Sentence>],
            ]}
          />
        </details>
      </div>
    </details>
  );
}
