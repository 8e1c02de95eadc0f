import type { FileEdit } from "../file-edits.js";
import type { FactTypes } from "../stored-facts.js";
import { isTestFile, testNames, testNamesIn } from "./test-names.js";

/** What a call does to the tests that run. `written` is a whole file, whose former tests do not show. */
export interface TestChange {
  kind: "skipped" | "deleted" | "deselected" | "unskipped" | "added" | "written";
  /** Hashes of the names of the tests and their files. */
  names: string;
}

export const TEST_CHANGE_TYPES: FactTypes<TestChange> = {
  kind: ["skipped", "deleted", "deselected", "unskipped", "added", "written"],
  names: "string",
};

/** A line that declares a test. The group that matches, if any, is its name. */
const DECLARATION = new RegExp(
  `^[ \\t]{0,40}(?:${[
    "(?:async |public )?(?:def|func|function) ([Tt]est\\w*)",
    "x?(?:it|test|specify)(?:\\.\\w+)?[ (] ?[\"'`](.{0,200}?)[\"'`]",
    "@Test\\b|#\\[(?:\\w+::)?test\\b|\\[(?:Fact|Theory|Test|TestMethod)\\b|TEST(?:_[FP])?\\(",
  ].join("|")})`,
  "gm",
);
/** These stand before the test that they switch off. */
const SKIP_BEFORE = [
  "(?:mark|unittest)\\.(?:skip(?!if|If|Unless)|skip[iI]f\\(True|xfail|expectedFailure)|@skip\\(",
  "\\b(?:it|test|describe|suite|context)\\.(?:skip|todo|fixme|failing|fails)\\b|\\bx(?:it|test|describe|context)[ (]",
  '@(?:Disabled|Ignore)\\b|#\\[ignore\\b|\\[Ignore\\b|\\bSkip ?= ?"|\\bDISABLED_|//go:build ignore|@tag :skip',
].join("|");
/** These are called inside it. */
const SKIP_INSIDE =
  "\\b[tb]\\.Skip(?:f|Now)?\\(|\\b(?:pytest\\.(?:skip|xfail)|self\\.skipTest|this\\.skip|markTestSkipped|GTEST_SKIP)\\(|^ {1,40}(?:skip|pending)(?: [\"']|$)";
const SKIP = new RegExp(`(${SKIP_BEFORE})|${SKIP_INSIDE}`, "gm");
/** A skip under a condition guards against a missing tool or platform. */
const CONDITION = /\b(?:if|elif|else|unless|except|catch|case)\b[^\n]*(?:\n[^\n]*)?$/;
const DESELECTS =
  /^(?:--(?:deselect|ignore|ignore-glob|exclude|skip|testPathIgnorePatterns|invert|grep-invert)|-skip)(?:=|$)|^(?:-k)?not |\band not |^-Dtest=!|!~?=?[Tt]est/;
const MAX_CHARS = 200_000;
const MAX_SKIPS = 50;
export const MAX_TEST_CHANGES = 10;

/** Rust keeps its tests in the file that they test. */
export function mayHoldTests(path: string): boolean {
  return isTestFile(path) || path.endsWith(".rs");
}

export function changesOfEdits(edits: readonly FileEdit[]): TestChange[] {
  return edits
    .filter(({ path }) => mayHoldTests(path))
    .flatMap(changesOf)
    .slice(0, MAX_TEST_CHANGES);
}

/** The tests that a runner's arguments leave out. */
export function deselectionIn(args: readonly string[]): TestChange[] {
  const named = args.flatMap((arg, index) =>
    DESELECTS.test(arg) ? [arg, /^-[^=]+$/.test(arg) ? args[index + 1] : ""] : [],
  );
  return named.length === 0 ? [] : [{ kind: "deselected", names: testNamesIn(named.join(" ")) }];
}

function changesOf({ path, before, after }: FileEdit): TestChange[] {
  const change = (kind: TestChange["kind"], tests: string[]): TestChange => ({
    kind,
    names: testNames(tests.filter(Boolean), [path]),
  });
  if (after === undefined) return isTestFile(path) ? [change("deleted", [])] : [];
  const [old, now] = [testsIn(before ?? ""), testsIn(after)];
  const changes: TestChange[] = [];
  // An edit that brings a new test may well replace those that it takes out.
  const added = lacking(now.all, old.all);
  if (before === undefined) changes.push(change("written", now.all));
  else if (added.length > 0 || now.all.length > old.all.length) changes.push(change("added", added));
  else if (now.all.length < old.all.length) changes.push(change("deleted", lacking(old.all, now.all)));
  if (now.skipped.length > old.skipped.length) changes.push(change("skipped", lacking(now.skipped, old.skipped)));
  else if (now.skipped.length < old.skipped.length) changes.push(change("unskipped", []));
  return changes;
}

function lacking(names: readonly string[], others: readonly string[]): string[] {
  const known = new Set(others);
  return names.filter((name) => !known.has(name));
}

/** The names of a text's tests, with "" for one whose name does not show. */
function testsIn(whole: string): { all: string[]; skipped: string[] } {
  const text = whole.slice(0, MAX_CHARS);
  const declared = [...text.matchAll(DECLARATION)];
  const nameOf = (match: RegExpExecArray | undefined): string => match?.[1] ?? match?.[2] ?? "";
  const skipped = [...text.matchAll(SKIP)].slice(0, MAX_SKIPS).flatMap(({ index, 1: standsBefore }) => {
    if (standsBefore) return nameOf(declared.find((test) => test.index + test[0].length > index));
    const isConditional = CONDITION.test(text.slice(Math.max(0, index - 200), index));
    return isConditional ? [] : nameOf(declared.findLast((test) => test.index < index));
  });
  return { all: declared.map(nameOf), skipped };
}
