import { appendFileSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { excerpt } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import { PRIVATE_FILE, stateFolder, unlessCode } from "./state-files.js";

const MAX_LOG_CHARS = 2 ** 18;
const REPEAT_AFTER_MS = 600_000;

export function logPath(home: string): string {
  return join(home, "hooks", "hook.log");
}

/** The log's entries, oldest first. A log that cannot be read has no entries. */
export function readLog(home: string): { at: number; kind: string; text: string }[] {
  return [`${logPath(home)}.1`, logPath(home)].flatMap((path) => {
    try {
      const lines = readFileSync(path, "utf8").matchAll(/^(\S+) (\w+): (.*)$/gm);
      return [...lines].map(([, time = "", kind = "", text = ""]) => ({ at: Date.parse(time), kind, text }));
    } catch {
      return [];
    }
  });
}

/** Adds a line to the log, unless it got the same within ten minutes. Gives whether it is new, and never throws. */
export function logOnce(home: string, message: string, now: number): boolean {
  const entry = ` ${printable(excerpt(message, 2000))}\n`;
  try {
    stateFolder(home);
    const path = logPath(home);
    const log = unlessCode("ENOENT", () => readFileSync(path, "utf8")) ?? "";
    const at = log.lastIndexOf(entry);
    const saidAt = at === -1 ? Number.NaN : Date.parse(log.slice(log.lastIndexOf("\n", at) + 1, at));
    if (now - saidAt < REPEAT_AFTER_MS) return false;
    if (log.length > MAX_LOG_CHARS) renameSync(path, `${path}.1`);
    appendFileSync(path, new Date(now).toISOString() + entry, { mode: PRIVATE_FILE });
  } catch {
    // Without a log, the message counts as new, so that the person still sees it.
  }
  return true;
}
