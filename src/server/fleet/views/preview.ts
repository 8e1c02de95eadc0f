import { Engine } from "../../../core/engine/engine.js";
import { withRunsInOrder } from "../../../core/engine/event-order.js";
import { countFinding, emptyStats } from "../../../core/engine/finding-stats.js";
import type { Rules } from "../../../core/engine/rules.js";
import type { RunReading } from "../../../core/engine/runs/run-state.js";
import { type Finding, isAlarm } from "../../../core/events/finding.js";
import type { ConfigPreview, PreviewTally } from "../../../guard/client/api.js";
import type { Entry } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { eventOf } from "../stored-events.js";

const MAX_ENTRIES = 10_000;
const MAX_LISTED = 100;
const EVENTS_BETWEEN_BREAKS = 500;

/** Replays an agent's recent events under two sets of rules. It changes nothing. */
export async function previewRules(
  store: Store,
  agent: string,
  current: Rules,
  proposed: Rules,
): Promise<ConfigPreview> {
  const entries = (await store.listEntries({ agent, limit: MAX_ENTRIES, keep: "newest" })).filter(
    ({ kind }) => kind === "event",
  );
  // A run whose start lies further back would be judged on half of its events, unless there is nothing else.
  const whole = new Set(entries.flatMap(({ run, judged }) => (judged?.step === 1 ? [run] : [])));
  const recent = whole.size === 0 ? entries : entries.filter(({ run }) => run === undefined || whole.has(run));
  const before = await replay(agent, current, recent);
  const after = await replay(agent, proposed, recent);
  return {
    agent,
    runs: before.runs,
    current: before.tally,
    proposed: after.tally,
    added: onlyIn(after.findings, before.findings),
    removed: onlyIn(before.findings, after.findings),
  };
}

async function replay(
  agent: string,
  rules: Rules,
  entries: readonly Entry[],
): Promise<{ runs: number; findings: Finding[]; tally: PreviewTally }> {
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
  for (const run of runs) {
    tally.verdicts[run.verdict]++;
    if (run.findings.some(isAlarm)) tally.alarmedRuns++;
    for (const finding of run.findings) countFinding(tally.stats, finding, rules);
  }
  return { runs: runs.size, findings: [...runs].flatMap((run) => run.findings), tally };
}

function onlyIn(findings: readonly Finding[], others: readonly Finding[]): Finding[] {
  const known = new Set(others.map(({ id, severity }) => id + severity));
  return findings.filter(({ id, severity }) => !known.has(id + severity)).slice(-MAX_LISTED);
}
