import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { Diagnostic } from "../consumer.js";
import { hasOtherName, hasTraceName } from "./file-names.js";
import { sideFileAt } from "./other-formats.js";
import { causeOf } from "./system-error.js";

export interface FoundFile {
  path: string;
  /** Given by the user, rather than found in a folder. */
  named: boolean;
  /** Absent for standard input and pipes. */
  size?: number;
}

interface FoundFiles {
  files: FoundFile[];
  problems: Diagnostic[];
  /** Each with the reason. */
  skipped: Diagnostic[];
  tooOld: number;
}

const IGNORED_FOLDERS = new Set([".git", "node_modules"]);
/** Claude Code saves large tool outputs in this folder. They are passed over, since they may look like traces. */
const SAVED_OUTPUTS = /[\\/][\da-f-]{36}[\\/]tool-results$/;

/** A database keeps its latest changes in another file, so its own time may be old. */
const DATABASE_NAME = /\.(?:db|sqlite)$/;

/** Lists each file once: the paths in the order given, and what is in a folder in the order of its paths. */
export function findFiles(paths: string[], modifiedSince = Number.NEGATIVE_INFINITY): FoundFiles {
  const found: FoundFiles = { files: [], problems: [], skipped: [], tooOld: 0 };
  const named = new Set(paths.map(realPath));
  const seen = new Set<string>();

  function visit(path: string, real: string): void {
    if (seen.has(real)) return;
    seen.add(real);
    try {
      if (real === "-") found.files.push({ path, named: true });
      else add(path, real, statSync(path));
    } catch (error) {
      if (named.has(real) || hasTraceName(path)) found.problems.push({ source: path, message: causeOf(error) });
      else found.skipped.push({ source: path, message: causeOf(error) });
    }
  }

  function add(path: string, real: string, stats: Stats): void {
    const reason = stats.isDirectory() || named.has(real) ? undefined : whyNotOpened(path, stats);
    if (stats.isDirectory()) enter(path, real);
    else if (reason !== undefined) found.skipped.push({ source: path, message: reason });
    else if (!stats.isFile()) found.files.push({ path, named: true });
    else if (stats.mtimeMs < modifiedSince && !DATABASE_NAME.test(path)) found.tooOld++;
    else found.files.push({ path, named: named.has(real), size: stats.size });
  }

  function enter(folder: string, real: string): void {
    const prefix = folder.endsWith("/") || folder.endsWith(sep) ? folder : folder + sep;
    try {
      const entries = readdirSync(folder, { withFileTypes: true })
        .filter((entry) => !IGNORED_FOLDERS.has(entry.name) && !SAVED_OUTPUTS.test(join(real, entry.name)))
        .map((entry) => ({ entry, key: entry.isDirectory() ? `${entry.name}/` : entry.name }))
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      for (const { entry } of entries) {
        const path = prefix + entry.name;
        visit(path, entry.isSymbolicLink() ? realPath(path) : join(real, entry.name));
      }
    } catch (error) {
      found.problems.push({ source: folder, message: causeOf(error) });
    }
  }

  for (const path of paths) visit(path, realPath(path));
  return found;
}

function whyNotOpened(path: string, stats: Stats): string | undefined {
  if (!stats.isFile()) return "no regular file";
  return hasOtherName(path) ? "a document, code or media, by its name" : sideFileAt(resolve(path));
}

function realPath(path: string): string {
  if (path === "-") return path;
  try {
    return realpathSync.native(path);
  } catch {
    // A pipe has no real path, and a missing file is reported when it is opened.
    return resolve(path);
  }
}
