import { withEnvelope } from "../../../core/engine/seal.js";
import { SUBAGENT_COPY } from "../../../core/events/event.js";
import { isObject } from "../../../core/events/json.js";
import { printableJson } from "../../../core/events/printable.js";
import { groupBy } from "../../../traces/backtest/families.js";
import { MAX_REPLAY_SIZE, take } from "../../store/bounded-reads.js";
import type { Entry, RunRow, Sequenced } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { FleetError } from "../fleet-error.js";
import { childrenOfRun } from "./stored-run.js";

const MAX_RUNS = 1000;

/** A run and the runs below it, one event a line. The events keep their facts, so a scan finds what masking has hidden. */
export async function exportRun(store: Store, top: RunRow): Promise<string> {
  const entries = await readFamily(store, top);
  const start = entries.find(({ type, agent, run }) => type === "run_start" && agent === top.agent && run === top.run);
  if (start && (await mayRestOnEarlierTurns(store, top))) start.data = { ...start.data, hasHistory: true };
  return inOrderOfJudging(entries, top.agent)
    .map(({ data: { copiedToAncestors, ...content }, ...entry }) => `${printableJson(withEnvelope(entry, content))}\n`)
    .join("");
}

/**
 * A reply may tell of work from an earlier turn, which the export lacks, and a scan must not call that unsupported.
 * Where the server has called it so, the earlier turns held no such work.
 */
async function mayRestOnEarlierTurns(store: Store, { agent, run, session, startedAt }: RunRow): Promise<boolean> {
  if (session === undefined) return false;
  const turns = await store.listRuns({ agent, session, until: startedAt + 1, limit: 2 });
  const unsupported = await store.listFindings({ agent, run, types: ["unsupported_claim"], limit: 1 });
  return turns.items.some((turn) => turn.run !== run) && unsupported.items.length === 0;
}

/** A family that is too large is refused, because a part of it would give other findings. */
async function readFamily(store: Store, top: RunRow): Promise<Sequenced<Entry>[]> {
  const rows = new Map([[runKey(top.agent, top.run), top]]);
  const entries: Sequenced<Entry>[][] = [];
  let room = MAX_REPLAY_SIZE;
  // A map's loop reaches what is added on the way.
  for (const row of rows.values()) {
    const own = await take(store.readEntries({ agent: row.agent, run: row.run, keep: "oldest" }), Infinity, room);
    const children = await childrenOfRun(store, row);
    if (own.truncated || children.truncated || rows.size > MAX_RUNS) {
      const message =
        "The run is too large to export at once. Export its subagents singly, or read its timeline in pages.";
      throw new FleetError("bad_request", message);
    }
    entries.push(own.items.filter(({ kind }) => kind === "event"));
    room -= own.size;
    for (const child of children.items) rows.set(runKey(child.agent, child.run), child);
  }
  return entries.flat();
}

/**
 * A batch is stored agent by agent, so only its copy shows when an event of another agent's subagent was judged.
 * The copies themselves are left out, since a scan makes them again.
 */
function inOrderOfJudging(entries: readonly Sequenced<Entry>[], agent: string): Entry[] {
  const copies = groupBy(
    entries.filter((entry) => entry.type === SUBAGENT_COPY && entry.agent === agent).toReversed(),
    ({ data: { from, event } }) => runKey(from, isObject(event) && event.run),
  );
  const places = new Map<string, number>();
  return entries
    .filter(({ type }) => type !== SUBAGENT_COPY)
    .map((entry) => {
      const key = runKey(entry.agent, entry.run);
      const place = Math.max(copies.get(key)?.pop()?.seq ?? entry.seq, places.get(key) ?? 0);
      places.set(key, place);
      return { entry, place };
    })
    .sort((one, other) => one.place - other.place)
    .map(({ entry }) => entry);
}

function runKey(agent: unknown, run: unknown): string {
  return JSON.stringify([agent, run]);
}
