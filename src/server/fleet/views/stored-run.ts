import { notChecked } from "../../../core/engine/not-checked.js";
import type { Rules } from "../../../core/engine/rules.js";
import { RunTracker } from "../../../core/engine/runs/run-tracker.js";
import { type RunRecord, Timeline } from "../../../core/engine/timeline.js";
import type { Finding } from "../../../core/events/finding.js";
import type { RunRow } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { entriesOfRun, eventOf, wholeJudgement } from "../stored-events.js";

const MAX_FINDINGS = 1000;
const MAX_RUNS_IN_A_REPORT = 200;

export async function findingsOfRun(store: Store, { agent, run }: RunRow): Promise<Finding[]> {
  const { items } = await store.listFindings({ agent, run, limit: MAX_FINDINGS });
  return items.sort((one, other) => (one.step ?? 0) - (other.step ?? 0));
}

export async function childrenOfRun(store: Store, { agent, run }: RunRow): Promise<RunRow[]> {
  return (await store.listRuns({ agent, parent: run, limit: MAX_RUNS_IN_A_REPORT })).items.reverse();
}

/** A stored run with the runs below it, as a report needs it. Its findings and verdicts are the stored ones. */
export async function storedRun(store: Store, row: RunRow, rules: Rules, seen = new Set<string>()): Promise<RunRecord> {
  const { agent, run, session, parent, status, verdict, toolCalls, failedToolCalls, tokens, costUsd, startedAt } = row;
  seen.add(run);
  // Folding again pairs calls with their results, which the timeline and the totals need.
  const tracker = new RunTracker(agent, rules);
  const timeline = new Timeline();
  let lastSeenAt = startedAt;
  for await (const entry of entriesOfRun(store, agent, run)) {
    const event = eventOf(entry);
    const step = tracker.fold(event);
    timeline.add(event, { ...step, verdict: wholeJudgement(entry).verdict });
    lastSeenAt = Math.max(lastSeenAt, event.time);
  }
  const children: RunRecord[] = [];
  for (const child of await childrenOfRun(store, row)) {
    if (!seen.has(child.run) && seen.size < MAX_RUNS_IN_A_REPORT)
      children.push(await storedRun(store, child, rules, seen));
  }
  return {
    ...{
      agent,
      run,
      session,
      parent,
      status,
      verdict,
      toolCalls,
      failedToolCalls,
      tokens,
      costUsd,
      startedAt,
      lastSeenAt,
    },
    ...timeline.contents(),
    rules,
    // An observed agent may never have heard the verdicts.
    replayed: status !== "stopped",
    findings: await findingsOfRun(store, row),
    notChecked: uncheckedIn(row, rules),
    children,
  };
}

export function uncheckedIn({ coverage, imported }: RunRow, rules: Rules): RunRecord["notChecked"] {
  return notChecked({ ...coverage, wasTicked: !imported }, rules);
}
