import { retrievalScore } from "../../../core/facts/text/text-facts.js";
import { durationOf, formatCount, formatElapsed, unlessZero } from "../quantities.js";
import { type Block, badge, type Column, code, type Inline, joined, muted, type Section, tableOf } from "./document.js";
import { guardrailBadge } from "./event-wording.js";
import { guardBadge, INTERVENTIONS } from "./interventions.js";
import type { ReportedRun } from "./reported-run.js";
import { requestOf } from "./summary-section.js";
import { safeName, sentence } from "./trace-text.js";

interface Line {
  step: number;
  cells: Inline[];
}

export function decisionsSection(runs: readonly ReportedRun[]): Section {
  const decisions = stepTable(
    runs,
    [{ title: "Kind" }, { title: "Action", layout: "wrap" }, { title: "Why", layout: "wide" }],
    (run) => {
      const { text } = run;
      return [
        ...run.eventsOf("decision").map(({ step, event }) => ({
          step,
          cells: [
            ["Decision"],
            text.prose(event.action),
            joined([text.prose(event.reasoning, 400), text.data(event.input)]),
          ],
        })),
        ...run.eventsOf("guardrail").map(({ step, event }) => {
          const intent = event.intent !== undefined && [muted("Intent: "), ...text.prose(event.intent)];
          const why = joined([text.prose(event.reason, 400), intent], " · ");
          return { step, cells: [["Guardrail ", guardrailBadge(event)], text.prose(event.action), why] };
        }),
        ...run
          .eventsOf("approval_request")
          .map(({ step, event }) => ({ step, cells: [["Approval asked"], text.prose(event.action), []] })),
      ];
    },
  );
  const verdicts = stepTable(runs, [{ title: "Verdict" }, { title: "Message for the model", layout: "wide" }], (run) =>
    INTERVENTIONS.flatMap((action) => {
      const first = run.record.timeline.find(({ verdict }) => verdict.action === action);
      if (first === undefined) return [];
      const message = run.text.isCaptured ? sentence(first.verdict.message ?? "") : [];
      return [{ step: first.step, cells: [[guardBadge(action, run.wouldHave)], message] }];
    }),
  );
  const caption: Block[] =
    verdicts.length > 0 ? [{ kind: "heading", text: ["The guard's first verdict of each kind"] }] : [];
  return { title: "Decisions and Guardrails", blocks: [...decisions, ...caption, ...verdicts] };
}

export function retrievalsSection(runs: readonly ReportedRun[]): Section {
  const columns: Column[] = [
    { title: "Source", layout: "wrap" },
    { title: "Score", layout: "number" },
    { title: "Content", layout: "wide" },
  ];
  const blocks = stepTable(runs, columns, (run) =>
    run.eventsOf("retrieval").map(({ step, event }) => {
      const score = retrievalScore(event);
      const finding = run.record.findings.find(
        ({ type, steps }) => type === "retrieval_mismatch" && steps.includes(step),
      );
      const shown =
        score === undefined ? muted("none") : finding ? badge(String(score), finding.severity) : String(score);
      return { step, cells: [run.text.prose(event.source), [shown], run.text.data(event.content)] };
    }),
  );
  return { title: "Retrievals", blocks };
}

export function handoffsSection(runs: readonly ReportedRun[]): Section {
  const columns: Column[] = [
    { title: "Handed to", layout: "wrap" },
    { title: "Context", layout: "wide" },
  ];
  const handoffs = stepTable(runs, columns, (run) =>
    run
      .eventsOf("handoff")
      .map(({ step, event }) => ({ step, cells: [[code(safeName(event.to))], run.text.data(event.context)] })),
  );
  const subagents = tableOf(
    [
      { title: "Subagent" },
      { title: "Started by" },
      { title: "Task", layout: "wide" },
      { title: "Status" },
      ...["Calls", "Tokens", "Duration", "Findings"].map((title): Column => ({ title, layout: "number" })),
    ],
    runs.flatMap((run) => {
      const { record, parent } = run;
      if (parent === undefined) return [];
      const agent = record.agent !== parent.record.agent && code(safeName(record.agent));
      const figures = [
        formatCount(record.toolCalls),
        unlessZero(record.tokens),
        unlessZero(durationOf(record), formatElapsed),
        formatCount(record.findings.length),
      ];
      return [
        [run.link, parent.link, joined([agent, requestOf(run, 200)]), [run.status], ...figures.map((each) => [each])],
      ];
    }),
  );
  return { title: "Handoffs and Subagents", blocks: [...handoffs, ...subagents] };
}

/** A table of steps across the runs, with a note if steps may be missing. */
function stepTable(runs: readonly ReportedRun[], columns: Column[], linesOf: (run: ReportedRun) => Line[]): Block[] {
  const rows = runs.flatMap((run) =>
    linesOf(run)
      .sort((one, other) => one.step - other.step)
      .map(({ step, cells }) => [run.link, [run.stepLink(step)], ...cells]),
  );
  const table = tableOf([{ title: "Run" }, { title: "Step" }, ...columns], rows);
  const isPartial = rows.length > 0 && runs.some(({ record }) => record.omittedEvents > 0);
  return isPartial
    ? [...table, { kind: "note", text: ["Steps that the timeline leaves out may be missing here."] }]
    : table;
}
