import type { Incident } from "../../../core/engine/incidents/incident.js";
import type { Rules } from "../../../core/engine/rules.js";
import type { Finding } from "../../../core/events/finding.js";
import { parseTime } from "../../../core/events/time.js";
import { MAX_PAGE_SIZE, MAX_REPLAY_SIZE, take, takeFromPages } from "../../store/bounded-reads.js";
import type { Entry, Sequenced } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import type { StoredEvents } from "./preview.js";

const MAX_ALARMS = 1000;
const MAX_ALARMED_RUNS = 50;
/** A rule that spans runs needs those that came before its alarm. */
const RUNS_BEFORE = 100;
const MAX_RUNS = 200;
/** Each candidate replays them all. */
const MAX_ENTRIES = 2000;
const MAX_ENTRIES_OF_FIRST_RUN = 5000;

/** The latest alarms since the incident last opened, those with the most repeats first. */
export async function alarmsOf(store: Store, { id, agent, relapses, openedAt }: Incident): Promise<Finding[]> {
  const since = relapses > 0 ? parseTime(openedAt) : undefined;
  const { items } = await takeFromPages(MAX_ALARMS, MAX_PAGE_SIZE, (page) =>
    store.listFindings({ agent, incident: id, since, ...page }),
  );
  return items.sort((one, other) => other.count - one.count);
}

/**
 * The events of the alarms' runs and their subagents, in the order in which they came, as far as the limits allow.
 * They count as truncated only if they end in the middle of a run.
 */
export async function eventsBehind(
  store: Store,
  agent: string,
  alarms: readonly Finding[],
  rules: Rules,
): Promise<StoredEvents> {
  const alarmed = [...new Set(alarms.flatMap(({ run }) => run ?? []))].slice(0, MAX_ALARMED_RUNS);
  const spanning = alarms.find(({ type }) => rules.detectors.get(type)?.detector.acrossRuns)?.run;
  const before = spanning === undefined ? [] : await runsUpTo(store, agent, spanning);
  const entries: Sequenced<Entry>[] = [];
  const seen = new Set<string>();
  let size = 0;
  let truncated = false;
  const waiting = [...alarmed.slice(0, 1), ...before, ...alarmed];
  for (let run = waiting.shift(); run !== undefined && seen.size < MAX_RUNS; run = waiting.shift()) {
    if (seen.has(run)) continue;
    seen.add(run);
    const room = entries.length === 0 ? MAX_ENTRIES_OF_FIRST_RUN : Math.max(0, MAX_ENTRIES - entries.length);
    const own = await take(store.readEntries({ agent, run, keep: "oldest" }), room, MAX_REPLAY_SIZE - size);
    // Half of a run proves little, so it is taken only if there is nothing else.
    truncated = own.truncated && entries.length === 0;
    if (!own.truncated || truncated) entries.push(...own.items);
    if (own.truncated) break;
    size += own.size;
    const children = await store.listRuns({ agent, parent: run, limit: MAX_RUNS });
    waiting.unshift(...children.items.map((child) => child.run));
  }
  return {
    entries: entries.filter(({ kind }) => kind === "event").sort((one, other) => one.seq - other.seq),
    truncated,
  };
}

/** That run and those that started before it, the latest first. */
async function runsUpTo(store: Store, agent: string, run: string): Promise<string[]> {
  const row = await store.getRun(agent, run);
  if (row === undefined) return [];
  const { items } = await store.listRuns({ agent, until: row.startedAt + 1, limit: RUNS_BEFORE });
  return [run, ...items.map((each) => each.run)];
}
