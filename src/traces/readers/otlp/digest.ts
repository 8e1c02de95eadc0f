import { createHash } from "node:crypto";

/** A stable stand-in for a text, in hex. */
export function digest(text: string, digits = 16): string {
  return createHash("sha256").update(text).digest("hex").slice(0, digits);
}
