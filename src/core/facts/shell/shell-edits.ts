import { type FileEdit, patchEdits } from "../file-edits.js";

const SUBSTITUTION = /^(?:\/([^/]*)\/|[\d,$]*) ?s([/|#])((?:\\.|(?!\2)[^\\])*)\2((?:\\.|(?!\2)[^\\])*)\2/s;
const ADDRESSED = /^(?:\/((?:\\.|[^/\\])*)\/|\d+)(?:,(?:\/(?:\\.|[^/\\])*\/|\+?\d+|\$))? ?([aid])(.*)/s;
const MAX_SCRIPT_CHARS = 2000;
const MAX_FILES = 20;

/** The edits of a command that writes, as far as its words show them. For git, `args` start with its command. */
export function shellEdits(
  program: string,
  args: readonly string[],
  targets: readonly string[],
  line: string,
): FileEdit[] {
  if (program === "apply_patch" || program === "patch" || (program === "git" && args[0] === "apply"))
    return patchEdits(line, () => true);
  const plain = args.filter((arg) => arg !== "" && !arg.startsWith("-")).slice(0, MAX_FILES);
  const [verb, ...paths] = program === "git" ? plain : [program, ...plain];
  if (verb === "rm" && !args.includes("--cached")) return paths.filter(hasExtension).map((path) => ({ path }));
  // A file that is given an ending such as `.disabled` is gone from the tests' point of view.
  if (verb === "mv" && paths[1]?.startsWith(`${paths[0]}.`)) return [{ path: paths[0] ?? "" }];
  if (verb === "sed" || verb === "perl") {
    const scripts = paths.flatMap(replacementOf);
    return paths.filter(hasExtension).flatMap((path) => scripts.map((script) => ({ path, ...script })));
  }
  // The line holds the text that is written, which may follow what the file has.
  const before = line.includes(">>") ? "" : undefined;
  return (verb === "tee" ? paths : targets).slice(0, 1).map((path) => ({ path, before, after: line }));
}

function hasExtension(path: string): boolean {
  return /^\S+\.[a-z]{1,5}$/.test(path);
}

/** What a script of sed replaces by what, with its patterns read as plain text. */
function replacementOf(script: string): { before: string; after: string }[] {
  if (script.length > MAX_SCRIPT_CHARS) return [];
  const [, , delimiter, pattern, replacement = ""] = SUBSTITUTION.exec(script) ?? [];
  if (delimiter) {
    const before = plainText(pattern);
    return [{ before, after: plainText(replacement.replace(/&|[\\$]1/, () => before)) }];
  }
  const [, address, command, text] = ADDRESSED.exec(script) ?? [];
  if (command === undefined) return [];
  const [before, added] = [plainText(address), plainText(text)];
  return [{ before, after: command === "d" ? "" : command === "i" ? `${added}\n${before}` : `${before}\n${added}` }];
}

function plainText(pattern = ""): string {
  return pattern.replaceAll("\\n", "\n").replace(/^\^|\\s\*|\\/g, "");
}
