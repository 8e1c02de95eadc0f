import type { FactSettings } from "../../config/settings.js";
import type { EventOf } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { hashJson } from "../../events/hash.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { safeHash } from "../../events/secrets/fingerprints.js";
import { MASK, maskJson } from "../../events/secrets/secrets.js";
import { type Call, echoOf, safePreview } from "../call.js";
import type { CommandFacts } from "../call-facts.js";
import { CHECK_OUTPUT_TYPES, type CheckOutput, readCheckOutput, showsInterrupt } from "../checks/check-output.js";
import { CHECK_RUN_TYPES, type CheckRun, expectedKinds, judgeChecks } from "../checks/checks.js";
import { exitOfJob, type JobReport, jobEndFacts, judgeJob } from "../checks/jobs.js";
import { DEED_RESULT_TYPES, type DeedResult, judgeDeeds } from "../ledger/deeds.js";
import { foundNothingUp } from "../shell/probe.js";
import { FACTS_VERSION, type FactTypes, storedFacts } from "../stored-facts.js";
import { bothEnds } from "../text/words.js";
import { readToolName } from "../tool-name.js";
import { errorPattern } from "./error-pattern.js";
import { outputText, readStructure, type Structure } from "./failure-structure.js";
import {
  readsAsAbsent,
  readsAsDenied,
  readsAsFailure,
  readsAsLasting,
  readsAsNotFound,
  readsAsRefusal,
  readsAsTransient,
  readsAsUnreachable,
} from "./failure-text.js";
import { type JobStatus, readJobStatus } from "./job-status.js";
import { argumentWords, hashWithoutArguments } from "./quoted-arguments.js";
import { agesIn, resultHash, stableResult } from "./volatile.js";

/** What is known of a result. */
export interface ResultFacts {
  /** The tool failed. Neither a red check nor an answer that a job is pending is a failure of the tool. */
  failed?: boolean;
  /** The tool itself refused to run the command. */
  refused?: boolean;
  /** It failed for a reason that may pass by itself: a timeout, 429, 5xx, a lock, or a service that is not up. */
  transient?: boolean;
  /** It failed because the service is not up. This and the next two are worked out only for calls that repeat. */
  unreachable?: boolean;
  /** It failed in silence, or for want of a file, as a look for something that is yet to appear does. */
  absent?: boolean;
  /** It failed for a reason that waiting cannot mend. */
  lasting?: boolean;
  /** It failed for want of a right. */
  denied?: boolean;
  /** Equal for the same ages and idle times, which `hash` leaves out. Worked out only for calls that repeat. */
  ages?: string;
  /** A look-up found nothing. */
  notFound?: boolean;
  /** What it says of the job that was asked about. Worked out only for errors and for calls that repeat. */
  status?: JobStatus;
  /** It shows that its background job was sent Ctrl-C, after which any exit code may follow. */
  interrupted?: boolean;
  /** The line of the error that names its cause, masked. */
  error?: string;
  /** That line without its particulars, which incidents go by. */
  pattern?: string;
  /** Equal for errors that differ only in numbers and ids. */
  cause?: string;
  /** Equal for the same result. Worked out only for errors and for calls that repeat. */
  hash?: string;
  /** Equal for errors that differ only in noise and in what they quote of their calls' arguments. */
  generalHash?: string;
  exitCode?: number;
  /** Characters of output. Absent when the output was not recorded. */
  length?: number;
  /** The checks that ran, at most one of each kind. */
  checks?: CheckRun[];
  /** How the call's deeds ended. */
  deeds?: DeedResult[];
}

const RESULT_FACT_TYPES: FactTypes<ResultFacts> = {
  failed: "boolean",
  refused: "boolean",
  transient: "boolean",
  unreachable: "boolean",
  absent: "boolean",
  lasting: "boolean",
  denied: "boolean",
  ages: "string",
  notFound: "boolean",
  status: ["pending", "finished"],
  interrupted: "boolean",
  error: "string",
  pattern: "string",
  cause: "string",
  hash: "string",
  generalHash: "string",
  exitCode: "number",
  length: "number",
  checks: { listOf: CHECK_RUN_TYPES },
  deeds: { listOf: DEED_RESULT_TYPES },
};

