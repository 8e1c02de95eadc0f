import type { Effects, Fault } from "../../core/engine/effects.js";
import type { RunState } from "../../core/engine/runs/run-state.js";
import { type Finding, isAlarm, SEVERITY_RANK } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import type { NoticeRecord } from "../../guard/notify/records.js";
import type { AgentRecord, Entry, RunRow } from "../store/records.js";

export const IMPORTED = "it came from an import of past runs";
export const IN_COOLDOWN = "the same anomaly was reported within health.cooldown";

/** What one transaction has done to one agent, and has yet to write. */
export class Changes {
  readonly entries: Entry[] = [];
  readonly findings = new Set<Finding>();
  readonly notices: NoticeRecord[] = [];
  /** The notices that are news to listeners and the log, whether or not a destination takes them. */
  readonly announced: NoticeRecord[] = [];
  readonly faults: Fault[] = [];
  hasDeliveries = false;
  /** The agent as it was written. */
  saved: AgentRecord | undefined;
  private readonly runs = new Map<RunState, { endedAt?: number; imported: boolean }>();

  constructor(
    private readonly agent: string,
    private readonly now: number,
  ) {}

  add({ created, updated, notices, faults }: Effects, imported = false): void {
    if (created.length + updated.length + notices.length + faults.length === 0) return;
    for (const finding of [...created, ...updated]) this.findings.add(finding);
    this.faults.push(...faults);
    const reported = new Set(notices.flatMap(({ type, data }) => (type === "health.anomaly" ? [data.id] : [])));
    for (const finding of created) {
      if (isAlarm(finding) && !reported.has(finding.id))
        this.announce("health.anomaly", finding, imported ? IMPORTED : IN_COOLDOWN);
    }
    for (const { type, data } of notices) {
      this.announce(type, data, imported ? IMPORTED : undefined);
      // By their notices, so that a pause by a rule is in the journal like one by a person.
      if (type === "process.suspended") this.journal("pause", { reason: data.reason });
      if (type === "process.resumed") this.journal("resume", {});
    }
  }

  /** The prefix keeps commands apart from senders' own event types. */
  journal(command: string, data: JsonObject): void {
    const { agent, now } = this;
    this.entries.push({ agent, kind: "command", type: `telltale.${command}`, time: now, receivedAt: now, data });
  }

  announce(type: string, data: object, suppressed?: string): void {
    const severity = "severity" in data ? (data as Finding).severity : undefined;
    const { agent, now: createdAt } = this;
    this.notices.push({ id: crypto.randomUUID(), type, agent, severity, createdAt, data: toJson(data), suppressed });
  }

  touch(run: RunState, imported: boolean, endedAt?: number): void {
    this.runs.set(run, { imported, endedAt });
  }

  runRows(): RunRow[] {
    return [...this.runs].map(([run, { imported, endedAt }]) => ({
      agent: this.agent,
      run: run.id,
      session: run.session,
      parent: run.parent,
      verdict: run.verdict,
      steps: run.step,
      startedAt: run.startedAt ?? this.now,
      endedAt,
      receivedAt: this.now,
      imported,
      worst: run.findings
        .map(({ severity }) => severity)
        .sort((one, other) => SEVERITY_RANK[other] - SEVERITY_RANK[one])[0],
      coverage: run.coverage,
      // Last, since V8 is slow to add fields to a copy.
      ...run.summary,
    }));
  }
}
