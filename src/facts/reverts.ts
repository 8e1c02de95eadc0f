import { isObject, type Json } from "../events/json.js";

// An edit's sum is the weight of the characters that it adds, less that of those it removes. Context cancels out, so
// edits that undo each other add up to zero however they were written, and no text has to be kept to tell.

const OLD_AND_NEW = [
  ["old_string", "new_string"],
  ["oldString", "newString"],
  ["old_str", "new_str"],
  ["old_text", "new_text"],
  ["oldText", "newText"],
  ["old", "new"],
  ["search", "replace"],
  ["find", "replace"],
] as const;
const PATCH_FIELDS = ["patch", "diff", "input", "command"];
/** Longer edits rewrite a file, and are not undone by another edit. */
const MAX_EDIT_CHARS = 20_000;
const SUBSTITUTION = /(?:^|[\s;\d/])s([/|#])((?:\\.|(?!\1)[^\\]){0,500})\1((?:\\.|(?!\1)[^\\]){0,500})\1/;
const BACKUP = /(?:[._-](?:bak|backup|orig|original|save|saved|old|good)|~)$|^\/tmp\//;
const TEST_FILE = /(?:^|[/._-])(?:tests?|specs?|repro)(?:[/._-]|$)/i;

/** The sum of a call to an editor. Zero if its arguments do not show what it replaces. */
export function editSum(args: Json | undefined): number {
  if (typeof args === "string") return patchSum(args);
  if (!isObject(args)) return 0;
  if (Array.isArray(args.edits)) return args.edits.reduce<number>((sum, edit) => (sum + editSum(edit)) | 0, 0);
  for (const [oldField, newField] of OLD_AND_NEW) {
    const [removed, added] = [args[oldField], args[newField]];
    if (typeof removed === "string" && typeof added === "string") return replacementSum(removed, added);
  }
  return patchSum(patchIn(args));
}

/** The sum of `sed` or `perl` with these arguments. */
export function substitutionSum(args: readonly string[]): number {
  const [, , removed = "", added = ""] = SUBSTITUTION.exec(args.join(" ").slice(0, 2000)) ?? [];
  return replacementSum(removed.replaceAll("\\", ""), added.replaceAll("\\", ""));
}

/** Whether an editor's call takes back an edit, or deletes a test that was written to show a fault. */
export function isRevertingEdit(args: Json | undefined): boolean {
  if (isObject(args) && args.command === "undo_edit") return true;
  const deleted = /^\*\*\* Delete File: (.+)/m.exec(patchIn(args).slice(0, MAX_EDIT_CHARS))?.[1];
  return deleted !== undefined && TEST_FILE.test(deleted);
}

/** Whether a command puts files back as they were. For git, `args` start with its command. */
export function isRevertCommand(program: string, args: readonly string[]): boolean {
  const has = (...flags: string[]): boolean => args.some((arg) => flags.includes(arg));
  const paths = args.filter((arg) => !arg.startsWith("-"));
  if (program === "cp" || program === "mv") return BACKUP.test(paths[0] ?? "");
  if (program === "rm") return paths.some((path) => TEST_FILE.test(path));
  if (program === "patch") return has("-R", "--reverse");
  if (program !== "git") return false;
  switch (args[0]) {
    case "checkout":
    case "switch":
      return !has("-b", "-B", "-c", "-C");
    case "restore":
      return !has("--staged", "-S") || has("--worktree", "-W");
    case "stash":
      return !has("list", "show", "drop", "clear");
    case "reset":
      return has("--hard");
    case "apply":
      return has("-R", "--reverse");
    default:
      return args[0] === "revert" || args[0] === "clean" || has("--abort");
  }
}

function patchIn(args: Json | undefined): string {
  const texts = isObject(args) ? PATCH_FIELDS.map((field) => args[field]) : [args];
  return texts.find((text) => typeof text === "string") ?? "";
}

function patchSum(patch: string): number {
  if (patch.length > MAX_EDIT_CHARS) return 0;
  const linesOf = (pattern: RegExp): string => patch.match(pattern)?.join("") ?? "";
  return replacementSum(linesOf(/(?<=^-)(?!-- ).*/gm), linesOf(/(?<=^\+)(?!\+\+ ).*/gm));
}

function replacementSum(removed: string, added: string): number {
  return removed.length + added.length > MAX_EDIT_CHARS ? 0 : (weightOf(added) - weightOf(removed)) | 0;
}

function weightOf(text: string): number {
  let weight = 0;
  for (let index = 0; index < text.length; index++) {
    const spread = Math.imul(text.charCodeAt(index), 0x9e3779b1);
    weight = (weight + Math.imul(spread ^ (spread >>> 15), 0x85ebca6b)) | 0;
  }
  return weight;
}
