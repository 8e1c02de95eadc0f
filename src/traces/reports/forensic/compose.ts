import type { RunRecord } from "../../../core/engine/timeline.js";
import { counted } from "../../../core/events/excerpt.js";
import { formatTime } from "../../../core/events/time.js";
import { claimsSection } from "./claims-section.js";
import { code, type Field, fieldsOf, type ReportDocument, type Span } from "./document.js";
import { decisionsSection, handoffsSection, retrievalsSection } from "./event-sections.js";
import { findingEntries } from "./finding-entries.js";
import { findingsSection } from "./findings-section.js";
import { promptSection } from "./prompt-section.js";
import { reportedRuns } from "./reported-run.js";
import { runsSection, summarySection } from "./summary-section.js";
import { timelineSection } from "./timeline-section.js";
import { safeName } from "./trace-text.js";
import { usageSection } from "./usage-section.js";

const TITLE = "Forensic report";

/** The report on these runs and their subagents. A section that has nothing to say is left out. */
export function composeReport(records: readonly RunRecord[], notes: readonly string[]): ReportDocument {
  const [first] = records;
  if (first === undefined) {
    const sections = [{ title: "Summary", blocks: [{ kind: "paragraph" as const, text: ["Nothing was recorded."] }] }];
    return { title: TITLE, subject: "no run", details: [], sections };
  }
  const runs = reportedRuns(records);
  const entries = findingEntries(runs);
  const agents = new Set(records.map(({ agent }) => agent));
  const sections = [
    summarySection(runs, entries, notes),
    runsSection(runs),
    findingsSection(entries),
    claimsSection(runs),
    timelineSection(runs, entries),
    decisionsSection(runs),
    promptSection(runs),
    retrievalsSection(runs),
    handoffsSection(runs),
    usageSection(runs),
  ];
  return {
    title: TITLE,
    subject: agents.size === 1 ? safeName(first.agent) : counted(agents.size, "agent"),
    details: detailsOf(records),
    sections: sections.filter(({ blocks }) => blocks.length > 0),
  };
}

/** What all the runs have in common. */
function detailsOf(records: readonly RunRecord[]): Field[] {
  const shared = (key: "run" | "session" | "parent" | "source"): Span | undefined => {
    const value = records[0]?.[key];
    return value !== undefined && records.every((each) => each[key] === value) ? code(safeName(value, 500)) : undefined;
  };
  const starts = records.flatMap(({ startedAt }) => startedAt ?? []);
  return fieldsOf({
    Run: records.length === 1 && shared("run"),
    Parent: shared("parent"),
    Session: shared("session"),
    Started:
      starts.length > 0 &&
      `${formatTime(Math.min(...starts))
        .slice(0, 19)
        .replace("T", " ")} UTC`,
    Source: shared("source"),
  });
}
