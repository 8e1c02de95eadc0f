import type { Settings } from "../../core/config/settings.js";
import type { EventIds, Owner } from "../../core/engine/arrival.js";
import { eventKey } from "../../core/engine/event-ids.js";
import type { Answer } from "../../core/engine/runs/run-state.js";
import { findAncestors } from "../../core/engine/subagents.js";
import { type AnyEvent, isEvent } from "../../core/events/event.js";
import type { RunRow } from "../store/records.js";
import type { Batch } from "./batch.js";
import { findFeedbackAgents } from "./feedback-agents.js";
import type { Work } from "./ledger.js";
import type { LockedAgent } from "./locked-agent.js";

/** An agent of a batch, with what the store knows of the batch's ids and runs. */
export interface Intake {
  agent: LockedAgent;
  ids: EventIds;
  rows: Map<string, RunRow>;
  /** The families that are too large to be judged afresh, by their roots. */
  tooLarge: Set<string>;
  /** Why the agent cannot be added. */
  refusal?: string;
}

export interface LockedAgents {
  intakes: Map<string, Intake>;
  /** The runs of any agent that the batch's subagents may have as parents. */
  parents: RunRow[];
}

/**
 * Locks the batch's agents, and the agents that their subagents work for. Those are known only once the first are
 * locked. If locking one now could deadlock and the caller `canStartAgain`, this adds it to the batch and gives nothing.
 */
export async function lockAgents(
  work: Work,
  batch: Batch,
  settings: Settings,
  { canStartAgain }: { canStartAgain: boolean },
): Promise<LockedAgents | undefined> {
  await findFeedbackAgents(work.transaction, batch);
  const intakes = new Map<string, Intake>();
  const names = [...batch.agents].sort();
  const { maxAgents } = settings.server;
  let added = 0;
  const lock = async (name: string): Promise<void> => {
    const events = batch.items.flatMap(({ event }) => (event.agent === name ? event : []));
    const intake = await openIntake(work, name, events);
    const isNew = intake.agent.stored === undefined;
    if (isNew && (await work.transaction.countAgents()) + added++ >= maxAgents) {
      intake.refusal = `the server already has ${maxAgents} agents (server.maxAgents); an agent's name should not hold a run's id`;
    }
    intakes.set(name, intake);
  };
  for (const name of names) await lock(name);
  const { parents, agents } = await findParents(work, batch, intakes);
  const missing = agents.filter((name) => !intakes.has(name)).sort();
  if (canStartAgain && missing.some((name) => name < (names.at(-1) ?? ""))) {
    for (const name of missing) batch.agents.add(name);
    return undefined;
  }
  for (const name of missing) await lock(name);
  return { intakes, parents };
}

async function openIntake({ lock, transaction }: Work, name: string, events: readonly AnyEvent[]): Promise<Intake> {
  const keys = events.flatMap(({ id }) => (id === undefined ? [] : eventKey(id)));
  const runs = events.flatMap(({ run, parent }) => [run, parent]).filter((run) => typeof run === "string");
  // All at once, so that they share a round trip.
  const [agent, known, rows] = await Promise.all([
    lock(name),
    transaction.knownEvents(name, keys),
    transaction.getRuns(name, runs),
  ]);
  const ids = new Map<string, Answer>([...known].map(([key, answer]) => [key, answer ?? true]));
  return { agent, ids, tooLarge: new Set(), rows: new Map(rows.map((row) => [row.run, row])) };
}

async function findParents(
  { transaction }: Work,
  { items }: Batch,
  intakes: Map<string, Intake>,
): Promise<{ parents: RunRow[]; agents: string[] }> {
  const inBatch = new Set(items.map(({ event }) => `${event.agent}\n${event.run}`));
  const foreign = items.flatMap(({ event }) => {
    if (!isEvent(event, "run_start") || event.parent === undefined || event.parentAgent === event.agent) return [];
    const { agent, parent, parentAgent } = event;
    const isOwn = inBatch.has(`${agent}\n${parent}`) || intakes.get(agent ?? "")?.rows.has(parent);
    return isOwn && parentAgent === undefined ? [] : { parent, parentAgent };
  });
  const parents = foreign.length === 0 ? [] : await transaction.findRuns(foreign.map(({ parent }) => parent));
  const ofNewRuns = foreign.map((start) => findAncestors(start, ownersAmong(parents, start.parent)));
  const ofKnownRuns = [...intakes.values()].flatMap(({ rows }) => [...rows.values()].map((row) => row.ancestors));
  const agents = [...ofNewRuns, ...ofKnownRuns].flatMap((ancestors = []) => ancestors.map(({ agent }) => agent));
  return { parents, agents: [...new Set(agents)] };
}

export function ownersAmong(rows: readonly RunRow[], run: string): Owner[] {
  return rows.flatMap((row) => (row.run === run ? { ...row, isOpen: row.status === "open" } : []));
}
