import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TimelineEntry } from "../../src/core/engine/timeline.js";
import { formatCost } from "../../src/core/events/cost.js";
import { formatTime } from "../../src/core/events/time.js";
import { guardAction } from "../../src/traces/reports/forensic/interventions.js";
import { formatElapsed } from "../../src/traces/reports/quantities.js";
import { CodeBlock } from "../ui/code-block.js";
import { Callout } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { formatExact } from "../ui/time.js";
import { entriesIn, type Step, type StepVerdict } from "./outline.js";
import { Fields, Part, Payload } from "./payload.js";
import { VERDICT_TONES } from "./run-badges.js";
import { fieldName, visible, wordValue } from "./shown-text.js";
import { elapsedIn, ownFields } from "./step-wording.js";

/** The fields that get a block of their own, in this order. */
const BLOCKS: Record<string, { label: string; isProse?: boolean }> = {
  args: { label: "Arguments" },
  output: { label: "Result" },
  input: { label: "Input", isProse: true },
  reasoning: { label: "Reasoning", isProse: true },
  text: { label: "Text", isProse: true },
  reply: { label: "Reply", isProse: true },
  error: { label: "Error" },
  message: { label: "Message" },
  content: { label: "Content" },
  context: { label: "Context" },
  trigger: { label: "Trigger" },
};
/** The heading and the pairing of a call with its result already tell these, and the last is an import's fingerprint. */
const UNLISTED = new Set(["tool", "call", "batch", "ok", "importCheck"]);

interface StepDetailsProps {
  step: Step;
  isRunning: boolean;
}

export function StepDetails({ step, isRunning }: StepDetailsProps): JSX.Element {
  const [showsEvents, setShowsEvents] = useState(false);
  const { lead, main, answer, verdict } = step;
  const fields = { ...(lead && usageIn(lead)), ...ownFields(main), ...(answer && ownFields(answer)) };
  const rest = Object.entries(fields).filter(([name]) => !Object.hasOwn(BLOCKS, name) && !UNLISTED.has(name));
  const elapsed = elapsedIn(step);
  const isUnanswered = main.event.type === "tool_call" && answer === undefined;
  return (
    <>
      {verdict && <VerdictNote step={step} verdict={verdict} />}
      {Object.entries(BLOCKS).map(([name, block]) => (
        <Payload key={name} {...block} value={fields[name]} />
      ))}
      {isUnanswered && <Part label="Result" note={isRunning ? "None yet" : "None was recorded"} />}
      <Fields
        fields={[
          ["Time", main.event.time && formatExact(main.event.time)],
          ["Took", elapsed && formatElapsed(elapsed)],
          ...rest
            .filter(([name]) => name !== "costIsEstimate")
            .map(([name, value]): [string, string] =>
              name === "costUsd" && typeof value === "number"
                ? ["Cost", formatCost({ costUsd: value, costIsEstimate: fields.costIsEstimate === true })]
                : [fieldName(name), wordValue(value)],
            ),
        ]}
      />
      <details class="run-more" onToggle={({ currentTarget }) => setShowsEvents(currentTarget.open)}>
        <summary>Stored events</summary>
        {showsEvents && <CodeBlock>{visible(entriesIn(step).map(asJson).join("\n"))}</CodeBlock>}
      </details>
    </>
  );
}

function VerdictNote({ step, verdict }: { step: Step; verdict: StepVerdict }): JSX.Element {
  const { action, message, wouldHave } = verdict;
  const wasIgnored = !wouldHave && action === "block" && step.answer?.result?.blocked === false;
  return (
    <Callout icon="shield" tone={VERDICT_TONES[action]}>
      <p>
        <strong>
          {wouldHave ? `The guard would have ${guardAction(action)}.` : `The guard's verdict: ${action}.`}
        </strong>
        {wasIgnored && " The agent made the call all the same."}
      </p>
      {message && (
        // Beside a finding, it would say the same again.
        <details class="run-more" open={step.findings.length === 0}>
          <summary>{wouldHave ? "What it would have told the model" : "Its message to the model"}</summary>
          {message.split("\n").map((line) => (
            <p key={line}>
              <Sentence>{line}</Sentence>
            </p>
          ))}
        </details>
      )}
    </Callout>
  );
}

/** Of the wordless model response that asked for a call. */
function usageIn(lead: TimelineEntry): Record<string, unknown> {
  const { text, reasoning, ...usage } = ownFields(lead);
  return usage;
}

function asJson({ event }: TimelineEntry): string {
  return JSON.stringify({ ...event, time: formatTime(event.time) }, null, 2);
}
