import { hashJson } from "../../../core/events/hash.js";
import { parseEmbeddedJson } from "../../../core/events/json.js";
import { asArray, asString } from "../fields.js";

// Reads the calls of a Codex script from its text. The script is never run, so only literals are known.

/** The arguments of a command, as far as they are literals. */
export interface LiteralCommand {
  cmd?: string;
  workdir?: string;
}

const STRING = String.raw`(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\x60(?:[^\x60\\]|\\[\s\S])*\x60)`;
/** The arguments are taken up to the first brace that is in no string. */
const COMMAND_CALL = new RegExp(String.raw`\btools\.exec_command\b(?:\(\s*\{((?:${STRING}|[^"'\x60{}])*)\})?`, "g");
const FIELD = new RegExp(String.raw`(?:^|,)\s*["']?(cmd|workdir)["']?\s*:\s*(${STRING})\s*(?=,|$)|${STRING}`, "g");
/** A longer script is mostly a patch or data, and could overflow the stack of the regular expressions. */
const MAX_SOURCE_CHARS = 100_000;

/** The commands that the script's text runs, in order. */
export function commandsIn(source: unknown): LiteralCommand[] {
  if (typeof source !== "string" || source.length > MAX_SOURCE_CHARS) return [];
  return [...source.matchAll(COMMAND_CALL)].map(([, fields = ""]) => {
    const named = [...fields.matchAll(FIELD)].filter(([, name]) => name);
    return Object.fromEntries(named.map(([, name, literal = ""]) => [name, textOf(literal)]));
  });
}

/**
 * The folder of a script's command, which `earlier` other commands precede. Undefined means the session's folder. A
 * folder that is not a literal gets a placeholder, which repeats only when the same script reaches the same command.
 */
export function folderOf(script: { id?: string; source: string }, cmd: unknown, earlier: number): string | undefined {
  const { id, source } = script;
  const mentions = source.split("workdir").length - 1;
  if (mentions === 0) return undefined;
  const commands = commandsIn(source);
  const folders = new Set(commands.filter((each) => (each.cmd ?? cmd) === cmd).map(({ workdir }) => workdir));
  const areAllLiterals = commands.filter(({ workdir }) => workdir !== undefined).length === mentions;
  if (areAllLiterals && folders.size === 1) return [...folders][0];
  // What a script loads from an earlier one may differ each time.
  return `(unknown ${hashJson([/\bload\(/.test(source) ? (id ?? "") : source, earlier])})`;
}

/** Picks, among scripts that run concurrently, those whose text suggests that they made a call. */
export function likelyCallers<Script extends { source: unknown }>(
  scripts: Script[],
  tool: string,
  command: unknown,
): Script[] {
  if (scripts.length < 2) return scripts;
  const withCommand = scripts.filter(({ source }) => commandsIn(source).some(({ cmd }) => cmd && cmd === command));
  const withTool = scripts.filter(({ source }) => String(source).includes(`tools.${tool}`));
  return [withCommand, withTool].find((callers) => callers.length > 0) ?? scripts;
}

function textOf(literal: string): string | undefined {
  if (literal.startsWith("`") && literal.includes("${")) return undefined;
  const escaped = literal.slice(1, -1).replace(/\\[\s\S]|["\n\t]/g, (piece) => {
    if (piece.length === 1) return JSON.stringify(piece).slice(1, -1);
    return /["\\bfnrtu]$/.test(piece) ? piece : piece.slice(1);
  });
  return asString(asArray(parseEmbeddedJson(`["${escaped}"]`))[0]);
}
