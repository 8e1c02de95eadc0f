import type { StoreTransaction } from "../store/store.js";
import type { Batch } from "./batch.js";

/** Feedback often comes from another program, which knows only the run. It goes to the one agent that has that run. */
export async function findFeedbackAgents(transaction: StoreTransaction, batch: Batch): Promise<void> {
  const unnamed = batch.items.filter(({ lacksAgent }) => lacksAgent).map(({ event }) => event);
  if (unnamed.length === 0) return;
  const sent = batch.items.map(({ event }) => event).filter(({ type }) => type !== "feedback");
  const stored = await transaction.findRuns(unnamed.map(({ run = "" }) => run));
  const agentsOf = new Map(unnamed.map(({ run }) => [run, new Set<string>()]));
  for (const { agent, run } of [...sent, ...stored]) agentsOf.get(run)?.add(agent);
  for (const event of unnamed) {
    const [agent, another] = agentsOf.get(event.run) ?? [];
    if (agent !== undefined && another === undefined) event.agent = agent;
  }
  batch.agents = new Set(batch.items.map(({ event }) => event.agent));
  for (const item of batch.items) item.lacksAgent = undefined;
}
