import { isCounted, isFailed } from "../../../core/detectors/signal.js";
import { parentAgentOf } from "../../../core/engine/subagents.js";
import type { AgentComparison } from "../../../guard/client/slice-api.js";
import { compare } from "../../../traces/compare/compare.js";
import { type ComparedRun, usageOfFamily } from "../../../traces/compare/compared-run.js";
import { acrossPages } from "../../store/bounded-reads.js";
import type { RunRow } from "../../store/records.js";
import type { RunFilter, Store } from "../../store/store.js";
import { storedCost } from "../stored-cost.js";
import { runInfo } from "./api-shapes.js";
import { type ScoredRun, withScores } from "./scored-runs.js";
import { childrenOfRun } from "./stored-run.js";

const MAX_RUNS = 1000;
/** A side holds this many runs at most, with its subagents. */
const MAX_ROWS = 5000;
const MAX_ALARMS = 100;
/** A run that sent an event this recently is still at work, and must not count as one that never ended. */
const AT_WORK_MS = 3_600_000;

type Side = RunFilter & { agent: string };

/** Compares the latest stored runs of two sides, as `telltale compare` does with their traces. */
export async function compareStored(store: Store, before: Side, after: Side, now: number): Promise<AgentComparison> {
  const titles = new Map<string, string | undefined>();
  const [earlier, later] = [await readSide(store, before, titles, now), await readSide(store, after, titles, now)];
  return { ...compare(earlier.runs, later.runs), truncated: { before: earlier.truncated, after: later.truncated } };
}

async function readSide(
  store: Store,
  side: Side,
  titles: Map<string, string | undefined>,
  now: number,
): Promise<{ runs: ComparedRun[]; truncated: boolean }> {
  const roots: RunRow[] = [];
  let read = 0;
  for await (const row of acrossPages(MAX_ROWS, (page) => store.listRuns({ ...side, ...page }))) {
    read++;
    const isAtWork = row.status === "open" && !row.imported && now - row.receivedAt < AT_WORK_MS;
    if (!isAtWork && !(await isOwnSubagent(store, row)) && roots.push(row) > MAX_RUNS) break;
  }
  const runs: ComparedRun[] = [];
  const parents = await store.findParents(roots.map(({ run }) => run));
  let room = MAX_ROWS;
  for (const root of await withScores(store, roots.slice(0, MAX_RUNS))) {
    const family = parents.has(root.run) ? await familyOf(store, root, room) : [root];
    room -= family.length;
    if (room < 0) break;
    const usage = usageOfFamily(family.map((row) => ({ ...row, costUsd: storedCost(row).costUsd })));
    runs.push({ ...outcomeOf(root), ...usage, alarms: await alarmsOf(store, family, titles) });
  }
  return { runs, truncated: read === MAX_ROWS || runs.length < roots.length };
}

async function isOwnSubagent(store: Store, row: RunRow): Promise<boolean> {
  if (row.parent === undefined || parentAgentOf(row) !== undefined) return false;
  return (await store.getRun(row.agent, row.parent)) !== undefined;
}

/** The run and all below it. It stops once there are more than `room`, which also ends a ring of parents. */
async function familyOf(store: Store, root: RunRow, room: number): Promise<RunRow[]> {
  const family = [root];
  for (const row of family) if (family.length <= room) family.push(...(await childrenOfRun(store, row)).items);
  return family;
}

function outcomeOf(root: ScoredRun): Pick<ComparedRun, "group" | "score" | "failed" | "unfinished" | "seconds"> {
  const { session, score, status, startedAt, endedAt } = root;
  return {
    group: session,
    score,
    failed: isCounted(root) ? isFailed(root) : undefined,
    unfinished: status === "open",
    seconds: endedAt === undefined || runInfo(root).untimed ? undefined : (endedAt - startedAt) / 1000,
  };
}

async function alarmsOf(
  store: Store,
  family: readonly RunRow[],
  titles: Map<string, string | undefined>,
): Promise<ComparedRun["alarms"]> {
  const alarms: ComparedRun["alarms"] = [];
  for (const { agent, run } of family.filter(({ worst = "low" }) => worst !== "low")) {
    const { items } = await store.listFindings({ agent, run, severities: ["high", "medium"], limit: MAX_ALARMS });
    for (const { type, incident = "" } of items) {
      if (!titles.has(incident)) titles.set(incident, (await store.getIncident(incident))?.incident.title);
      alarms.push({ type, incident: titles.get(incident) });
    }
  }
  return alarms;
}
