import type { FactSettings } from "../config/settings.js";
import type { CheckKind, EventOf } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import { type Json, parseEmbeddedJson } from "../events/json.js";
import { maskJson } from "../events/secrets.js";
import type { Call } from "./call.js";
import type { CallFacts } from "./call-facts.js";
import { readStructure, type Structure } from "./failure-structure.js";
import { readsAsFailure, readsAsNotFound, readsAsTransient } from "./failure-text.js";
import { keepLast } from "./keep-last.js";
import { type FactTypes, storedFacts } from "./stored-facts.js";
import { countTalliedFailures, countTestFailures } from "./test-output.js";
import { resultHash } from "./volatile.js";
import { bothEnds } from "./words.js";

/** What is known of a result. */
export interface ResultFacts {
  /** The tool failed. A check that ran and is red is no failure of the tool. */
  failed?: boolean;
  /** It failed with a timeout, 429 or 5xx. */
  transient?: boolean;
  /** A look-up found nothing. */
  notFound?: boolean;
  /** The telling line of the error, masked. */
  error?: string;
  /** Equal for the same result. Worked out only for errors and for calls that repeat. */
  hash?: string;
  exitCode?: number;
  /** Characters of output. Absent when the output was not recorded. */
  length?: number;
  /** Set when a check ran to a result. */
  checkKind?: CheckKind;
  checkPassed?: boolean;
  checkFailures?: number;
}

const RESULT_FACT_TYPES: FactTypes<ResultFacts> = {
  failed: "boolean",
  transient: "boolean",
  notFound: "boolean",
  error: "string",
  hash: "string",
  exitCode: "number",
  length: "number",
  checkKind: ["test", "lint", "typecheck"],
  checkPassed: "boolean",
  checkFailures: "number",
};

/** A summary stands at the end. For a command not known to be a check, only the very end is worth a look. */
const CHECK_TAIL_CHARS = 200_000;
const OTHER_TAIL_CHARS = 400;
const NEVER_RAN =
  /command not found|: not found|is not recognized as|No module named '?(?:pytest|unittest|mypy|flake8)|Missing script|can't open file|no tests (?:ran|found)|file or directory not found|unrecognized arguments|^=* ?\d+ deselected|timed out/im;
/** No exit at all, not executable, not found, and ended by `timeout`, an interrupt or a kill. */
const NEVER_RAN_EXIT_CODES = [-1, 124, 126, 127, 130, 137, 143];

const isTransient = keepLast(readsAsTransient);
const errorLineOf = keepLast(errorLine);
const hashOf = keepLast(resultHash);
const testFailuresIn = keepLast(countTestFailures);
const isNotFound = keepLast(readsAsNotFound);
const isFailure = keepLast(readsAsFailure);

export function outputText(output: unknown): string | undefined {
  return output === undefined || typeof output === "string" ? output : JSON.stringify(output);
}

/** `text` is the output as `outputText` gives it. */
export function resultFacts(
  event: EventOf<"tool_result">,
  text: string | undefined,
  made: Call,
  settings: FactSettings,
): ResultFacts {
  const call = made.facts;
  const stored = storedFacts(event.facts, RESULT_FACT_TYPES);
  if (stored) return stored;
  const structure = readStructure(event.output as Json | undefined);
  structure.text = withoutEcho(structure.text, made);
  const exitCode = event.exitCode ?? structure.exitCode;
  const stated = statedFailure(event.ok, exitCode, structure, call);
  const facts: ResultFacts = {
    failed: false,
    exitCode,
    length: text?.length,
    // All are there from the start, since code that meets objects of one shape only is much faster.
    checkKind: undefined,
    checkPassed: undefined,
    checkFailures: undefined,
    notFound: false,
    transient: undefined,
    error: undefined,
    hash: undefined,
  };
  addCheck(facts, call, structure, stated);
  if (settings.failure === "keywords") {
    const lowered = text?.toLowerCase() ?? "";
    facts.failed = stated === true || settings.failureWords.some((word) => lowered.includes(word.toLowerCase()));
  } else if (facts.checkPassed !== false) {
    facts.failed = stated ?? (facts.checkPassed === undefined && isFailure(structure.text ?? ""));
  }
  facts.notFound = !call.isShell && text !== undefined && isNotFound(text);
  if (facts.failed && text !== undefined) {
    facts.transient = exitCode === 124 || isTransient(text);
    facts.error = errorLineOf(structure.text || text, structure.text ? "" : text) || undefined;
    facts.hash = hashOf(text, settings.ignoreResultFields);
  }
  return facts;
}

