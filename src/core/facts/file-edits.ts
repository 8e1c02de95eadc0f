import { isObject, type Json, type JsonObject } from "../events/json.js";

// Reads the arguments of the clients' edit tools, which name the same things in many ways.

const PATH_FIELDS = ["path", "file_path", "filePath", "file", "filename", "target_file", "notebook_path"];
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
const FILE_HEADER = /^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?!\/dev\/null))(.+)/gm;

export function pathIn(args: Json | undefined): string | undefined {
  return isObject(args) ? firstText(args, PATH_FIELDS) : undefined;
}

export function patchIn(args: Json | undefined): string {
  return (isObject(args) ? firstText(args, PATCH_FIELDS) : typeof args === "string" ? args : undefined) ?? "";
}

export function patchedFiles(patch: string): string[] {
  return Array.from(patch.matchAll(FILE_HEADER), ([, path = ""]) => path.trim());
}

export function replacementIn(args: JsonObject): { before: string; after: string } | undefined {
  for (const [oldField, newField] of OLD_AND_NEW) {
    const [before, after] = [args[oldField], args[newField]];
    if (typeof before === "string" && typeof after === "string") return { before, after };
  }
  return undefined;
}

function firstText(args: JsonObject, fields: readonly string[]): string | undefined {
  return fields.map((field) => args[field]).find((value) => typeof value === "string");
}
