/** Words that only acknowledge a message, or that a program prints for a missing value. "Yes" and "No" answer a question. */
const FILLER =
  /^(?:(?:ok|okay|sure|alright|noted|understood|ack|got it|will do|thanks|thank you|hm+|the|null|nil|undefined|nan|n a)(?: |$))*$/;
const CONFIRMATION = /^(?:(?:ok|okay|all) )?done$/;
const CHECK_MARK = /[✅✔✓👍]/u;
/** A model's own markers, such as `</think>` and `<|end|>`. */
const CONTROL_TOKEN = /<\/\w{1,20}>|<\|\w{1,20}\|>|<(?:think|eos|pad)>/g;
const MAX_CHARS = 40;

/** How little a reply says: `nothing` beyond marks and fillers, or only that the work is `done`. */
export type Emptiness = "nothing" | "done";

/** Undefined for a reply with content, however short. */
export function emptinessOf(reply: string): Emptiness | undefined {
  if (reply.length > MAX_CHARS) return /[\p{L}\p{N}]/u.test(reply) ? undefined : "nothing";
  // An operator or a currency sign can be the whole answer.
  const words =
    reply
      .replace(CONTROL_TOKEN, "")
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{Sm}\p{Sc}]+/gu)
      ?.join(" ") ?? "";
  if (CONFIRMATION.test(words) || (words === "" && CHECK_MARK.test(reply))) return "done";
  return FILLER.test(words) ? "nothing" : undefined;
}