/** `text` is the output as `outputText` gives it. `report` is given if the result tells of a background job. */
export function resultFacts(
  event: EventOf<"tool_result">,
  text: string | undefined,
  made: Call,
  settings: FactSettings,
  report?: JobReport,
): ResultFacts {
  const stored = factsAsRunHasIt(event, made, report) ?? storedFacts(event.facts, RESULT_FACT_TYPES);
  if (stored === undefined) return workOut(event, text, made, settings, report);
  // Facts of version 1 have no pattern.
  if (stored.error !== undefined) stored.pattern ??= errorPattern(stored.error, safePreview(made.argsPreview));
  // The tool may have been taken for a write when this was stored, and the answer to a write is not read for a status.
  if (made.facts.kind === "poll" && text !== MASK)
    stored.status ??= workOut(event, text, made, settings, report).status;
  const { pairing = pairingOf(made) } = storedFacts<{ pairing: string }>(event.facts, { pairing: "string" }) ?? {};
  if (pairing === pairingOf(made) || text === MASK) return stored;
  // Events came out of order, and this result was sealed as the answer to another call. What its text alone told stays.
  const facts = workOut(event, text, made, settings, report);
  const { hash, length, error = facts.error, cause = facts.cause } = stored;
  const pattern = error && errorPattern(error, safePreview(made.argsPreview));
  return facts.failed ? { ...facts, hash, length, error, pattern, cause } : { ...facts, hash, length };
}

/**
 * The facts of a result whose text must go before its run's history is known, as with a held span. They cover what the
 * history may change: that the call is a repeat, that it reads a check's log, and what its command was.
 */
export function factsAheadOfRun(event: EventOf<"tool_result">, made: Call, settings: FactSettings): object {
  const text = outputText(event.output) ?? "";
  const hash = resultHash(text, settings.ignoreResultFields);
  const read = (occurrence: number): object => {
    const facts = workOut(event, text, { ...made, occurrence }, settings, undefined);
    hideError(facts);
    return { version: FACTS_VERSION, ...facts, hash };
  };
  const { key, log, checks } = made.facts;
  const mayShowChecks = key === undefined || (log !== undefined && checks === undefined);
  const printed = mayShowChecks
    ? { version: FACTS_VERSION, ...jobEndFacts({ type: "job_end", job: "", output: event.output }) }
    : undefined;
  return { ...read(1), ifRepeated: read(2), printed };
}

/** Chooses among the readings of `factsAheadOfRun`. */
function factsAsRunHasIt(
  { facts, ok }: EventOf<"tool_result">,
  made: Call,
  report: JobReport | undefined,
): ResultFacts | undefined {
  if (!isObject(facts) || facts.ifRepeated === undefined) return undefined;
  const stored = storedFacts<ResultFacts>(made.occurrence > 1 ? facts.ifRepeated : facts, RESULT_FACT_TYPES);
  const printed = storedFacts<CheckOutput>(facts.printed, CHECK_OUTPUT_TYPES);
  if (!stored || !printed || !(report || made.facts.checks)) return stored;
  const stated = statedFailure(ok, stored.exitCode, {}, made.facts);
  const checks = report
    ? judgeJob(report, printed)
    : judgeChecks(made.facts, printed, { failed: stated, code: stored.exitCode });
  const isRed = checks?.some(({ passed }) => passed === false) === true;
  const failed = !isRed && (stated ?? (stored.failed && !checks?.some(({ passed }) => passed)));
  const status = report ? (report.job.isOver ? "finished" : "pending") : stored.status;
  return { ...stored, checks, failed, status };
}

