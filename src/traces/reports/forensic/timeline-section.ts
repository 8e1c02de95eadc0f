import { type TimelineEntry, thinOut } from "../../../core/engine/timeline.js";
import { counted } from "../../../core/events/excerpt.js";
import { formatElapsed } from "../quantities.js";
import { type Block, badge, code, type Inline, joined, muted, type Section, type TimelineRow } from "./document.js";
import { describeEvent, type Wording } from "./event-wording.js";
import type { FindingEntry } from "./finding-entries.js";
import { guardBadge, INTERVENTIONS } from "./interventions.js";
import { foldRepeats, type Stretch } from "./repeats.js";
import type { ReportedRun } from "./reported-run.js";
import { entriesOf, type Turn, turnsOf } from "./timeline-turns.js";
import { safeName } from "./trace-text.js";

const MAX_RUNS = 100;
/** Shared among the runs, so that the report of a long conversation still opens quickly. */
const MAX_EVENTS = 8000;

export function timelineSection(runs: readonly ReportedRun[], entries: readonly FindingEntry[]): Section {
  const withFindings = new Set(entries.map(({ run }) => run));
  const chosen = new Set([...new Set([...withFindings, ...runs])].slice(0, MAX_RUNS));
  const maxEvents = fairShare([...chosen].map(({ record }) => record.timeline.length));
  const blocks = runs
    .filter((run) => chosen.has(run))
    .flatMap((run): Block[] => {
      const ofRun = entries.filter((entry) => entry.run === run);
      const rows = new Rows(run, ofRun).of(thinOut(run.record.timeline, maxEvents, run.record.findings));
      const body: Block =
        rows.length > 0
          ? { kind: "timeline", rows }
          : { kind: "note", text: ["The events of this run were not kept."] };
      return run.name ? [headingOf(run), body] : [body];
    });
  const rest = counted(runs.length - chosen.size, "further run");
  if (runs.length > chosen.size) blocks.push({ kind: "note", text: [`The timelines of ${rest} are left out.`] });
  return { title: "Timeline", blocks };
}

