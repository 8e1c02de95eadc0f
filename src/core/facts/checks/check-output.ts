import type { CheckKind } from "../../events/event.js";
import { stripTerminalCodes } from "../../events/excerpt.js";
import { resultHash } from "../results/volatile.js";
import type { FactTypes } from "../stored-facts.js";
import { bothEnds } from "../text/words.js";
import { countLintFailures, countTalliedProblems, countTypeErrors } from "./lint-output.js";
import { type TestNames, testNamesIn } from "./test-names.js";
import { countTalliedFailures, countTestFailures } from "./test-output.js";

/** What output says of checks. For each kind: the failures that its summary states. */
export interface CheckOutput extends Partial<Record<CheckKind, number>> {
  /** Counts in a form so loose that they hold only for a command that is known to be such a check. */
  testTally?: number;
  lintTally?: number;
  /** Someone ended it with Ctrl-C. */
  interrupted?: boolean;
  /** It reports some failure. This and the next two are read only where a summary is missing or red. */
  showsFailure?: boolean;
  /** A task runner says that its task failed. */
  taskFailed?: boolean;
  /** The runner is missing, found nothing to run, or was cut off. */
  neverRan?: boolean;
  /** Equal for tests that fail in the same way. */
  signature?: string;
  failing?: TestNames;
}

export const CHECK_OUTPUT_TYPES: FactTypes<CheckOutput> = {
  test: "number",
  lint: "number",
  typecheck: "number",
  testTally: "number",
  lintTally: "number",
  interrupted: "boolean",
  showsFailure: "boolean",
  taskFailed: "boolean",
  neverRan: "boolean",
  signature: "string",
  failing: "string",
};

/** A summary stands at the end. For a kind of check that the command does not name, only the very end counts. */
const NAMED_TAIL_CHARS = 200_000;
const OTHER_TAIL_CHARS = 400;
/** A table of coverage may follow a green summary. */
const GREEN_TAIL_CHARS = 4000;
/** What mise, Turborepo and Compose put before each line of a task. */
const TASK_PREFIX =
  /^(?:\[[a-z][\w:.-]{0,40}\] |[@a-z][\w/-]{0,40}:[a-z][\w:-]{0,30}: |[a-z][\w-]{0,40}-\d {1,20}\| )/gm;
const NEVER_RAN =
  /command not found|: not found|is not recognized as|No module named '?(?:pytest|unittest|mypy|flake8)|Missing script|No rule to make target|\bno task\b|can't open file|\bcd:.{0,200}no such file|no matches found|no tests (?:ran|found)|file or directory not found|unrecognized arguments|^=* ?\d+ deselected|timed out/im;
const TASK_FAILED =
  /^(?:g?make(?:\[\d\])?: \*\*\* |ERROR task failed|error: Recipe .{1,80} failed|task: Failed to run| ?ELIFECYCLE|error Command failed)/m;
const FAILURE_REPORT =
  /^[^\w\n]{0,8}(?:FAIL|FAILED|ERROR|[Ee]rror|panic|not ok)\b|^\S{1,200}\.\w{1,6}:\d{1,7}:\d{1,4}: /m;
/** A line that says what failed, where, or with which values. */
const FAILURE_DETAIL =
  /fail|error|assert|expect|panic|exception|received|actual|\bwant\b|\bgot\b|\w\.\w{1,6}:\d|^\s{0,8}[E✕✗×●] /i;
/** A test that passes may have "error" in its name. */
const PASSED_LINE = /PASS|=== RUN|\bok$|✓/;
const INTERRUPT = /\^C|^signal: interrupt|KeyboardInterrupt/m;
/** Numbers that change from run to run, or with every edit. Other small numbers may name a step or a test case. */
const VARYING_NUMBERS = new RegExp(
  [
    // Ids, ports and dates.
    "\\b(?=[a-f]{0,30}\\d)[\\da-f]{4,}(?:[-/][\\da-f]+)*\\b|\\d{3,}",
    // Line numbers and times.
    "(?<=\\w:|\\bline |^\\W{0,12})\\d+|\\d+(?=:\\d)",
    // Timings, and the count of the tests that are not at issue.
    "\\b[\\d.]{1,12} ?(?:ms|s|passed|total)\\b",
  ].join("|"),
  "g",
);
/** Numbers in these lines are ignored: an assertion that fails with another value is still the same failure. */
const COMPARISON = /assert|expected|received|actual|\bwant\b|\bgot\b/i;
const MAX_DETAILS = 60;

/** `named` are the kinds of check that the command is thought to run. */
export function readCheckOutput(text: string, named: readonly CheckKind[]): CheckOutput {
  const tail = text.slice(named.length > 0 ? -NAMED_TAIL_CHARS : -GREEN_TAIL_CHARS);
  const shown = stripTerminalCodes(tail);
  const plain = shown.slice(-OTHER_TAIL_CHARS).search(TASK_PREFIX) === -1 ? shown : shown.replace(TASK_PREFIX, "");
  const partFor = (kind: CheckKind): string => (named.includes(kind) ? plain : plain.slice(-OTHER_TAIL_CHARS));
  const output: CheckOutput = {
    test: countTestFailures(partFor("test")),
    lint: countLintFailures(partFor("lint")),
    typecheck: countTypeErrors(partFor("typecheck")),
  };
  if (output.test === undefined && named.includes("test")) output.testTally = countTalliedFailures(plain);
  else if (output.test === undefined && plain.length > OTHER_TAIL_CHARS) {
    if (countTestFailures(plain.slice(-GREEN_TAIL_CHARS)) === 0) output.test = 0;
  }
  if (output.lint === undefined && named.includes("lint")) output.lintTally = countTalliedProblems(plain);
  const hasRedSummary = Boolean(output.test || output.lint || output.typecheck);
  if (named.length === 0 && !hasRedSummary) return output;
  const hasSummaries = named.every((kind) => output[kind] !== undefined);
  output.interrupted = showsInterrupt(plain);
  output.showsFailure = hasRedSummary || (!hasSummaries && FAILURE_REPORT.test(plain));
  output.taskFailed = !hasSummaries && TASK_FAILED.test(plain.slice(-2000));
  output.neverRan = !hasSummaries && NEVER_RAN.test(bothEnds(text, 400));
  if (!(output.test ?? named.includes("test"))) return output;
  const details = failureDetails(plain);
  output.signature = signatureOf(details);
  output.failing = testNamesIn(details.filter((line) => !PASSED_LINE.test(line)).join("\n")) || undefined;
  return output;
}

export function showsInterrupt(text: string): boolean {
  return INTERRUPT.test(text.slice(-OTHER_TAIL_CHARS));
}

function failureDetails(text: string): string[] {
  const details = text.split("\n").filter((line) => FAILURE_DETAIL.test(line));
  return details.slice(-MAX_DETAILS).map((line) => line.slice(0, 300));
}

/** The lines are sorted, because tests that run in parallel report in any order. */
function signatureOf(lines: readonly string[]): string {
  const details = lines
    .map((line) => line.replace(VARYING_NUMBERS, "0").trim())
    .map((line) => (COMPARISON.test(line) ? line.replace(/(?<!\w)-?\d[\d.]*/g, "0") : line));
  return resultHash([...new Set(details)].sort().join("\n"), []);
}
