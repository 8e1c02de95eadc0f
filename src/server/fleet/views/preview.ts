import { Engine } from "../../../core/engine/engine.js";
import { withRunsInOrder } from "../../../core/engine/event-order.js";
import { countFinding, emptyStats } from "../../../core/engine/finding-stats.js";
import type { Rules } from "../../../core/engine/rules.js";
import type { RunReading } from "../../../core/engine/runs/run-state.js";
import { type Finding, isAlarm } from "../../../core/events/finding.js";
import type { ConfigPreview, PreviewTally } from "../../../guard/client/api.js";
import { MAX_REPLAY_SIZE, take } from "../../store/bounded-reads.js";
import type { Entry } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { eventOf } from "../stored-events.js";

const MAX_ENTRIES = 10_000;
const MAX_LISTED = 100;
const EVENTS_BETWEEN_BREAKS = 500;

export interface StoredEvents {
  entries: Entry[];
  /** Some were left out, to bound the memory that a replay takes. */
  truncated: boolean;
}

/** What some events give under one set of rules. */
export interface Replay {
  runs: number;
  findings: Finding[];
  tally: PreviewTally;
}

/** Replays an agent's recent events under two sets of rules. It changes nothing. */
export async function previewRules(
  store: Store,
  agent: string,
  current: Rules,
  proposed: Rules,
): Promise<ConfigPreview> {
  const { entries, truncated } = await recentEvents(store, agent);
  return previewOf(agent, await replay(agent, current, entries), await replay(agent, proposed, entries), truncated);
}

export async function recentEvents(store: Store, agent: string): Promise<StoredEvents> {
  const { items, truncated } = await take(store.readEntries({ agent, keep: "newest" }), MAX_ENTRIES, MAX_REPLAY_SIZE);
  const events = items.reverse().filter(({ kind }) => kind === "event");
  // A run whose start lies further back would be judged on half of its events, unless there is nothing else.
  const whole = new Set(events.flatMap(({ run, judged }) => (judged?.step === 1 ? [run] : [])));
  const entries = whole.size === 0 ? events : events.filter(({ run }) => run === undefined || whole.has(run));
  return { entries, truncated };
}

export function previewOf(agent: string, before: Replay, after: Replay, truncated: boolean): ConfigPreview {
  return {
    agent,
    runs: before.runs,
    truncated: truncated || undefined,
    current: before.tally,
    proposed: after.tally,
    added: onlyIn(after.findings, before.findings),
    removed: onlyIn(before.findings, after.findings),
  };
}

export async function replay(agent: string, rules: Rules, entries: readonly Entry[]): Promise<Replay> {
  const engine = new Engine(agent, rules);
  const runs = new Set<RunReading>();
  for (const [index, event] of withRunsInOrder(entries.map(eventOf), (each) => each).entries()) {
    const { run } = engine.record(event, { isPast: true });
    if (run) runs.add(run);
    if (index % EVENTS_BETWEEN_BREAKS === 0) await new Promise((resolve) => setImmediate(resolve));
  }
  const tally: PreviewTally = {
    stats: emptyStats(),
    alarmedRuns: 0,
    verdicts: { allow: 0, nudge: 0, block: 0, stop: 0 },
  };
  const findings = [...[...runs].flatMap((run) => run.findings), ...engine.view.ownFindings()];
  for (const finding of findings) countFinding(tally.stats, finding, rules);
  for (const run of runs) {
    tally.verdicts[run.verdict]++;
    if (run.findings.some(isAlarm)) tally.alarmedRuns++;
  }
  return { runs: runs.size, findings, tally };
}

function onlyIn(findings: readonly Finding[], others: readonly Finding[]): Finding[] {
  const known = new Set(others.map(({ id, severity }) => id + severity));
  return findings.filter(({ id, severity }) => !known.has(id + severity)).slice(-MAX_LISTED);
}
