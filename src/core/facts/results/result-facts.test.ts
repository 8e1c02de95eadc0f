import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../config/settings.js";
import { createHistory, finishCall, startCall } from "../call-history.js";

function judge(result: object, command?: string) {
  const history = createHistory();
  const call = command === undefined ? { tool: "fetch", args: {} } : { tool: "bash", args: { command } };
  startCall(history, { type: "tool_call", ...call }, 1, false, DEFAULT_SETTINGS);
  return finishCall(history, { type: "tool_result", ...result }, 2, DEFAULT_SETTINGS.facts, () => new Map());
}

describe("a result has failed", () => {
  test.each([
    "Error: no such user",
    "ERROR - connection lost",
    "\u001b[31merror\u001b[0m: could not compile",
    "\n\n  fatal: not a git repository",
    "Error executing query: Unknown column 'x'",
    "An unexpected error occurred.",
    "[ERROR] disk is full",
    "TypeError: x is not a function",
    "java.lang.NullPointerException",
    "failed to open the file",
    "Unable to reach the host",
    "Request failed with status code 500",
    "not found",
    "Product 17 was not found.",
    "cat: a.txt: No such file or directory",
    "bash: jq: command not found",
    "Permission denied",
    "connect ECONNREFUSED 127.0.0.1:8080",
    "The request timed out",
    "HTTP 503",
    "429 Too Many Requests",
    'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3',
    "The tool answered:\nError: bad input",
    '{"error": "bad key"}',
    { error: { code: 7 } },
    { isError: true, content: [] },
    { ok: false },
    { success: false, data: null },
    { status: 404 },
    { statusCode: "502" },
    { status: "error" },
    { errors: [{ message: "no access" }], data: null },
    { stdout: "", exit_code: 2 },
    { content: [{ type: "text", text: "Error: no such page" }] },
  ])("with %j", (output) => expect(judge({ output }).result.failed).toBe(true));
});

describe("a result has not failed", () => {
  test.each([
    "",
    "0 errors, 0 warnings",
    "No errors found",
    "Errors: 0",
    "failed: 0, passed: 12",
    "error: null",
    "failover completed",
    "Error handling in Rust, a guide",
    "errors.ts\nmain.ts",
    '// Error: this is only a comment\nthrow new Error("not found");',
    "class NotFoundError(Exception):\n    pass",
    "     1\tError: the first line of a file",
    'src/api.ts:14:  throw new Error("user not found")',
    "2026-03-02 09:00:00 ERROR failed to connect",
    `Why pages are not found\n${"A long article about the web. ".repeat(30)}`,
    `${"fine\n".repeat(200)}Error: far down`,
    '{"error": null, "rows": 3}',
    '[{"name": "not found", "id": 4}]',
    { error: "" },
    { error: 0.02, loss: 1.4 },
    { passed: 120, failed: 0 },
    { errors: [{ line: 3 }], files: 12 },
    { status: 200, body: "Error: quoted" },
    { job: "j1", status: "failed" },
    { isError: false, content: [{ type: "text", text: "Error: is the word you searched for" }] },
    ["errors.ts"],
    null,
  ])("with %j", (output) => expect(judge({ output }).result.failed).toBe(false));
});

