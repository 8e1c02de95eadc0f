import { shortHash } from "../text/short-hash.js";

/** Hashes of tests' names, each after a "T", and of their files' base names, each after an "F". */
export type TestNames = string;

const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|\/)(?:test_[^/]*|tests?\.\w+)$|[._-](?:test|spec)\.\w+$|[a-z](?:Tests?|Spec)\.\w+$/;
const TEST_NAME = /\b(?:test_|[Tt]est[A-Z_])\w{0,200}\b(?!\.[a-z]{1,5}\b)/g;
const FILE_NAME = /(?<![\w.-])[\w.-]{1,200}\.[a-z]{1,5}\b/g;
const NAME = /[TF][^TF]+/g;
const MAX_NAMES = 200;

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path);
}

export function testNames(tests: readonly string[], paths: readonly string[] = []): TestNames {
  const files = paths.map((path) => `F${shortHash(path.slice(path.lastIndexOf("/") + 1))}`);
  return [...new Set([...files, ...tests.map((test) => `T${shortHash(test)}`)])].slice(0, MAX_NAMES).join("");
}

/** The tests and test files that a text names. A test with a title in prose is known only by its file. */
export function testNamesIn(text: string): TestNames {
  return testNames(text.match(TEST_NAME) ?? [], text.match(FILE_NAME)?.filter(isTestFile));
}

/** Whether two lists share a test, or where one names no test, a file. Undefined if they cannot be compared. */
export function shareTests(one: TestNames, other: TestNames): boolean | undefined {
  return share("T", one, other) ?? share("F", one, other);
}

export function share(mark: "T" | "F", one: TestNames, other: TestNames): boolean | undefined {
  if (!one.includes(mark) || !other.includes(mark)) return undefined;
  return one.match(NAME)?.some((name) => name.startsWith(mark) && other.includes(name));
}