/** Stands for all of a call that its result's facts depend on. */
export function pairingOf({ facts, tool, occurrence }: Call): string {
  return `${facts.key ?? tool}${occurrence > 1 ? " again" : ""}`;
}

/** Takes the error's words out, for `capture: none`. Errors with one cause still have one pattern. */
export function hideError(facts: ResultFacts): void {
  if (!facts.error || facts.error === MASK) return;
  facts.error = MASK;
  facts.pattern = hidePattern(facts.pattern ?? "");
}

/** What stands in for the pattern of an error, if its words were withheld or are about to be. */
export function withheldPattern(
  { error, facts }: Pick<EventOf<"run_end">, "error" | "facts">,
  withholds = false,
): string | undefined {
  if (error === MASK) return storedFacts<{ pattern: string }>(facts, { pattern: "string" })?.pattern;
  return withholds && error ? hidePattern(errorPattern(excerpt(error))) : undefined;
}

function hidePattern(pattern: string): string {
  return `[masked ${hashJson(pattern)}]`;
}

/** For a result whose call has not come. */
export const UNKNOWN_CALL: Call = {
  ...{ tool: "", step: 0, attempt: 0, occurrence: 1, argsPreview: "" },
  ...{ facts: {}, exempt: false, resultsUnknown: false, isDeliberate: false },
};

function workOut(
  event: EventOf<"tool_result">,
  text: string | undefined,
  made: Call,
  settings: FactSettings,
  report: JobReport | undefined,
): ResultFacts {
  const structure = readStructure(event.output as Json | undefined);
  structure.text = withoutEcho(structure.text, made);
  const printed = structure.text ?? "";
  const exitCode = event.exitCode ?? structure.exitCode;
  // The exit code is that of the job's command, unless this call is a command itself.
  const exited = made.facts.isShell ? made.facts : (report?.job ?? made.facts);
  const stated = statedFailure(event.ok, exitCode, structure, exited);
  const isCareful = settings.failure === "careful";
  const neverStarted = made.facts.isShell === true && exitCode === undefined && (stated ?? readsAsFailure(printed));
  if (isCareful && neverStarted && readsAsRefusal(printed || (text ?? ""))) return { refused: true };

  const checks = checksOf(made, report, structure, stated, exitCode);
  const isRed = checks?.some(({ passed }) => passed === false) === true;
  const hasVerdict = isRed || checks?.some(({ passed }) => passed) === true;
  const failed = stated ?? (!hasVerdict && !event.running && readsAsFailure(printed));
  let status: JobStatus | undefined;
  if (report) status = report.job.isOver ? "finished" : "pending";
  // Some commands say "pending" by their exit code. If the output reads as an error, the call has still failed.
  const mayBeAnswer = failed && !report && exitCode !== undefined && !readsAsFailure(printed);
  // The first time that a call is made, its status matters only if it explains a non-zero exit code.
  if (!report && !hasVerdict && (made.occurrence > 1 || mayBeAnswer)) status = statusOf(made, structure.text ?? text);
  const facts: ResultFacts = {
    failed: false,
    exitCode,
    length: text?.length,
    checks,
    status,
    ages: made.occurrence > 1 && text !== undefined ? agesIn(text) : undefined,
    interrupted: report && showsInterrupt(printed),
    notFound: !made.facts.isShell && text !== undefined && readsAsNotFound(text),
  };
  if (!isCareful) {
    const lowered = text?.toLowerCase() ?? "";
    facts.failed = stated === true || settings.failureWords.some((word) => lowered.includes(word.toLowerCase()));
  } else {
    facts.failed = failed && !isRed && !(mayBeAnswer && status === "pending");
  }
  const { deeds } = report?.job ?? made.facts;
  const exit = report ? exitOfJob(report.job) : { failed: made.facts.isShell ? stated : facts.failed };
  facts.deeds = deeds && judgeDeeds(deeds, printed, exit);
  if (facts.failed && text !== undefined) describeFailure(facts, text, printed, made, settings);
  return facts;
}

