import type { FactSettings } from "../config/settings.js";
import type { CheckKind, EventOf } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import { type Json, parseEmbeddedJson } from "../events/json.js";
import { maskJson } from "../events/secrets.js";
import type { CallFacts } from "./call-facts.js";
import { readStructure, type Structure } from "./failure-structure.js";
import { readsAsFailure, readsAsNotFound, readsAsTransient } from "./failure-text.js";
import { type FactTypes, storedFacts } from "./stored-facts.js";
import { countTestFailures } from "./test-output.js";
import { resultHash } from "./volatile.js";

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
  /command not found|: not found|is not recognized as|No module named '?(?:pytest|unittest|mypy|flake8)|Missing script|can't open file|no tests (?:ran|found)|file or directory not found|unrecognized arguments|timed out/i;
/** Not executable, not found, and ended by `timeout`, an interrupt or a kill. */
const NEVER_RAN_EXIT_CODES = [124, 126, 127, 130, 137, 143];

export function outputText(output: unknown): string | undefined {
  return output === undefined || typeof output === "string" ? output : JSON.stringify(output);
}

/** `text` is the output as `outputText` gives it. */
export function resultFacts(
  event: EventOf<"tool_result">,
  text: string | undefined,
  call: CallFacts,
  settings: FactSettings,
): ResultFacts {
  const stored = storedFacts(event.facts, RESULT_FACT_TYPES);
  if (stored) return stored;
  const structure = readStructure(event.output as Json | undefined);
  const exitCode = event.exitCode ?? structure.exitCode;
  const stated = statedFailure(event.ok, exitCode, structure, call);
  const facts: ResultFacts = { failed: false, exitCode, length: text?.length };
  addCheck(facts, call, structure, stated);
  if (settings.failure === "keywords") {
    const lowered = text?.toLowerCase() ?? "";
    facts.failed = stated === true || settings.failureWords.some((word) => lowered.includes(word.toLowerCase()));
  } else if (facts.checkPassed !== false) {
    facts.failed = stated ?? (facts.checkPassed === undefined && readsAsFailure(structure.text ?? ""));
  }
  facts.notFound = !call.isShell && text !== undefined && readsAsNotFound(text);
  if (facts.failed && text !== undefined) {
    facts.transient = exitCode === 124 || readsAsTransient(text);
    facts.error = errorLine(structure.text || text, structure.text ? "" : text) || undefined;
    facts.hash = resultHash(text, settings.ignoreResultFields);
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
  const isAnswer = call.answersByExit && (exitCode === 1 || exitCode === 123) && !readsAsFailure(structure.text ?? "");
  return exitCode !== 0 && !isAnswer;
}

function addCheck(facts: ResultFacts, call: CallFacts, structure: Structure, stated: boolean | undefined): void {
  const kind = call.checkKind;
  if (kind === undefined && (!call.isShell || call.kind === "read")) return;
  const tail = (structure.text ?? "").slice(-(kind ? CHECK_TAIL_CHARS : OTHER_TAIL_CHARS));
  const failures = kind === undefined || kind === "test" ? countTestFailures(tail) : undefined;
  // A green summary with a bad exit code of the runner's own is red: a coverage floor, or a crash at the end.
  const exitIsRed = stated === true && kind !== undefined && !call.exitCodeHidden;
  if (failures !== undefined) {
    facts.checkKind = "test";
    facts.checkPassed = failures === 0 && !exitIsRed;
    facts.checkFailures = failures === 0 && exitIsRed ? undefined : failures;
  } else if (kind !== undefined && stated !== undefined && !call.exitCodeHidden) {
    if (stated && (NEVER_RAN_EXIT_CODES.includes(facts.exitCode ?? 0) || NEVER_RAN.test(tail.slice(-600)))) return;
    facts.checkKind = kind;
    facts.checkPassed = !stated;
  }
}

/** A traceback says what went wrong in its last line; most other errors do so in their first. */
function errorLine(message: string, json: string): string {
  const structured = json.length < 10_000 ? parseEmbeddedJson(json) : undefined;
  if (structured !== undefined) return excerpt(JSON.stringify(maskJson(structured)));
  if (!message.includes("Traceback (most recent call")) return excerpt(message);
  const end = message.slice(-2000).trimEnd();
  return excerpt(end.match(/^[\w.]{1,100}(?:Error|Exception)\b.*/gm)?.at(-1) ?? end.slice(end.lastIndexOf("\n") + 1));
}
