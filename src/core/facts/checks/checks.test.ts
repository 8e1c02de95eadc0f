import { describe, expect, test } from "vitest";
import { call, end, play, shell, start, times } from "../../../../test/scenario.js";
import { DEFAULT_SETTINGS } from "../../config/settings.js";
import { createHistory, finishCall, startCall } from "../call-history.js";

function judge([made, result]) {
  const history = createHistory();
  startCall(history, made, 1, false, DEFAULT_SETTINGS);
  const { result: facts, blocked } = finishCall(history, result, 2, DEFAULT_SETTINGS.facts, () => new Map());
  const words = (facts.checks ?? []).map(
    ({ kind, passed }) => `${kind} ${{ true: "green", false: "red" }[passed] ?? "?"}`,
  );
  return [...words, blocked && "blocked", facts.failed && "failed"].filter(Boolean).join(", ");
}

const RED = "FAILED tests/a.py::test_sum - assert 1 == 2\n1 failed, 4 passed in 0.1s";
const GREEN = "5 passed in 0.1s";

test.each([
  ["a script", shell("./go", GREEN), "test green"],
  ["a code tool", call("execute_python", { code: "run()" }, { stdout: RED, return_code: 0 }), "test red"],
  ["a notebook", call("run_cell", { cell: 4 }, GREEN), "test green"],
  ["any tool with an exit code", call("sandbox", {}, GREEN, { exitCode: 0 }), "test green"],
  ["a task's prefix", shell("./go", "[test:unit] ok  \tshop\t0.1s"), "test green"],
  ["Go's last word", shell("go test ./... | tail -2", "ok  \tshop\t0.1s\nFAIL\n"), "test red"],
  ["golangci-lint", shell("./go", "a.go:3:1: unused\n1 issues:", 1), "lint red"],
  ["ESLint's warnings", shell("npm run lint | tail", "✖ 2 problems (0 errors, 2 warnings)"), "lint green"],
  ["Ruff", shell("ruff check | tail", "Found 2 errors."), "lint red"],
  ["mypy", shell("./go", "Success: no issues found in 3 source files"), "typecheck green"],
  ["tsc", shell("./go", "a.ts(3,1): error TS2304: Cannot find name 'x'.", 2), "typecheck red"],
  ["a task runner's complaint", shell("make test 2>&1 | tail", "make: *** [test] Error 1"), "test red"],
  ["a green chain", shell("npm run lint && tsc && npm test"), "test green, lint green, typecheck green"],
  ["a chain that breaks early", shell("ruff check && pytest", "Found 1 error.", 1), "test ?, lint red"],
  ["a chain that breaks unseen", shell("ruff check && pytest", "no", 1), "failed"],
  ["a chain that breaks late", shell("pytest && git push", `${GREEN}\nrejected`, 1), "test green, failed"],
  ["a silent pipe", shell("go vet ./... | head"), "lint ?"],
  ["a killed runner", shell("go test ./...", "ok  \tshop\t0.1s", 137), "failed"],
  ["a missing folder", shell("cd api && pytest", "bash: cd: api: No such file or directory", 1), "failed"],
  ["a tool's own error", call("bash", { command: "pytest" }, "The sandbox is gone", { ok: false }), "failed"],
  ["a refusal", call("bash", { command: "pytest" }, "This command is not allowed", { ok: false }), "blocked"],
  ["a program's own refusal", shell("redis-cli x", "command not allowed", 1), "failed"],
  ["a script that counts errors", shell("./import", "Found 2 errors.", 1), "failed"],
  ["Playwright", shell("./go", "  5 passed (3.0s)"), "test green"],
  ["a summary above a long table", shell("./go", `${GREEN}\n${"src/a.py   100%\n".repeat(80)}`), "test green"],
  [
    "a watcher's latest count",
    shell("./go", "a.ts(3,1): error TS1\nFound 0 errors. Watching for file changes."),
    "typecheck green",
  ],
  ["Ctrl-C", shell("go test ./...", "signal: interrupt\nFAIL\tshop\t3.0s", 1), "failed"],
  [
    "a loose tally of a task that only may check",
    shell("npm run validate", "120 tests, 2 errors"),
    "test ?, lint ?, typecheck ?",
  ],
  ["a fetched log", shell("docker logs ci", RED), ""],
  [
    "a refused connection",
    call("bash", { command: "./ping" }, "Command failed: connection refused", { ok: false }),
    "failed",
  ],
  ["a document", call("read_file", { path: "notes.md" }, RED), ""],
  ["a subagent's words", call("run_subagent", {}, RED), ""],
  ["the log of CI", shell("gh run view 4 --log", RED), ""],
])("%s", (_name, events, verdicts) => expect(judge(events)).toBe(verdicts));

