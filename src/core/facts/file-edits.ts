import { isObject, type Json, type JsonObject } from "../events/json.js";

// Reads the arguments of the clients' edit tools, which name the same things in many ways.

/** Without `before` it writes the whole file, and without `after` it deletes it. */
export interface FileEdit {
  path: string;
  before?: string;
  after?: string;
}

const CONTENT_FIELDS = ["content", "contents", "file_text", "text"];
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
const FILE_START = /^(?=\*\*\* \w+ File: |--- \S.*\n\+\+\+ )/m;
const PATCHED_PATH = /^(?:\*\*\* \w+ File: |--- \/dev\/null\n\+\+\+ |--- )([^\t\n]+)/;

/** The edits in a call to an editor, of the files that `isWanted`. */
export function editsIn(args: Json | undefined, deletes: boolean, isWanted: (path: string) => boolean): FileEdit[] {
  const path = pathIn(args);
  if (path === undefined || !isObject(args)) return patchEdits(patchIn(args), isWanted);
  if (!isWanted(path)) return [];
  if (deletes) return [{ path }];
  const replacements = (Array.isArray(args.edits) ? args.edits : [args]).flatMap(
    (edit) => (isObject(edit) && replacementIn(edit)) || [],
  );
  if (replacements.length > 0) return replacements.map((replacement) => ({ path, ...replacement }));
  const inserted = firstText(args, ["new_str", "insert_text"]);
  if (inserted !== undefined) return [{ path, before: "", after: inserted }];
  const content = firstText(args, CONTENT_FIELDS);
  return content === undefined ? [] : [{ path, after: content }];
}

/** Reads a unified diff, or the patch format of `apply_patch`. Lines of context are on both sides. */
export function patchEdits(patch: string, isWanted: (path: string) => boolean): FileEdit[] {
  return patch.split(FILE_START).flatMap((part): FileEdit[] => {
    const path = PATCHED_PATH.exec(part)?.[1]?.trim();
    if (path === undefined || !isWanted(path)) return [];
    if (/^(?:\*\*\* Delete|.*\n\+\+\+ \/dev\/null)/.test(part)) return [{ path }];
    const side = (lines: RegExp): string => part.match(lines)?.join("\n") ?? "";
    const isNew = /^(?:\*\*\* Add|--- \/dev\/null)/.test(part);
    return [{ path, before: isNew ? undefined : side(/(?<=^[- ]).*/gm), after: side(/(?<=^[+ ]).*/gm) }];
  });
}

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
