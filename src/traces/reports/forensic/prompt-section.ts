import type { EventOf } from "../../../core/events/event.js";
import { counted, cut, stripTerminalCodes } from "../../../core/events/excerpt.js";
import { maskSecrets } from "../../../core/events/secrets/secrets.js";
import { promptFacts } from "../../../core/facts/text/text-facts.js";
import { formatCount } from "../quantities.js";
import { type Block, type DiffLine, type Inline, muted, type Section } from "./document.js";
import { diffPrompts, signed } from "./prompt-diff.js";
import type { ReportedRun } from "./reported-run.js";

interface Prompt {
  run: ReportedRun;
  step: number;
  event: EventOf<"prompt">;
}

const MAX_CHANGES = 20;
const MAX_LINES = 200;
const MAX_LINE_CHARS = 2000;
const MAX_PROMPT_CHARS = 1_000_000;

/** Shows each change of the system prompt. A difference only in the current time is not a change. */
export function promptSection(runs: readonly ReportedRun[]): Section {
  const inForce = new Map<string, Prompt>();
  const changes: (() => Block)[] = [];
  for (const run of runs) {
    const { agent, session, source, parent } = run.record;
    // A subagent has a prompt of its own.
    const conversation = parent === undefined ? JSON.stringify([agent, session ?? source]) : run.anchor;
    for (const { step, event } of run.eventsOf("prompt")) {
      const prompt = { run, step, event };
      const before = inForce.get(conversation);
      inForce.set(conversation, prompt);
      const known = before ? undefined : linesInEvidence(prompt);
      if (known) changes.push(() => card(prompt, ["an earlier run"], known));
      if (before === undefined || promptFacts(before.event).key === promptFacts(event).key) continue;
      changes.push(() => card(prompt, [before.run.place(before.step)], diffPrompts(textOf(before), textOf(prompt))));
    }
  }
  const blocks = changes.slice(0, MAX_CHANGES).map((draw) => draw());
  const rest = counted(changes.length - MAX_CHANGES, "later change is", "later changes are");
  if (changes.length > MAX_CHANGES) blocks.push({ kind: "note", text: [`${rest} left out.`] });
  return { title: "Prompt Changes", blocks };
}

function textOf({ event }: Prompt): string {
  return maskSecrets(stripTerminalCodes(event.text.slice(0, MAX_PROMPT_CHARS)));
}

/** The previous prompt may belong to a run outside the report. A finding about the change still has the lines. */
function linesInEvidence({ run, step }: Prompt): DiffLine[] | undefined {
  const finding = run.record.findings.find(({ type, steps }) => type === "prompt_drift_caused" && steps[0] === step);
  const lines = (value: unknown): string[] => (Array.isArray(value) ? value.map(String) : []);
  return finding && [...signed("-", lines(finding.evidence.removed)), ...signed("+", lines(finding.evidence.added))];
}

function card({ run, step }: Prompt, since: Inline, lines: DiffLine[]): Block {
  const count = (sign: string): number => lines.filter((line) => line.sign === sign).length;
  const size = muted(`(${counted(count("+"), "line")} added, ${formatCount(count("-"))} removed)`);
  const title = ["At ", run.place(step), ", compared with ", ...since, " ", size];
  const note = (text: string): Block => ({ kind: "card", title, blocks: [{ kind: "note", text: [text] }] });
  if (!run.text.isCaptured) return note("The lines are not captured.");
  if (count("+") + count("-") === 0) return note("The change is in text that is masked, cut or only moved.");
  const shown = lines.slice(0, MAX_LINES).map(({ sign, text }) => ({ sign, text: cut(text, MAX_LINE_CHARS) }));
  if (lines.length > MAX_LINES) shown.push({ sign: "@", text: counted(lines.length - MAX_LINES, "more line") });
  return { kind: "card", title, blocks: [{ kind: "diff", lines: shown }] };
}
