import type { ScriptedRun } from "../scripted-run.js";

export interface FailedTest {
  title: string;
  expected: string;
  received: string;
}

const TESTS = 48;

/** Runs `npm test`, which prints as Vitest would. */
export function runTests(run: ScriptedRun, file: string, failed: readonly FailedTest[], say?: string): Promise<void> {
  const failures = failed.map(
    ({ title, expected, received }) =>
      ` FAIL  ${file} > ${title}\nAssertionError: expected ${received} to be ${expected}\n\n`,
  );
  const isRed = failed.length > 0;
  const files = isRed ? "1 failed | 8 passed" : "9 passed";
  const tests = isRed ? `${failed.length} failed | ${TESTS - failed.length} passed` : `${TESTS} passed`;
  const output = `> shop@3.8.0 test\n> vitest run\n\n${failures.join("")} Test Files  ${files} (9)\n      Tests  ${tests} (${TESTS})\n`;
  return run.call("bash", { command: "npm test" }, { say, output, ok: !isRed, exitCode: Number(isRed), seconds: 4.5 });
}
