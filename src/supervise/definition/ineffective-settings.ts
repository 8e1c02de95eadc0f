import type { CheckedProcess } from "./definition.js";

/** Returns a warning for each setting that a user may rely on but that has no effect on this process. */
export function ineffectiveSettings({ journal }: CheckedProcess, hasStore: boolean): string[] {
  const warnings: string[] = [];
  if (hasStore && journal.backend === "memory") {
    warnings.push("journal.backend is memory, but a server stores all events; capture: none keeps their text out");
  }
  return warnings;
}