/** The most events that any one run may show, once the short runs have shown all of theirs. */
function fairShare(lengths: number[]): number {
  let left = MAX_EVENTS;
  for (const [index, length] of lengths.sort((one, other) => one - other).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return MAX_EVENTS;
}

function headingOf({ name, anchor, record, parent }: ReportedRun): Block {
  const role = parent && muted(`subagent of ${parent.name?.toLowerCase()}`);
  return { kind: "heading", anchor, text: joined([name, code(safeName(record.run)), role]) };
}

/** Turns one run's timeline into rows, from first to last. */
class Rows {
  private readonly firstSteps = new Map<number, number>();
  private isStopped = false;

  constructor(
    private readonly run: ReportedRun,
    private readonly findings: readonly FindingEntry[],
  ) {}

  of(entries: readonly TimelineEntry[]): TimelineRow[] {
    return foldRepeats(turnsOf(entries)).flatMap((stretch) => [
      ...stretch.shown.flatMap((turn) => this.rowsOf(turn)),
      ...(stretch.folded.length > 0 ? [this.foldOf(stretch)] : []),
    ]);
  }

  private rowsOf({ gap, lead, main, answer }: Turn): TimelineRow[] {
    const rows: TimelineRow[] = [];
    if (gap) {
      const text = [muted("Steps that are left out here were still judged.")];
      rows.push({ ...this.row([], summarised("Left out", text)), steps: range(gap.from, gap.to) });
    }
    if (lead) {
      const row = this.row([lead], describeEvent(this.run, lead));
      const hasWords = [lead.event.text, lead.event.reasoning].some((text) => typeof text === "string" && text.trim());
      if (hasWords || row.marks.length + row.verdicts.length > 0) rows.push(row);
    }
    const wording = describeEvent(this.run, main, answer);
    const first =
      answer?.result && !answer.result.blocked ? this.firstStepOf(answer.result.outcome, main.step) : main.step;
    if (first !== main.step)
      wording.text.push(" ", badge(`repeats step ${first}`, "neutral", this.run.stepAnchor(first)));
    return [...rows, this.row(answer ? [main, answer] : [main], wording)];
  }

  private firstStepOf(outcome: number, step: number): number {
    if (!this.firstSteps.has(outcome)) this.firstSteps.set(outcome, step);
    return this.firstSteps.get(outcome) ?? step;
  }

  private foldOf({ shown, folded }: Stretch<Turn>): TimelineRow {
    const noun = shown.every(({ main }) => main.event.type === "tool_call") ? "call" : "event";
    const what = shown.length === 1 ? `The ${noun} above` : `The ${counted(shown.length, noun)} above`;
    const isCompared = this.run.record.rules.settings.facts.compareResults;
    const hasResults = isCompared && shown.some(({ answer }) => answer?.result?.blocked === false);
    const results = hasResults ? `, with the same ${shown.length === 1 ? "result" : "results"}` : "";
    const wording = summarised("Repeated", [
      `${what}, ${counted(folded.length / shown.length, "more time")}${results}.`,
    ]);
    const said = folded.flatMap(({ lead }) => (lead?.event.text ? [`Step ${lead.step}: ${lead.event.text}`] : []));
    wording.payloads = this.run.text.payloads({ "What the model said in between": said.join("\n\n") });
    const entries = folded.flatMap(entriesOf).sort((one, other) => one.step - other.step);
    return { ...this.row(entries, wording), steps: range(entries[0]?.step ?? 0, entries.at(-1)?.step ?? 0) };
  }

  private row(entries: readonly TimelineEntry[], wording: Wording): TimelineRow {
    const { run } = this;
    const steps = new Set(entries.map(({ step }) => step));
    const cited = this.findings.flatMap(({ anchor, findings }) =>
      findings
        .filter((finding) => finding.steps.some((step) => steps.has(step)) || steps.has(finding.step ?? 0))
        .map(({ type, severity }) => ({ type, severity, anchor })),
    );
    const marks = cited.filter(({ type }, index) => cited.findIndex((each) => each.type === type) === index);
    const [first = 0, second] = steps;
    const elapsed = (entries[0]?.event.time ?? Number.NaN) - (run.record.startedAt ?? Number.NaN);
    return {
      ...wording,
      anchors: [...steps].map((step) => run.stepAnchor(step)),
      steps: second === first + 1 ? range(first, second) : [...steps].slice(0, 2).join(", "),
      time: elapsed >= 0 ? `+${formatElapsed(elapsed)}` : "",
      marks: joined(marks.map(({ type, severity, anchor }) => badge(type, severity, anchor))),
      verdicts: this.verdictsOn(entries, wording.actor === "fold"),
      failed: entries.some(({ result }) => result?.failed || result?.check?.passed === false),
      tone: cited[0]?.severity,
    };
  }

  private verdictsOn(entries: readonly TimelineEntry[], namesSteps: boolean): Inline {
    const { run } = this;
    // A stop is final, and every later step only repeats it.
    if (this.isStopped) return [];
    this.isStopped = entries.some(({ verdict }) => verdict.action === "stop");
    const parts = INTERVENTIONS.map((action) => {
      const given = entries.filter(({ verdict }) => verdict.action === action).map(({ step }) => step);
      const steps = action === "stop" ? given.slice(0, 1) : given;
      const where = namesSteps && [steps.length === 1 ? "at step " : "at steps ", ...run.stepLinks(steps, 5)];
      return steps.length > 0 && joined([guardBadge(action, run.wouldHave), where]);
    });
    return joined(parts, namesSteps ? ", " : " ");
  }
}

function summarised(label: string, text: Inline): Wording {
  return { actor: "fold", label, text, outcome: [], payloads: [] };
}

function range(from: number, to: number): string {
  return from === to ? String(from) : `${from}–${to}`;
}
