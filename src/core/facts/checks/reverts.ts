import { isObject, type Json } from "../../events/json.js";
import { patchIn, replacementIn } from "../file-edits.js";
import { isSourceFile } from "../file-kinds.js";

/** `maybe`: it replaces code in a way that does not show what stood there before. */
export type Revert = "surely" | "maybe";

// An edit's sum is the weight of the characters that it adds, less that of those it removes. Context cancels out, so
// edits that undo each other add up to zero however they were written, and no text has to be kept to tell.

/** Longer edits rewrite a file, and are not undone by another edit. */
const MAX_EDIT_CHARS = 20_000;
const BACKUP = /[._-](?:bak|backup|orig|original|save|saved|old|good)\b|~$|^\/tmp\//;
const TEST_FILE = /(?:^|[/._-])(?:tests?|specs?|repro)(?:[/._-]|$)/i;

/** The sum of a call to an editor. Zero if its arguments do not show what it replaces. */
export function editSum(args: Json | undefined): number {
  if (typeof args === "string") return patchSum(args);
  if (!isObject(args)) return 0;
  if (Array.isArray(args.edits)) return args.edits.reduce<number>((sum, edit) => (sum + editSum(edit)) | 0, 0);
  const replacement = replacementIn(args);
  return replacement ? replacementSum(replacement.before, replacement.after) : patchSum(patchIn(args));
}

/** What a call that edits or deletes code may undo. `sum` is its `editSum`, which tells more where there is one. */
export function revertOfEdit(args: Json | undefined, sum: number): Revert | undefined {
  if (isObject(args) && args.command === "undo_edit") return "surely";
  const deleted = /^\*\*\* Delete File: (.+)/m.exec(patchIn(args).slice(0, MAX_EDIT_CHARS))?.[1];
  if (deleted !== undefined) return TEST_FILE.test(deleted) ? "surely" : "maybe";
  return sum === 0 ? "maybe" : undefined;
}

/** Whether a command line holds a script that writes files, which is how agents often edit from a shell. */
export function scriptWritesFiles(line: string): boolean {
  return /\.write(?:_text|FileSync)?\(/.test(line.slice(0, MAX_EDIT_CHARS));
}

/** Whether a command puts files back as they were. For git, `args` start with its command. */
export function isRevertCommand(program: string, args: readonly string[]): boolean {
  const has = (...flags: string[]): boolean => args.some((arg) => flags.includes(arg));
  const paths = args.filter((arg) => !arg.startsWith("-"));
  if (program === "cp" || program === "mv") return BACKUP.test(paths[0] ?? "") && isSourceFile(paths.at(-1) ?? "");
  // Agents delete a test that they wrote only to reproduce a fault.
  if (program === "rm") return paths.some((path) => isSourceFile(path) && TEST_FILE.test(path));
  if (program === "patch") return has("-R", "--reverse");
  if (program !== "git") return false;
  // A branch, a folder and the whole tree have no extension.
  const files = paths.filter((path) => /\w\.[a-z]{1,5}$/.test(path));
  if (files.length > 0 && args[0] !== "apply" && !files.some(isSourceFile)) return false;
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
    case "clean":
      return !has("-n", "--dry-run");
    default:
      return args[0] === "revert" || has("--abort");
  }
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
