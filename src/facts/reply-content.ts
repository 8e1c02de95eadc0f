import { wordSet } from "./words.js";

/** They say that a message arrived, or stand where a program had no value. "Yes" and "No" answer a question. */
const FILLERS = wordSet(`
  ok okay sure alright noted understood acknowledged ack got it will do thanks thank you hm hmm
  null nil undefined nan n a todo tbd`);
const CONFIRMATIONS = wordSet("done all complete completed finished");
const MAX_CHARS = 40;

/** How little a reply says: `nothing` beyond marks and fillers, or only that the work is `done`. */
export type Emptiness = "nothing" | "done";

/** Undefined for a reply with content, however short. */
export function emptinessOf(reply: string): Emptiness | undefined {
  if (reply.length > MAX_CHARS) return /[\p{L}\p{N}]/u.test(reply) ? undefined : "nothing";
  // A single letter may be the choice in a test.
  if (/^\W*\p{L}\W*$/u.test(reply)) return undefined;
  const words = (reply.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLERS.has(word));
  if (words.length === 0) return "nothing";
  return words.every((word) => CONFIRMATIONS.has(word)) && words.join("") !== "all" ? "done" : undefined;
}
