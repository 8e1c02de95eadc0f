import { isObject } from "../../core/events/json.js";
import type { IngestAnswer } from "./api.js";
import type { Connection } from "./connection.js";
import { invalidAnswer } from "./faults.js";

/** Sends events, each as its JSON. An answer that does not account for every one of them is an error. */
export async function postEvents(
  connection: Connection,
  events: readonly string[],
  options: { import?: boolean; signal?: AbortSignal },
): Promise<IngestAnswer> {
  const answer = await connection.json<Record<string, unknown>>({
    method: "POST",
    path: "/api/v1/events",
    query: { import: options.import || undefined },
    // With this, the server does not take a backlog for a clock that is behind.
    headers: { "telltale-sent-at": new Date().toISOString() },
    body: `[${events.join(",")}]`,
    signal: options.signal,
  });
  if (accountsFor(answer, events.length)) return answer;
  throw invalidAnswer(connection.url, "it does not say what became of the events");
}

function accountsFor(answer: Record<string, unknown>, count: number): answer is IngestAnswer & typeof answer {
  const { accepted, duplicate, rejected, warnings, findings, agents } = answer;
  return (
    typeof accepted === "number" &&
    typeof duplicate === "number" &&
    isListWith(rejected, "reason") &&
    isListWith(warnings, "message") &&
    isListWith(findings, "type") &&
    accepted + duplicate + rejected.length === count &&
    isObject(agents) &&
    Object.values(agents).every(isObject)
  );
}

function isListWith(list: unknown, textField: string): list is unknown[] {
  return Array.isArray(list) && list.every((item) => isObject(item) && typeof item[textField] === "string");
}