function describeFailure(facts: ResultFacts, text: string, printed: string, made: Call, settings: FactSettings): void {
  const { exitCode = 0 } = facts;
  facts.transient = exitCode === 124 || readsAsTransient(text);
  // Whether to wait is a question only for a call that is made again.
  if (made.occurrence > 1) {
    facts.unreachable = foundNothingUp(made.facts.probe, exitCode) || readsAsUnreachable(text);
    facts.transient ||= facts.unreachable;
    facts.lasting = !facts.transient && readsAsLasting(text);
    facts.absent = !facts.lasting && readsAsAbsent(printed || text);
  }
  facts.error = errorLine(printed || text, printed ? "" : text) || undefined;
  facts.pattern = facts.error && errorPattern(facts.error, safePreview(made.argsPreview));
  facts.cause = causeOf(printed || text);
  const stable = stableResult(text, settings.ignoreResultFields);
  facts.hash = hashJson(stable);
  facts.denied = readsAsDenied(printed || text) || undefined;
  const words = made.argumentWords ?? argumentWords(made.argsPreview);
  facts.generalHash = hashWithoutArguments(stable, words, facts.denied === true);
}

function causeOf(message: string): string {
  return safeHash(bothEnds(message.trim(), 300).replace(/\b[a-zA-Z_]{0,40}\d[\w.-]*|\/tmp\/\S+/g, "0"));
}

function checksOf(
  { facts }: Call,
  report: JobReport | undefined,
  structure: Structure,
  failed: boolean | undefined,
  code: number | undefined,
): CheckRun[] | undefined {
  const command = report?.job ?? facts;
  // A tool with any name has run a program if its result has an exit code.
  const hasExited = !report && !facts.isShell && facts.kind === undefined && code !== undefined;
  if (!command.checks && !command.mayCheck && !command.runsCode && !hasExited) return undefined;
  const text = structure.text ?? "";
  const output = readCheckOutput(text, expectedKinds(command));
  output.testTally = structure.failures ?? output.testTally;
  if (report) return judgeJob(report, output);
  // A runner prints more than one line, and a shell that ran it knows its exit code.
  if (facts.isShell && failed && code === undefined && !text.trim().includes("\n")) output.neverRan = true;
  return judgeChecks(facts, output, { failed, code });
}

function statusOf({ tool, facts }: Call, text: string | undefined): JobStatus | undefined {
  // To a call that starts or changes something, "queued" only confirms the request.
  const isQuestion = facts.kind !== "write" && facts.kind !== "send" && !readToolName(tool).startsWork;
  return isQuestion && text !== undefined ? readJobStatus(text) : undefined;
}

/** Whether the flag, else the exit code, else the structure says that it failed. */
function statedFailure(
  ok: boolean | undefined,
  exitCode: number | undefined,
  structure: Structure,
  call: CommandFacts,
): boolean | undefined {
  if (ok !== undefined) return !ok;
  if (exitCode === undefined) return structure.failed;
  // xargs turns its command's exit 1 into 123.
  if (!call.answersByExit || (exitCode !== 1 && exitCode !== 123)) return exitCode !== 0;
  const text = structure.text ?? "";
  // What is printed may come from an earlier command of the line that failed, unless all of them only read.
  return call.kind === "read" ? readsAsFailure(text) : /\S/.test(text);
}

/** A terminal prints the command before its output, and the command's words say nothing of how it went. */
function withoutEcho(text: string | undefined, { facts, argsPreview }: Call): string | undefined {
  if (!facts.isShell || text === undefined) return text;
  const length = facts.echo === undefined ? argsPreview.length : Number.parseInt(facts.echo, 10);
  const opening = text.slice(0, length);
  if (length === 0 || (facts.echo === undefined ? opening !== argsPreview : echoOf(opening) !== facts.echo))
    return text;
  const rest = text.slice(length);
  return /^(?:\r?\n|$)/.test(rest) ? rest : text;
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