/** Whether the flag, else the exit code, else the structure says that it failed. */
function statedFailure(
  ok: boolean | undefined,
  exitCode: number | undefined,
  structure: Structure,
  call: CallFacts,
): boolean | undefined {
  if (ok !== undefined) return !ok;
  if (exitCode === undefined) return structure.failed;
  // xargs turns its command's exit 1 into 123.
  if (!call.answersByExit || (exitCode !== 1 && exitCode !== 123)) return exitCode !== 0;
  const text = structure.text ?? "";
  // What is printed may come from an earlier command of the line that failed, unless all of them only read.
  return call.kind === "read" ? isFailure(text) : /\S/.test(text);
}

/** A terminal prints the command before its output, and the command's words say nothing of how it went. */
function withoutEcho(text: string | undefined, { facts, argsPreview }: Call): string | undefined {
  if (!facts.isShell || argsPreview === "" || !text?.startsWith(argsPreview)) return text;
  const rest = text.slice(argsPreview.length);
  return /^(?:\r?\n|$)/.test(rest) ? rest : text;
}

function addCheck(facts: ResultFacts, call: CallFacts, structure: Structure, stated: boolean | undefined): void {
  const kind = call.checkKind;
  if (kind === undefined && (!call.isShell || call.kind === "read")) return;
  const text = structure.text ?? "";
  const tail = text.slice(-(kind ? CHECK_TAIL_CHARS : OTHER_TAIL_CHARS));
  const summarised = kind === undefined || kind === "test" ? testFailuresIn(tail) : undefined;
  const failures = summarised ?? (kind === "test" ? (structure.failures ?? countTalliedFailures(tail)) : undefined);
  // A green summary with a bad exit code of the runner's own is red: a coverage floor, or a crash at the end.
  const exitIsRed = stated === true && kind !== undefined && !call.exitCodeHidden;
  if (failures !== undefined) {
    facts.checkKind = "test";
    facts.checkPassed = failures === 0 && !exitIsRed;
    facts.checkFailures = failures === 0 && exitIsRed ? undefined : failures;
  } else if (kind !== undefined && stated !== undefined && !call.exitCodeHidden) {
    const neverRan = NEVER_RAN_EXIT_CODES.includes(facts.exitCode ?? 0) || NEVER_RAN.test(bothEnds(text, 400));
    if (stated && neverRan) return;
    facts.checkKind = kind;
    facts.checkPassed = !stated;
  }
}

/** A traceback says what went wrong in its last line; most other errors do so in their first. */
function errorLine(message: string, json: string): string {
  const structured = json.length < 10_000 ? parseEmbeddedJson(json) : undefined;
  if (structured !== undefined) return excerpt(JSON.stringify(maskJson(structured)));
  const exception = message
    .slice(-2000)
    .match(/^[\w.]{1,100}(?:Error|Exception)\b.*/gm)
    ?.at(-1);
  if (exception) return excerpt(exception);
  // A build prints its progress first.
  const opening = message.slice(0, 8000);
  const mark = opening.search(/\b(?:error|fatal)\b(?:\[\w{1,9}\])?:/i);
  return excerpt(mark === -1 ? message : opening.slice(opening.lastIndexOf("\n", mark) + 1));
}
