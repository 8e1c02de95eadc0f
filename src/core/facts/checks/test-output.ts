import { stripTerminalCodes } from "../../events/excerpt.js";

/** Gives the number of failures that a runner's summary states, or undefined if the text holds none of its summaries. */
type SummaryParser = (output: string) => number | undefined;

function lastMatch(output: string, pattern: RegExp): RegExpMatchArray | undefined {
  let last: RegExpMatchArray | undefined;
  for (let match = pattern.exec(output); match; match = pattern.exec(output)) last = match;
  return last;
}

/** Adds up the first group of every match; undefined without a match. */
function total(text: string, pattern: RegExp): number | undefined {
  let sum: number | undefined;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) sum = (sum ?? 0) + Number(match[1] ?? 1);
  return sum;
}

function pytest(output: string): number | undefined {
  const summary = lastMatch(
    output,
    /^(?:=+ )?((?:\d{1,9} (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests \w{6}),? ){1,9})(?:in [\d.]{1,12} ?s|=|$)|^(\d{1,9} failed, \d{1,9} passed|\d{1,9} passed, \d{1,9} failed)/gm,
  );
  const counts = summary?.[1] ?? summary?.[2];
  if (counts === undefined || !/passed|failed|error/.test(counts)) return undefined;
  return total(counts, /(\d+) (?:failed|error)/g) ?? 0;
}

function unittest(output: string): number | undefined {
  const summary = lastMatch(
    output,
    /^Ran (\d{1,9}) tests? in [\d.]{1,12}s\s{1,6}(OK|FAILED)(?: \(([^)\n]{0,200})\))?/gm,
  );
  // `tail -1` leaves only the verdict.
  const counts = summary ? summary[3] : lastMatch(output, /^FAILED \(((?:failures|errors)=[^)\n]{1,200})\)/gm)?.[1];
  if ((summary ?? counts) === undefined || summary?.[1] === "0") return undefined;
  if (summary?.[2] === "OK") return 0;
  return total(counts ?? "", /(?<!expected )(?:failures|errors|unexpected successes)=(\d+)/g) ?? 1;
}

/** A suite that cannot even load fails without a failed test, so the line for files counts too. */
function jestOrVitest(output: string): number | undefined {
  const tests = lastMatch(
    output,
    /^ {0,8}Tests:? {1,12}((?:\d{1,9} (?:failed|passed|skipped|todo|total)|no tests).*)/gm,
  );
  if (tests === undefined) return undefined;
  const files = lastMatch(output, /^ {0,8}Test (?:Suites:|Files) {1,12}(\d{1,9}) failed/gm);
  const failed = total(tests[1] ?? "", /\b(\d{1,9}) failed/g) ?? Number(files?.[1] ?? 0);
  return failed > 0 || tests[1]?.includes("passed") ? failed : undefined;
}

function nodeTestOrTap(output: string): number | undefined {
  const failed = lastMatch(output, /^[#ℹ] fail {1,4}(\d{1,9})\r?$/gm);
  if (failed) return Number(failed[1]);
  if (/^[#ℹ] pass {1,4}\d/m.test(output)) return 0;
  if (!/^1\.\.[1-9]\d{0,9}\r?$/m.test(output) || !/^(?:not )?ok\b/m.test(output)) return undefined;
  return total(output, /^not ok\b(?!.*# (?:TODO|SKIP))/gim) ?? 0;
}

function mocha(output: string): number | undefined {
  if (!/^ {0,4}\d{1,9} passing\b/m.test(output)) return undefined;
  return Number(lastMatch(output, /^ {0,4}(\d{1,9}) failing\b/gm)?.[1] ?? 0);
}

/** Its counts stand on lines of their own, and only the one for passed tests has a time. */
function playwright(output: string): number | undefined {
  if (!/^ {0,4}\d{1,9} passed \([\d.]{1,9}m?[sm]\)/m.test(output)) return undefined;
  return Number(lastMatch(output, /^ {0,4}(\d{1,9}) failed\r?$/gm)?.[1] ?? 0);
}

function goTest(output: string): number | undefined {
  return (
    total(output, /^--- FAIL: /gm) ??
    total(output, /^FAIL[ \t]{1,8}\S{1,200}[ \t]{1,8}(?:[\d.]{1,12}s|\[\w{5} failed\])/gm) ??
    // `tail` may leave only the packages that passed, and the verdict on all of them.
    (/\nFAIL\r?$/m.test(output) && /^ok[ \t]/m.test(output) ? 1 : undefined) ??
    (/^ok[ \t]{1,8}\S{1,200}[ \t]{1,8}(?:[\d.]{1,12}s|\(cached\))/m.test(output) ? 0 : undefined)
  );
}

function cargoTest(output: string): number | undefined {
  return total(output, /^test result: (?:ok|FAILED)\. \d{1,9} passed; (\d{1,9}) failed/gm);
}

/** The lines for single classes go on with "Time elapsed"; those for whole modules do not. */
function maven(output: string): number | undefined {
  const lines = [...output.matchAll(/Tests run: \d{1,9}, Failures: (\d{1,9}), Errors: (\d{1,9})(.{0,60})/g)];
  const modules = lines.filter((line) => !line[3]?.includes("Time elapsed"));
  if (lines.length === 0) return undefined;
  return (modules.length > 0 ? modules : lines).reduce((sum, line) => sum + Number(line[1]) + Number(line[2]), 0);
}

/** Each parser, with a part of all its summaries. Most output has none, and the part is quicker to look for. */
const PARSERS: readonly [SummaryParser, RegExp][] = [
  [pytest, /\d (?:passed|failed|error)/],
  [unittest, /Ran \d|FAILED \(/],
  [jestOrVitest, /Tests/],
  [nodeTestOrTap, /[#ℹ] (?:fail|pass) |1\.\.\d/],
  [mocha, / passing/],
  [playwright, / passed \(/],
  [goTest, /FAIL|ok[ \t]/],
  [cargoTest, /test result: /],
  [maven, /Tests run: /],
];

/** The failures that test output states: 0 for a green summary, and undefined when there is no summary. */
export function countTestFailures(output: string): number | undefined {
  const plain = stripTerminalCodes(output);
  let failures: number | undefined;
  for (const [parse, hint] of PARSERS) {
    const count = hint.test(plain) ? parse(plain) : undefined;
    if (count !== undefined) failures = Math.max(failures ?? 0, count);
  }
  return failures;
}

const TALLY_LINE = /\b\d{1,9} (?:passed|examples?|tests?|runs?|specs?)\b|\b(?:Passed|Tests): {1,8}\d/;
const BAD_COUNT =
  /\b(\d{1,9}) (?:tests? )?(?:failed|failures?|errors?|exceptions?)\b|\b(?:Failed|Failures|Errors): {1,8}(\d{1,9})/g;

/**
 * The failures in the closing tally of a runner that has no parser of its own, such as "5 examples, 2 failures".
 * The form is too loose to tell that tests ran, or that they passed: it only counts a run known to be of tests.
 */
export function countTalliedFailures(output: string): number | undefined {
  const lines = stripTerminalCodes(output.slice(-1000)).trimEnd().split("\n").slice(-6);
  const tally = lines.findLast((line) => TALLY_LINE.test(line)) ?? "";
  return (
    [...tally.matchAll(BAD_COUNT)].reduce((sum, [, before, after]) => sum + Number(before ?? after), 0) || undefined
  );
}
