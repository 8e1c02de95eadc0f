import { addCost, costOf } from "../../core/events/cost.js";
import type { Finding } from "../../core/events/finding.js";
import type { Place } from "../readers/format.js";
import type { ScannedRun, Usage } from "./result.js";

/** What a scan keeps of a run once its events have gone by. It is plain data, so that it can cross threads. */
export interface RunDigest {
  /** Tells the run from the others that began in its file. Run ids cannot, since a file may use one again. */
  number: number;
  row: ScannedRun;
  findings: Finding[];
  /** Where each finding was made, by its id. */
  places: Record<string, Place>;
  lastSeenAt?: number;
}

export function createDigest(number: number, source: string, agent: string, run: string, place: Place): RunDigest {
  const row: ScannedRun = {
    source,
    line: place.line,
    path: place.path,
    agent,
    run,
    session: undefined,
    parent: undefined,
    status: "open",
    toolCalls: 0,
    failedToolCalls: 0,
    tokens: 0,
    verdict: "allow",
  };
  return { number, row, findings: [], places: {} };
}

/** Notes that the guard would have stopped a finished run once it had used this much. The earliest stop counts. */
export function noteStop(row: ScannedRun, used: Usage): void {
  const afterStop = {
    toolCalls: row.toolCalls - used.toolCalls,
    tokens: row.tokens - used.tokens,
    ...addCost(costOf(row), { costUsd: row.costUsd && used.costUsd }, -1),
  };
  row.verdict = "stop";
  if (afterStop.toolCalls >= (row.afterStop?.toolCalls ?? 0)) row.afterStop = afterStop;
}
