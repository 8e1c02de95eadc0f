import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Finding } from "../../src/core/events/finding.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { formatElapsed } from "../../src/traces/reports/quantities.js";
import { Badge, SEVERITY_LOOKS, SeverityBadge } from "../ui/badge.js";
import { Icon, type IconName } from "../ui/icon.js";
import { Text } from "../ui/text.js";
import { counted, labelOf } from "../ui/wording.js";
import { entriesIn, type Passage, type Step } from "./outline.js";
import type { Row } from "./rows.js";
import { OutcomeBadge, VerdictBadge } from "./run-badges.js";
import type { LoadedRun } from "./run-loader.js";
import type { RunTree } from "./run-tree.js";
import { oneLine } from "./shown-text.js";
import { ACTOR_ICONS, callsIn, elapsedIn, wordRepeat, wordStep } from "./step-wording.js";

/** What a row of the timeline shows. Scrolling, or moving the cursor, does not draw a step again. */
export function RowContent({ row, tree, chosen }: { row: Row; tree: RunTree; chosen?: Finding }): JSX.Element {
  const loaded = tree.get(row.run);
  return useMemo(() => lineOf(row, loaded, chosen), [row.kind === "step" ? row.step : row, loaded, chosen]);
}

function lineOf(row: Row, { error }: LoadedRun, chosen: Finding | undefined): JSX.Element {
  switch (row.kind) {
    case "step":
      return <StepLine step={row.step} chosen={chosen} />;
    case "fold":
      return <FoldLine passage={row.passage} isOpen={row.isOpen} />;
    case "hidden":
      return <HiddenLine rounds={row.rounds} />;
    case "subagent":
      return <SubagentLine child={row.child} isOpen={row.isOpen} />;
    case "pending":
      return <Line icon={error ? "warning" : "clock"} text={error ? oneLine(error.message) : "Loading its steps…"} />;
  }
}

/** The finding that colours a row: the chosen one if it is about the row, else the worst. */
export function findingOn(row: Row, chosen: Finding | undefined): Finding | undefined {
  const steps = row.kind === "step" ? [row.step] : row.kind === "hidden" ? (row.rounds[0] ?? []) : [];
  const findings = steps.flatMap((step) => step.findings);
  return findings.find(({ id }) => id === chosen?.id) ?? findings[0];
}

interface LineProps {
  lead?: ComponentChildren;
  icon: IconName;
  title?: string;
  text?: ComponentChildren;
  time?: string;
  /** Badges. */
  children?: ComponentChildren;
}

function Line({ lead, icon, title, text, time, children }: LineProps): JSX.Element {
  return (
    <>
      <span class="step-number numeric">{lead}</span>
      <span class="step-line">
        <span class={`step-icon step-icon-${icon}`}>
          <Icon name={icon} size={14} />
        </span>
        {title !== undefined && (
          <span class="step-title">
            <Text truncate>{title}</Text>
          </span>
        )}
        <span class="step-text">{text}</span>
        <span class="step-badges">{children}</span>
      </span>
      <span class="step-time numeric">{time}</span>
    </>
  );
}

function StepLine({ step, chosen }: { step: Step; chosen?: Finding }): JSX.Element {
  const { actor, title, text, note, tag } = wordStep(step);
  const elapsed = elapsedIn(step);
  const said = oneLine(text);
  const output = oneLine(step.answer?.event.output);
  const made = step.findings.filter((finding) => entriesIn(step).some((entry) => entry.step === finding.step));
  const named = made.find(({ id }) => id === chosen?.id) ?? made[0];
  const [worst] = step.findings;
  const words = (
    <>
      {said === "" ? <span class="faint">{oneLine(note)}</span> : <bdi class={`step-${actor}-text`}>{said}</bdi>}
      {output !== "" && (
        <span class="step-output">
          <Icon name="arrow-right" size={11} />
          <bdi>{output}</bdi>
        </span>
      )}
    </>
  );
  return (
    <Line
      lead={step.number}
      icon={ACTOR_ICONS[actor]}
      title={title}
      text={words}
      time={elapsed ? formatElapsed(elapsed) : ""}
    >
      {step.main.late && step.main.event.type !== "feedback" && (
        <Badge title="It came after the run's end, so no rule saw it">Late</Badge>
      )}
      {tag && <span class={`step-tag tone-${tag.tone}`}>{tag.text}</span>}
      {step.verdict && <VerdictBadge {...step.verdict} />}
      {named && (
        <Badge {...SEVERITY_LOOKS[named.severity]}>
          {labelOf(named.type)}
          {made.length > 1 && ` +${made.length - 1}`}
        </Badge>
      )}
      {!named && worst && (
        <span class={`step-tag tone-${SEVERITY_LOOKS[worst.severity].tone}`} title={`Part of: ${labelOf(worst.type)}`}>
          <Icon name={SEVERITY_LOOKS[worst.severity].icon} size={13} />
          <span class="visually-hidden">Part of: {labelOf(worst.type)}</span>
        </span>
      )}
    </Line>
  );
}

function FoldLine({ passage, isOpen }: { passage: Passage; isOpen?: boolean }): JSX.Element {
  const tools = callsIn(passage.rounds[0] ?? []).map((step) => wordStep(step).title);
  const failed = passage.rounds.flat().filter((step) => step.failed).length;
  return (
    <Line lead={<Chevron isOpen={isOpen} />} icon="repeat" title={wordRepeat(passage)} text={oneLine(tools.join(", "))}>
      {failed > 0 && <span class="step-tag tone-bad">{counted(failed, "failure")}</span>}
    </Line>
  );
}

function HiddenLine({ rounds }: { rounds: Step[][] }): JSX.Element {
  const range = `steps ${rounds[0]?.[0]?.number} to ${rounds.at(-1)?.at(-1)?.number}`;
  return <Line icon="plus" title={`Show ${counted(rounds.length, "more repeat")}`} text={range} />;
}

function SubagentLine({ child, isOpen }: { child: RunInfo; isOpen: boolean }): JSX.Element {
  const text = `${counted(child.toolCalls, "call")} · ${oneLine(child.run)}`;
  const elapsed = Date.parse(child.endedAt ?? "") - Date.parse(child.startedAt);
  return (
    <Line
      lead={<Chevron isOpen={isOpen} />}
      icon="branch"
      title="Subagent"
      text={text}
      time={elapsed > 0 ? formatElapsed(elapsed) : ""}
    >
      {child.status !== "ok" && <OutcomeBadge run={child} />}
      {child.worst && <SeverityBadge severity={child.worst} />}
    </Line>
  );
}

function Chevron({ isOpen }: { isOpen?: boolean }): JSX.Element | null {
  return isOpen === undefined ? null : <Icon name={isOpen ? "chevron-down" : "chevron-right"} size={12} />;
}
