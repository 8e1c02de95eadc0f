import { isObject, type Json } from "../../../core/events/json.js";

const SCAN_THE_TRACES = "scan the traces that it was made from";
const EXPORT = 'save a stored run as events with "telltale export AGENT RUN"';

/** Telltale's outputs that people may take for traces, by keys of their first record. None holds all of a run's events. */
const OUTPUTS: [keys: string[], name: string, advice: string][] = [
  [["runs", "findings", "scorecards"], "the result of a scan", SCAN_THE_TRACES],
  [["$schema", "version", "runs"], "a SARIF log", SCAN_THE_TRACES],
  [["outcomesFrom", "flaggedTraces"], "the result of a backtest", SCAN_THE_TRACES],
  [["decidedBy", "measures"], "the result of a comparison", SCAN_THE_TRACES],
  [["run", "timeline", "findings"], "a page of a run from Telltale's API", EXPORT],
  [["anomalies"], "a list of Telltale's findings", EXPORT],
  [["type", "severity", "evidence", "steps"], "a list of Telltale's findings", EXPORT],
  [["entry_type", "timestamp"], "an agent's journal", EXPORT],
  [["agent", "checksum", "state"], "a monitor's snapshot", "give it to HealthMonitor.restore"],
];

/** Names a record of Telltale's own that is no trace, and says what to do instead. */
export function describeOwnOutput(record: Json | undefined): string | undefined {
  if (!isObject(record)) return undefined;
  if (record.format === "telltale-backup") return `a server's backup; load it with "telltale restore", and ${EXPORT}`;
  // The API wraps its lists in an object.
  const list = record.items ?? record.entries;
  if (Array.isArray(list)) return describeOwnOutput(list[0]);
  const found = OUTPUTS.find(([keys]) => keys.every((key) => Object.hasOwn(record, key)));
  return found && `${found[1]}; ${found[2]}`;
}

/** Likewise for a forensic report, in Markdown or HTML. */
export function describeOwnReport(opening: string): string | undefined {
  return /^(?:# |<title>)Forensic report: /m.test(opening)
    ? `a forensic report; ${SCAN_THE_TRACES}, or ${EXPORT}`
    : undefined;
}