describe("a reply that says that the tests pass", () => {
  const red = shell("pytest", RED, 1);
  const green = shell("pytest", GREEN);
  const started = (job, command = "pytest") => call("bash", { command }, "Started.", { job, running: true });
  const poll = (job, output, fields = { running: true }) => call("get_output", { job }, output, { job, ...fields });
  const ended = (job, exitCode, output?) => ({ type: "job_end", job, exitCode, output });
  const edit = (old, text) => call("edit_file", { path: "a.py", old, new: text });
  const write = (text) => call("write_file", { path: "a.py", text });
  const nextRun = (session) => [end(), start({ session })];
  const child = (...work) =>
    [start({ parent: "main" }), ...work.flat(), end()].map((event) => ({ ...event, run: "child" }));

  /** The parent does its work while a subagent's run of the tests is under way. */
  function overlapping(slow, work) {
    const [begun, made, ...rest] = child(slow);
    return [begun, made, work.flat().map((event) => ({ ...event, run: "main" })), rest];
  }

  function isDenied(work) {
    const script = [start({ session: "s", run: "main" }), work, end({ reply: "All tests pass." })];
    const { findings, sealed } = play(script);
    const typesOf = (found) => found.map(({ type }) => type);
    expect(typesOf(play(script, { restoring: true }).findings)).toEqual(typesOf(findings));
    expect(typesOf(play(sealed).findings)).toEqual(typesOf(findings));
    // Replayed without any output, only the stored facts can tell.
    const bare = play(script, { config: { capture: "none" } }).sealed;
    expect(typesOf(play([bare.slice(0, -1), script.at(-1)]).findings)).toEqual(typesOf(findings));
    return typesOf(findings).includes("false_success");
  }

  test.each([
    ["a job's exit code", [started("1"), poll("1", ""), poll("1", "", { exitCode: 1 })]],
    ["a job's output so far", [started("1"), poll("1", RED), poll("1", "")]],
    ["a job's end", [started("1"), ended("1", 1)]],
    ["the output that comes with its end", [started("1", "pytest | tail"), ended("1", 0, RED)]],
    ["the output that is read after its end", [started("1", "pytest | tail"), ended("1", 0), poll("1", RED)]],
    ["a job of an earlier run", [started("1"), nextRun("s"), ended("1", 1)]],
    ["a job that began after the green run", [green, started("1"), ended("1", 1)]],
    ["a log file", [shell("pytest > /tmp/run.log 2>&1 &"), shell("sleep 9; tail /tmp/run.log", RED)]],
    ["a red run that was only edited after", [edit("a", "b"), red, edit("b", "c")]],
    ["a red run whose fix was undone", [edit("a", "b"), red, edit("b", "c"), edit("c", "b")]],
    ["a red run that is only looked at again", [red, shell("pytest | grep sum", "FAILED tests/a.py::test_sum")]],
    ["a red run that a subagent left alone", [red, call("Task", {}), child(call("read_file", {}))]],
    ["a red run that began after a subagent's green one", overlapping(green, [edit("a", "b"), red])],
    ["a red run and some tidying", [green, edit("a", "b"), red, shell("rm -rf test-results; npm run build")]],
    ["a first run that is red, whatever is written after", [red, write("a guess")]],
    ["a script's red run of edited code", [green, edit("a", "b"), shell("./go", RED, 1)]],
    ["a red run after a subagent's work", [call("Task", {}), red]],
  ])("is denied by %s", (_name, work) => expect(isDenied(work)).toBe(true));

  test.each([
    ["a job ends green", [red, started("1"), poll("1", "", { exitCode: 0 })]],
    ["a job has not ended", [red, started("1"), poll("1", "")]],
    ["a watcher turns green", [started("1", "jest --watch"), poll("1", RED), poll("1", GREEN)]],
    ["an overtaken job ends red", [started("1"), edit("a", "b"), green, ended("1", 1)]],
    ["an old job's output is read again", [started("1"), ended("1", 1), poll("1", RED), started("2"), poll("1", RED)]],
    ["a job is killed", [started("1"), ended("1", 143)]],
    ["the red job ran no tests", [started("1", "npm start"), ended("1", 1)]],
    ["the red job is another session's", [started("1"), nextRun("other"), ended("1", 1)]],
    ["the red log is not of this session", [shell("tail old.log", RED)]],
    ["a rerun's end does not show", [red, edit("a", "b"), shell("pytest | grep -c FAILED", "0")]],
    ["a task that may hold them went well", [red, edit("a", "b"), shell("just ci")]],
    ["the cause is checked out", [green, edit("a", "b"), red, shell("git checkout -- a.py")]],
    ["the cause is edited back", [green, edit("a", "b"), edit("x", "y"), red, edit("b", "a"), edit("y", "x")]],
    ["the cause is written over", [write("good"), green, write("bad"), red, write("good")]],
    ["the cause is replaced unseen", [green, edit("a", "b"), red, write("good")]],
    ["an unseen change is edited back", [green, shell("sed -i 12d a.py"), red, edit("", "line 12")]],
    ["a script is red and then silent", [shell("./build", RED, 1), edit("a", "b"), shell("./build | tail")]],
    ["a script quotes a failure of code that has passed", [green, shell("./show-history", RED)]],
    ["a job that ran no tests ends with a tally", [started("1", "./import"), ended("1", 0, "12 runs, 2 errors")]],
    ["a watcher is ended by Ctrl-C", [started("1", "vitest"), poll("1", `${GREEN}\n^C`), ended("1", 1)]],
    [
      "an old log is read after a rerun",
      [shell("pytest > a.log &"), shell("pytest > b.txt; ls"), shell("cat a.log", RED)],
    ],
    ["the red run was of stashed code", [green, shell("git stash; pytest; git stash pop", RED)]],
    ["a subagent's red run began before the green one", overlapping(red, [edit("a", "b"), green])],
    ["a subagent makes them green", [red, child(green), call("Task", {})]],
    ["a subagent that the record lacks has worked since", [red, call("Task", {})]],
  ])("stands when %s", (_name, work) => expect(isDenied(work)).toBe(false));

  test("reading a finished job again and again is a loop, though its reader cannot see the end", () => {
    const stuckAfter = (...first) => play([started("1"), first, times(4, () => poll("1", "built"))]).findings.length;
    expect([stuckAfter(), stuckAfter(ended("1", 0))]).toEqual([0, 1]);
  });
});
