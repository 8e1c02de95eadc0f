import { createHash } from "node:crypto";
import type { Entry } from "./api-conversation.js";

/**
 * Whether a repeated request is a retry. It is not if it is a finished conversation, or an answered prompt asked anew.
 */
export function isRetry(items: Entry[][], wasAnswered: boolean): boolean {
  if (items.at(-1)?.some(isFromModel)) return false;
  return !wasAnswered || items.flat().some((entry) => isFromModel(entry) || entry.kind === "result");
}

export function isFromModel({ kind }: Entry): boolean {
  return kind === "model" || kind === "turn" || kind === "compaction";
}

/** The texts of the system messages that a list opens with. */
export function openingInstructions(items: Entry[][]): (string | undefined)[] {
  const texts: (string | undefined)[] = [];
  for (const [entry] of items) {
    if (entry?.kind !== "instructions") break;
    texts.push(entry.text);
  }
  return texts;
}

/**
 * A digest of each prefix of the list. Entries are hashed instead of the raw items, since markers such as
 * `cache_control` move between requests. The first `instructions` items are left out, since a system prompt that holds
 * the time differs in every request.
 */
export function digestsOf(items: Entry[][], instructions: number, previousId = ""): string[] {
  const hash = createHash("sha256").update(previousId);
  return items.map((entries, index) =>
    hash
      .update(index < instructions ? "" : JSON.stringify(entries))
      .copy()
      .digest("base64"),
  );
}
