import { hashJson } from "../events/hash.js";
import { isObject, type Json } from "../events/json.js";
import { wordsOf } from "./text/words.js";
import type { NameFacts } from "./tool-name.js";

const TARGET_FIELDS = ["agent_name", "agentName", "to_agent", "agent", "to"];

/** Equal for the ways to write one agent's name, such as "Billing Agent" and `billing_agent`. */
export function agentKey(name: string): string {
  return hashJson(wordsOf(name).join(" "));
}

/** The key of the agent that a call hands the conversation to. Most frameworks record a handoff only as such a call. */
export function handoffTarget({ handsTo, kind }: NameFacts, args: Json | undefined): string | undefined {
  if (handsTo === undefined) return undefined;
  const fields = isObject(args) ? args : {};
  // `transfer_to_savings` with an amount moves money.
  if (kind === "send" && (!isObject(args) || Object.keys(args).length > 0)) return undefined;
  const named = TARGET_FIELDS.map((field) => fields[field]).find((value) => typeof value === "string");
  const target = typeof named === "string" ? named : handsTo;
  return target === "" ? undefined : agentKey(target);
}
