import { expect, test } from "vitest";
import { countTalliedFailures, countTestFailures } from "./test-output.js";

test.each([
  ["pytest, red", "FAILED a.py::t\n===== 2 failed, 5 passed, 1 skipped in 0.31s =====", 2],
  ["pytest, with errors", "= 1 failed, 3 passed, 2 errors in 12.00s (0:00:12) =", 3],
  ["pytest, quiet", "..F\n1 failed, 11 passed in 0.31s", 1],
  ["pytest, green", "=== 12 passed, 1 xfailed, 3 warnings in 1.0s ===", 0],
  ["pytest, in colour", "\u001b[31m=== \u001b[1m2 failed\u001b[0m, \u001b[32m5 passed\u001b[0m in 0.3s ===", 2],
  ["pytest, twice", "3 failed in 0.1s\nagain\n3 passed in 0.1s", 0],
  ["unittest, red", "Ran 9 tests in 0.019s\n\nFAILED (failures=1, errors=2, skipped=1, expected failures=4)", 3],
  ["unittest, green", "Ran 1 test in 0.001s\r\n\r\nOK (skipped=1)", 0],
  ["Jest, red", "Test Suites: 1 failed, 2 passed, 3 total\nTests:       6 failed, 14 passed, 20 total", 6],
  ["Jest, green", "Tests:       2 skipped, 18 passed, 20 total", 0],
  ["Jest, a suite that cannot load", "Test Suites: 1 failed, 2 passed, 3 total\nTests:       9 passed, 9 total", 1],
  ["Vitest, red", " Test Files  1 failed | 3 passed (4)\n      Tests  2 failed | 30 passed (32)", 2],
  ["Vitest, green", " Test Files  4 passed (4)\n      Tests  32 passed (32)", 0],
  ["node:test, red", "ℹ tests 5\nℹ pass 3\nℹ fail 2\nℹ cancelled 0", 2],
  ["node:test as TAP, green", "ok 1 - adds\n1..1\n# tests 1\n# pass 1\n# fail 0", 0],
  ["plain TAP", "1..3\nok 1\nnot ok 2 - adds\nnot ok 3 # TODO later", 1],
  ["Mocha, red", "  8 passing (31ms)\n  1 pending\n  3 failing\n\n  1) adds", 3],
  ["Mocha, green", "  8 passing (31ms)", 0],
  [
    "go test, red",
    "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n--- FAIL: TestB (0.00s)\nFAIL\tshop/cart\t0.01s",
    2,
  ],
  ["go test, a broken build", "ok  \tshop/db\t0.2s\nFAIL\tshop/cart [build failed]", 1],
  ["go test, green", "ok  \tshop/cart\t0.012s\nok  \tshop/db\t(cached)", 0],
  [
    "cargo test, red",
    "test result: ok. 3 passed; 0 failed; 0 ignored\ntest result: FAILED. 1 passed; 2 failed; 0 ignored",
    2,
  ],
  ["cargo test, green", "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured", 0],
  [
    "Maven, red",
    "[ERROR] Tests run: 4, Failures: 1, Errors: 1, Skipped: 0, Time elapsed: 0.1 s\n[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 0",
    2,
  ],
  ["Maven, green", "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0", 0],
  ["two runners in one command", "Tests:       4 passed, 4 total\n1 failed, 2 passed in 0.2s", 1],
])("counts the failures of %s", (_, output, failures) => expect(countTestFailures(output)).toBe(failures));

test.each([
  "",
  "3 failed logins were seen today",
  "Uploaded 5 files, 2 failed",
  "ok then",
  "no tests ran in 0.01s",
  "Ran 0 tests in 0.000s\n\nOK",
  "2 warnings in 0.1s",
])("finds no summary in %j", (output) => expect(countTestFailures(output)).toBeUndefined());

test.each([
  ["Finished in 0.2 seconds\n5 examples, 2 failures\n", 2],
  ["12 runs, 30 assertions, 1 failures, 2 errors, 0 skips", 3],
  ["Tests: 5, Assertions: 9, Failures: 2.", 2],
  ["Failed!  - Failed:     1, Passed:     3, Skipped:     0", 1],
  ["done: 40 passed, 2 expected to fail, 3 exceptions\nbye", 3],
  ["5 examples, 0 failures", undefined],
  ["the log has 2 errors", undefined],
])("counts the tally in %j", (output, failures) => expect(countTalliedFailures(output)).toBe(failures));
