import { hashJson } from "../events/hash.js";

const PROSE_OR_DATA = /\.(?:md|mdx|rst|txt|log|out|csv|tsv|patch|diff|bak|adoc)$|^\/(?:dev|tmp)\//i;
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|py[ix]?|rb|go|rs|java|kts?|scala|[ch](?:c|pp|xx)?|cs|php|swift|exs?|lua|sh|sql|vue|svelte|dart|zig)$/i;

export function isProseOrData(path: string): boolean {
  return PROSE_OR_DATA.test(path);
}

export function isSourceFile(path: string): boolean {
  return SOURCE_FILE.test(path) && !isProseOrData(path);
}

export function isLogFile(path: string): boolean {
  return /\.(?:log|out|txt)$/.test(path);
}

/** A file is identified by its base name, since a reply, the shell and a file tool seldom spell a path alike. */
export function fileKey(path: string): string {
  return hashJson(path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).toLowerCase());
}
