import type { QueuedTrigger } from "../../../supervise/queued-trigger.js";
import type { TriggerReceipt } from "../records.js";
import type { Queries } from "../tables.js";
import { fromBody, toErasableBody, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

export function saveTrigger(queries: Queries, trigger: QueuedTrigger): Promise<void> {
  const row = { agent: toText(trigger.agent), id: toText(trigger.id), body: toErasableBody(trigger) };
  return insertRows(queries, "triggers", [row], { replaceBy: ["agent", "id"] });
}

export async function deleteTrigger(queries: Queries, agent: string, id: string): Promise<boolean> {
  const deletion = queries.deleteFrom("triggers").where("agent", "=", toText(agent)).where("id", "=", toText(id));
  return (await deletion.returning("id").executeTakeFirst()) !== undefined;
}

export async function nextTrigger(
  queries: Queries,
  agent: string,
  except: readonly string[],
): Promise<QueuedTrigger | undefined> {
  const all = queries.selectFrom("triggers").select("body").where("agent", "=", toText(agent));
  const others = except.length === 0 ? all : all.where("id", "not in", except.map(toText));
  const row = await others.orderBy("seq").limit(1).executeTakeFirst();
  return row && fromBody<QueuedTrigger>(row.body);
}

export function saveReceipt(queries: Queries, receipt: TriggerReceipt): Promise<void> {
  const { agent, id, keptUntil } = receipt;
  const row = { agent: toText(agent), id: toText(id), kept_until: keptUntil, body: JSON.stringify(receipt) };
  return insertRows(queries, "receipts", [row], { replaceBy: ["agent", "id"] });
}

export async function getReceipt(queries: Queries, agent: string, id: string): Promise<TriggerReceipt | undefined> {
  const own = queries.selectFrom("receipts").select("body").where("agent", "=", toText(agent));
  const row = await own.where("id", "=", toText(id)).executeTakeFirst();
  return row && fromBody<TriggerReceipt>(row.body);
}
