import { counted } from "../../../core/events/excerpt.js";
import type { Finding } from "../../../core/events/finding.js";
import type { Json } from "../../../core/events/json.js";
import { snakeCase } from "../../../core/events/spelling.js";
import { describeWaste } from "../../../core/events/waste.js";
import {
  type Block,
  badge,
  code,
  type Field,
  fieldsOf,
  type Inline,
  joined,
  link,
  muted,
  type Section,
  tableOf,
} from "./document.js";
import { describeFinding, detectorOf, type FindingEntry, typesOf } from "./finding-entries.js";
import type { ReportedRun } from "./reported-run.js";
import { safeName, sentence } from "./trace-text.js";

const MAX_CARDS = 100;

export function findingsSection(entries: readonly FindingEntry[]): Section {
  const title = "Failure Classification";
  if (entries.length === 0) {
    const text = ["No findings. The detectors judge behaviour, not whether an answer is right."];
    return { title, blocks: [{ kind: "note", text }] };
  }
  const table = tableOf(
    [
      { title: "No." },
      { title: "Severity" },
      { title: "Type", layout: "words" },
      { title: "Run" },
      { title: "Step", layout: "number" },
      { title: "What happened", layout: "wide" },
    ],
    entries.map(({ run, number, anchor, main, findings }) => [
      [link(String(number), anchor)],
      [badge(main.severity, main.severity)],
      joined(typesOf(findings).map(code)),
      run.link,
      main.step === undefined ? [] : [run.stepLink(main.step)],
      describeFinding(run, main),
    ]),
  );
  const shared: Block = { kind: "note", text: ["Findings about the same steps share an entry."] };
  const hasShared = entries.some(({ findings }) => findings.length > 1);
  const blocks = [...table, ...(hasShared ? [shared] : []), ...entries.slice(0, MAX_CARDS).map(card)];
  const rest = counted(entries.length - MAX_CARDS, "further entry", "further entries");
  if (entries.length > MAX_CARDS) blocks.push({ kind: "note", text: [`The evidence of ${rest} is left out.`] });
  return { title, blocks };
}

function card({ run, number, anchor, main, findings }: FindingEntry): Block {
  const heading = `${number}. ${detectorOf(run, main)?.summary ?? main.type}`;
  const blocks = typesOf(findings).flatMap((type): Block[] => {
    const ofType = findings.filter((finding) => finding.type === type);
    const advice = run.record.rules.detectors.get(type)?.detector.advice;
    const details = ofType.flatMap((finding) => findingBlocks(run, finding, finding === main));
    return advice ? [...details, { kind: "advice", text: sentence(advice) }] : details;
  });
  const title = [heading, " ", badge(main.severity, main.severity)];
  return { kind: "card", title, tone: main.severity, anchor, blocks };
}

function findingBlocks(run: ReportedRun, finding: Finding, isMain: boolean): Block[] {
  const { type, severity, step, steps } = finding;
  const involved = steps.some((each) => each !== step) && [
    `involves ${steps.length === 1 ? "step" : "steps"} `,
    ...run.stepLinks(steps, 12),
  ];
  const fields = fieldsOf({
    Finding: joined([code(type), !isMain && badge(severity, severity)]),
    "Found at": joined([step !== undefined && run.place(step), involved], "; "),
    Wasted: joined([describeWaste(finding.waste)]),
  });
  return [
    { kind: "paragraph", text: joined([!isMain && muted("Also:"), describeFinding(run, finding)]) },
    { kind: "fields", fields: [...fields, ...evidenceOf(run, finding)] },
  ];
}

function evidenceOf({ text }: ReportedRun, { evidence }: Finding): Field[] {
  const show = (value: Json): Inline => {
    if (typeof value === "number") return [String(Math.round(value * 1e4) / 1e4)];
    if (typeof value === "boolean") return [value ? "yes" : "no"];
    if (Array.isArray(value)) return value.length === 0 ? [muted("none")] : joined(value.map(show), ", ");
    return text.data(value, 300);
  };
  return Object.entries(evidence).map(([name, value]) => {
    const words = snakeCase(safeName(name)).replaceAll("_", " ");
    return { label: words.charAt(0).toUpperCase() + words.slice(1), value: show(value) };
  });
}
