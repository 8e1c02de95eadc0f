import type { Effects } from "../../core/engine/effects.js";
import type { RunState } from "../../core/engine/runs/run-state.js";
import type { Finding } from "../../core/events/finding.js";
import { formatTime } from "../../core/events/time.js";
import type { Place } from "../readers/format.js";
import type { ScannedRun, Usage } from "./result.js";
import { SignalLog } from "./signal-log.js";
import type { Spool, Ticket } from "./spool.js";

interface Stored {
  row: ScannedRun;
  findings: Finding[];
  places: [string, Place][];
  chunks: Ticket[];
  lastSeenAt?: number;
}

/** What a scan keeps of a run once its events have gone by. */
export class RunDigest {
  readonly signals: SignalLog;
  readonly findings: Finding[];
  readonly row: ScannedRun;
  lastSeenAt: number | undefined;
  /** By finding id. Most runs have no finding, and an empty map is as large as their row. */
  private places: Map<string, Place> | undefined;
  private lastPlace: Place;
  private usedAtStop: Usage | undefined;

  constructor(source: string, agent: string, run: Pick<RunState, "id" | "findings">, place: Place, spool: Spool) {
    this.signals = new SignalLog(spool);
    this.findings = run.findings;
    this.lastPlace = place;
    this.row = {
      source,
      line: place.line,
      path: place.path,
      agent,
      run: run.id,
      session: undefined,
      parent: undefined,
      status: "open",
      toolCalls: 0,
      failedToolCalls: 0,
      tokens: 0,
      costUsd: 0,
      verdict: "allow",
    };
  }

  static restore(ticket: Ticket, spool: Spool): RunDigest {
    const { row, findings, places, chunks, lastSeenAt }: Stored = JSON.parse(spool.get(ticket));
    const digest = new RunDigest(row.source, row.agent, { id: row.run, findings }, {}, spool);
    Object.assign(digest.row, row);
    for (const [findingId, place] of places) digest.setPlace(findingId, place);
    for (const chunk of chunks) digest.signals.chunks.push(chunk);
    digest.lastSeenAt = lastSeenAt;
    return digest;
  }

  /** For a closed run. */
  store(spool: Spool): Ticket {
    const { row, findings, places = [], signals, lastSeenAt } = this;
    const stored: Stored = { row, findings, places: [...places], chunks: signals.chunks, lastSeenAt };
    return spool.put(JSON.stringify(stored));
  }

  /** Without a place, the effects are of a tick or of the file's end. */
  add({ signals, created }: Effects, run: RunState, place: Place = this.lastPlace): void {
    for (const signal of signals) this.signals.add(signal, place);
    // A finding about a batch may be made only when the next event shows that the batch is over.
    for (const finding of created) this.setPlace(finding.id, finding.step === run.step ? place : this.lastPlace);
    this.lastPlace = place;
    if (run.verdict !== "stop" || this.usedAtStop) return;
    const { toolCalls, tokens, costUsd } = run.summary;
    this.usedAtStop = { toolCalls: toolCalls - (run.lastType === "tool_call" ? 1 : 0), tokens, costUsd };
  }

  placeOf(findingId: string): Place | undefined {
    return this.places?.get(findingId);
  }

  setPlace(findingId: string, place: Place): void {
    this.places ??= new Map();
    this.places.set(findingId, place);
  }

  close({ summary, session, parent, verdict, startedAt, lastSeenAt }: RunState): void {
    const { row } = this;
    const { status, toolCalls, failedToolCalls, tokens, costUsd } = summary;
    Object.assign(row, { session, parent, status, toolCalls, failedToolCalls, tokens, costUsd, verdict });
    if (summary.willRetry) row.willRetry = true;
    if (this.usedAtStop) this.stopAt(this.usedAtStop);
    row.startedAt = formatTime(startedAt);
    row.endedAt = status === "open" ? undefined : formatTime(lastSeenAt);
    this.lastSeenAt = lastSeenAt;
    this.signals.close();
  }

  /** The guard would have stopped the run once it had used this much. The earliest stop counts. */
  stopAt(used: Usage): void {
    const { row } = this;
    const afterStop = {
      toolCalls: row.toolCalls - used.toolCalls,
      tokens: row.tokens - used.tokens,
      costUsd: row.costUsd - used.costUsd,
    };
    row.verdict = "stop";
    if (afterStop.toolCalls >= (row.afterStop?.toolCalls ?? 0)) row.afterStop = afterStop;
  }
}
