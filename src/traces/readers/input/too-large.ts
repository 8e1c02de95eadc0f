import { counted } from "../../../core/events/excerpt.js";
import type { Limits } from "../../../core/events/limits.js";
import type { Fault } from "./record.js";

export type SizeLimit = "maxLineBytes" | "maxFileBytes";

export function exceeds(text: string, maxBytes: number): boolean {
  return text.length > maxBytes || (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes);
}

export function tooLarge(limit: SizeLimit, limits: Limits): Fault {
  const bytes = limits[limit];
  const size = bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : counted(bytes, "byte");
  const subject = limit === "maxLineBytes" ? "the line is longer" : "the document is larger";
  return { kind: "refused", message: `${subject} than ${size} (limits.${limit})` };
}
