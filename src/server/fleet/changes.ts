import type { Effects, Fault } from "../../core/engine/effects.js";
import type { Incident } from "../../core/engine/incidents/incident.js";
import type { RunReading } from "../../core/engine/runs/run-state.js";
import { type Finding, SEVERITY_RANK } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import type { NoticeRecord } from "../../guard/notify/records.js";
import type { AgentRecord, Entry, Feedback, RunRow } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { writeIncidents } from "./incidents/stored-incidents.js";
import { mayBeBehind } from "./late-times.js";

export const IMPORTED = "it came from an import of past runs";

/** What one transaction has done to one agent, and has yet to write. */
export class Changes {
  readonly entries: Entry[] = [];
  readonly findings = new Set<Finding>();
  readonly incidents = new Set<Incident>();
  readonly notices: NoticeRecord[] = [];
  /** The notices that are news to listeners and the log, whether or not a destination takes them. */
  readonly announced: NoticeRecord[] = [];
  readonly faults: Fault[] = [];
  /** For the log. */
  readonly warnings = new Set<string>();
  hasDeliveries = false;
  /** The events are an import, or their sender has stated its clock. */
  areTimesTrue = false;
  /** The agent as it was written. */
  saved: AgentRecord | undefined;
  private readonly runs = new Map<string, { run: RunReading; endedAt?: number }>();
  /** How many entries have been written, and the characters that they take. */
  readonly written = { entries: 0, chars: 0 };

  constructor(
    private readonly agent: string,
    private readonly now: number,
  ) {}

  add({ created, updated, notices, withheld, incidents, faults, warning }: Effects, imported = false): void {
    this.areTimesTrue ||= imported;
    if (warning) this.warnings.add(warning);
    for (const incident of incidents) this.incidents.add(incident);
    if (created.length + updated.length + notices.length + withheld.length + faults.length === 0) return;
    for (const finding of [...created, ...updated]) this.findings.add(finding);
    this.faults.push(...faults);
    for (const { type, anomaly, reason } of withheld) {
      this.announce(type, anomaly, { suppressed: imported ? IMPORTED : reason, isWithheld: true });
    }
    for (const { type, data, muted } of notices) {
      this.announce(type, data, imported ? { suppressed: IMPORTED, isWithheld: true } : { suppressed: muted });
      // The journal follows the notices, so that it has the pauses by a rule as well as those by a person.
      if (type === "process.suspended") this.journal("pause", { reason: data.reason });
      if (type === "process.resumed") this.journal("resume", {});
    }
  }

  /** The prefix keeps commands apart from senders' own event types. */
  journal(command: string, details: object): void {
    const { agent, now } = this;
    const data = toJson(details) as JsonObject;
    this.entries.push({ agent, kind: "command", type: `telltale.${command}`, time: now, receivedAt: now, data });
  }

  announce(type: string, data: object, held: Pick<NoticeRecord, "suppressed" | "isWithheld"> = {}): void {
    const severity = "severity" in data ? (data as Finding).severity : undefined;
    const { agent, now: createdAt } = this;
    this.notices.push({ id: crypto.randomUUID(), type, agent, severity, createdAt, data: toJson(data), ...held });
  }

  /** Whoever hears of a pause must not take the agent for halted if nothing will obey it. */
  warnOfPauses(warning: string | undefined): void {
    if (warning === undefined) return;
    for (const notice of this.notices) {
      if (notice.type === "process.suspended") notice.data = { ...(notice.data as JsonObject), warning };
    }
  }

  touch(run: RunReading, endedAt?: number): void {
    this.runs.set(run.id, { run, endedAt });
  }

  get entryCount(): number {
    return this.written.entries + this.entries.length;
  }

  /** Writes the entries, runs, findings and incidents so far. */
  async write(transaction: StoreTransaction): Promise<void> {
    const entries = this.entries.splice(0);
    this.written.entries += entries.length;
    this.written.chars += await transaction.addEntries(entries);
    await transaction.saveRuns(this.runRows());
    await transaction.saveFeedback(entries.flatMap(feedbackIn));
    const isDoubted = (time: number): boolean => !this.areTimesTrue && mayBeBehind(this.now - time);
    await transaction.saveFindings([...this.findings], this.now, isDoubted);
    if (this.incidents.size > 0) await writeIncidents(transaction, this.agent, [...this.incidents], this.now);
    this.incidents.clear();
    this.runs.clear();
    this.findings.clear();
  }

  private runRows(): RunRow[] {
    return [...this.runs.values()].map(({ run, endedAt }) => ({
      agent: this.agent,
      run: run.id,
      session: run.session,
      parent: run.parent,
      verdict: run.verdict,
      given: run.given,
      root: run.root,
      ancestors: run.ancestors,
      latestAt: run.latestAt,
      latestSenderTime: run.latestSenderTime,
      replayed: run.replayed,
      steps: run.step,
      startedAt: run.startedAt ?? this.now,
      endedAt,
      receivedAt: this.now,
      imported: run.isPast,
      worst: run.findings
        .map(({ severity }) => severity)
        .sort((one, other) => SEVERITY_RANK[other] - SEVERITY_RANK[one])[0],
      coverage: run.coverage,
      claims: run.claims,
      tools: run.tools,
      ...run.summary,
    }));
  }
}

function feedbackIn({ agent, type, run, data, receivedAt, time = receivedAt }: Entry): Feedback[] {
  return type === "feedback" && run !== undefined ? [{ agent, run, score: Number(data.score), time, receivedAt }] : [];
}
