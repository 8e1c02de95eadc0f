import { createCounters } from "../../core/engine/agent/counters.js";
import { createGauges } from "../../core/engine/agent/gauges.js";
import { createScoreState } from "../../core/engine/agent/score-signals.js";
import type { Engine } from "../../core/engine/engine.js";
import type { RunState, RunsState } from "../../core/engine/runs/run-state.js";
import { decodeState, type EngineState, encodeState } from "../../core/engine/snapshot.js";
import { upgradeState } from "../../core/engine/upgrade-state.js";
import type { Json } from "../../core/events/json.js";
import { type CallHistory, dropRawOutput } from "../../core/facts/call-history.js";

type Entries<Table> = Table extends Map<infer Key, infer Value> ? [Key, Value][] : never;

/**
 * A snapshot for a process that lives for one event, where walking a long session's state would take longer than
 * starting Node. The tables that grow hold nothing to mask or encode, so they go to `JSON.stringify` as they are.
 */
export interface PackedEngine {
  rest: Json;
  /** In the order of the open runs. */
  tables: { seen: Entries<CallHistory["seen"]>; findings: RunState["findings"] }[];
  /** It was packed when snapshots had version 1. */
  isFirstVersion?: boolean;
}

/** Of the runs that have ended, only `runsInUse` are kept. The result shares data with the engine: write it out. */
export function packEngine(engine: Engine, runsInUse: readonly string[], written: ReadonlySet<string>): PackedEngine {
  const { state: runs, rules } = engine.runs;
  const agent = engine.health.state;
  const open: RunsState["open"] = new Map();
  const tables: PackedEngine["tables"] = [];
  for (const [id, run] of runs.open) {
    dropRawOutput(run.history, rules.settings.facts);
    tables.push({ seen: [...run.history.seen], findings: run.findings });
    open.set(id, { ...run, findings: [], history: { ...run.history, seen: new Map() } });
  }
  const ended = only(runs.ended, runsInUse);
  const families = only(
    runs.families,
    [...open.values(), ...ended.values()].map(({ root }) => root),
  );
  // No verdict depends on these, and only a server shows them, which works them out from the events.
  const unread = {
    gauges: createGauges(),
    scores: createScoreState(),
    counters: createCounters(),
    anomalies: { ...agent.anomalies, list: [] },
  };
  const rest = { runs: { ...runs, open, ended, families }, agent: { ...agent, ...unread } };
  return { rest: encodeState(rest, written), tables };
}

export function unpackEngine({ rest, tables, isFirstVersion }: PackedEngine, written?: Set<string>): EngineState {
  const state = decodeState(rest, written);
  for (const [index, run] of [...state.runs.open.values()].entries()) {
    run.history.seen = new Map(tables[index]?.seen);
    run.findings = tables[index]?.findings ?? [];
  }
  if (isFirstVersion) upgradeState(state);
  return state;
}

function only<Value>(table: Map<string, Value>, keys: readonly string[]): Map<string, Value> {
  return new Map([...table].filter(([key]) => keys.includes(key)));
}