describe("what decides", () => {
  test("the flag outranks the exit code, which outranks the structure and the text", () => {
    expect(judge({ ok: true, exitCode: 1, output: "Error: x" }).result.failed).toBe(false);
    expect(judge({ ok: false, exitCode: 0, output: "fine" }).result.failed).toBe(true);
    expect(judge({ exitCode: 0, output: { error: "x" } }).result.failed).toBe(false);
    expect(judge({ exitCode: 3, output: { ok: true } }).result.failed).toBe(true);
  });

  test.each([
    ["grep -r needle src", "", 1, false],
    ["cat a.log | rg needle", "", 1, false],
    ["find . -name '*.c' | xargs grep needle", "", 123, false],
    ["diff a b", "1c1\n< a\n> b", 1, false],
    ["grep needle missing", "grep: missing: No such file or directory", 2, true],
    ["cd gone && grep needle a", "bash: cd: gone: No such file or directory", 1, true],
    ["./compile && grep needle out", "compiling\nline 3 is wrong", 1, true],
    ["./deploy", "", 1, true],
  ])("%s with output %j and exit %i: failed is %s", (command, output, exitCode, failed) => {
    expect(judge({ output, exitCode }, command).result.failed).toBe(failed);
  });

  test("a terminal's echo of the command is not read as its output", () => {
    expect(judge({ output: "grep 'not found' a.log\r\nhit" }, "grep 'not found' a.log").result.failed).toBe(false);
    expect(judge({ output: "./load\r\nError: no disk" }, "./load").result.error).toBe("Error: no disk");
  });

  test("a blocked call is no failure", () => {
    expect(judge({ blocked: true, ok: false, output: "Error" })).toMatchObject({ succeeded: false, result: {} });
  });

  test("the error of a build is the line that names it", () => {
    const output = "compiling a.c\ncompiling b.c\nb.c:4: error: x is undeclared";
    expect(judge({ output, exitCode: 2 }, "make").result.error).toBe("b.c:4: error: x is undeclared");
  });

  test("the error of a traceback is its last line", () => {
    const output = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3\n';
    expect(judge({ output }).result.error).toBe("KeyError: 3");
  });

  test.each([
    [{ status: 503 }, true],
    [{ status: 429 }, true],
    [{ error: "timeout" }, true],
    ["Error: rate limit reached", true],
    [{ status: 404 }, false],
    ["Error: order 503 is closed", false],
  ])("%j passes by itself: %s", (output, transient) => expect(judge({ output }).result.transient).toBe(transient));
});

describe("a check", () => {
  const red = "==== 7 failed, 93 passed in 4.10s ====";
  test.each([
    ["pytest", red, 1, { kind: "test", passed: false, failures: 7 }],
    ["pytest | tail -1", red, 0, { passed: false, failures: 7 }],
    ["./scripts/check-all", red, 0, { kind: "test", passed: false }],
    ["pytest", "test_error_page PASSED\n2 passed in 0.3s", 0, { passed: true, failures: 0 }],
    ["pytest --cov", "2 passed in 0.3s\ncoverage is too low", 1, { passed: false, failures: undefined }],
    ["make test", "boom", 2, { passed: false, failures: undefined }],
    ["bin/test core", "some went wrong", 1, { kind: "test", passed: false }],
    ["npx eslint .", "3 problems", 1, { kind: "lint", passed: false }],
    ["npx tsc --noEmit", "", 0, { kind: "typecheck", passed: true }],
  ])("is seen in %s", (command, output, exitCode, check) => {
    expect(judge({ output, exitCode }, command)).toMatchObject({ checks: [check], result: { failed: false } });
  });

  test.each([
    ["cat pytest.log", red, 0, false],
    ["npm test | head -5", "starting", 0, false],
    ["pytest --version", "pytest 8", 0, false],
    ["python -m pytest", "python: No module named pytest", 1, true],
    ["pytest -k typo", "==== 12 deselected in 0.1s ====", 5, true],
    ["timeout 5 pytest", "....", 124, true],
  ])("did not come to a result in %s", (command, output, exitCode, failed) => {
    expect(judge({ output, exitCode }, command)).toMatchObject({ checks: [], result: { failed } });
  });
});

describe("other shapes of a result", () => {
  test.each([
    ["socket hang up", true],
    ["No route to host", true],
    ["Service temporarily unavailable", true],
    ["Timeout after 30000ms", true],
    ["Killed", true],
    [{ status: "failed", reason: "bad key" }, true],
    ['{"code":404,"message":"gone"}', true],
    [{ id: "job-1", status: "failed", reason: "bad key" }, false],
    [{ code: 415 }, false],
    ["Checked 40 links: 0 not found", false],
    ["Timed out: 0, completed: 9", false],
    ['How to fix "file not found"', false],
  ])("%j has failed: %s", (output, failed) => expect(judge({ output }).result.failed).toBe(failed));

  test.each([
    [{ total: 0, page: 1, items: [] }, true],
    [{ found: false }, true],
    ["Nothing matched your query", true],
    [{ name: "mug", reviews: [] }, false],
    [{ items: [1], errors: [] }, false],
  ])("%j found nothing: %s", (output, notFound) => expect(judge({ output }).result.notFound).toBe(notFound));

  test("a status in a sentence may pass by itself", () => {
    expect(judge({ output: "Error: server responded with 503" }).result.transient).toBe(true);
  });

  test.each([[{ passed: 4, failed: 2 }], ["FAILED (failures=1, errors=1)"]])("%j counts two failures", (output) => {
    expect(judge({ output }, "make test | tail -1").checks).toMatchObject([{ passed: false, failures: 2 }]);
  });
});
