import { batch, call, detectorTable, shell, times, wait } from "../../../test/scenario.js";

const rates = call("rates", {}, { error: "bad key" });
const build = shell("make", "undefined symbol", 2);
const login = (n: number) => shell(`login --try ${n}`, "access refused", 255);
const lookUp = (n: number) => call("get_model", { id: n }, "no such model", { ok: false });
const edit = (n: number) => call("edit", { path: "a.c", patch: n });

detectorTable("repeated_failure", {
  fires: [
    {
      name: "when only a ticket differs",
      script: ["a41f", "97c0"].map((id) => shell("./commit", `denied (${id})`, 1)),
    },
    {
      name: "on the second failure of one call",
      script: [call("rates", { day: 1 }), rates, rates],
      findings: [
        {
          severity: "medium",
          steps: [3, 5],
          evidence: { tool: "rates", attempts: 3, failures: 2, error: '{"error":"bad key"}' },
        },
      ],
    },
    { name: "once, however long it goes on", script: times(7, () => rates), findings: [{ count: 7 }] },
    {
      name: "with only reads and thoughts between",
      script: [build, shell("cat Makefile"), call("think", { t: 1 }), build],
    },
    { name: "when the edit between is the same one again", script: [edit(1), build, edit(1), build] },
    { name: "when the edit between failed", script: [build, call("edit", { path: "a.c" }, "Error: no match"), build] },
    { name: "on a writing command that fails twice", script: times(2, () => shell("echo x > a.c && make", "bad", 2)) },
    { name: "on a failure without any output", script: times(2, () => call("save", {}, "", { ok: false })) },
    {
      name: "on one error for three different calls",
      script: times(3, login),
      findings: [{ steps: [1, 3, 5], count: 3 }],
    },
    { name: "when other tools succeed between the three", script: times(3, (n) => [lookUp(n), edit(n)]) },
    {
      name: "when the error differs only in its request id",
      script: times(3, (n) => call("get", { n }, `Error: quota used up (request id: abcd-${n})`)),
    },
    {
      name: "once for a failing batch that is sent again",
      script: times(2, (n) => batch(`b${n}`, lookUp(1), lookUp(2), lookUp(3))),
      findings: [{ count: 6 }],
    },
    { name: "on a hasty retry of a 503", script: times(2, () => call("get", {}, { status: 503 })) },
    { name: "on a slow retry of a 404", script: times(2, () => [call("get", {}, { status: 404 }), wait(60)]) },
    {
      name: "when the test runner is not installed",
      script: times(2, () => shell("pytest", "pytest: command not found", 127)),
    },
    {
      name: "on any two results with an error word, with the classic preset",
      config: { preset: "classic" },
      script: [call("lint", { n: 1 }, "0 errors"), call("lint", { n: 2 }), call("lint", { n: 3 }, "failover done")],
    },
  ],
  quiet: [
    {
      name: "when the retry fails differently",
      script: ["locked", "no signature"].map((why) => shell("./commit", why, 1)),
    },
    { name: "on one failure", script: [rates, call("rates", {})] },
    { name: "with a change between", script: times(2, (n) => [build, edit(n)]) },
    {
      name: "with a writing command between that failed",
      script: [build, shell("sed -i s/a/b/ a.c; false", "", 1), build],
    },
    {
      name: "when an edit was put back after a revert",
      script: [edit(1), call("edit", { undo: true }), build, edit(1), build],
    },
    {
      name: "when the call succeeded between",
      script: [call("get", {}, "Error: x"), call("get", {}), call("get", {}, "Error: x")],
    },
    { name: "on one error for two different calls", script: times(2, login) },
    { name: "on three different errors", script: times(3, (n) => call("get", { n }, `Error: no item ${n}`)) },
    { name: "on three empty errors", script: times(3, (n) => shell(`probe ${n}`, "", 2)) },
    {
      name: "when the tool succeeded between",
      script: [lookUp(1), lookUp(2), call("get_model", { id: 9 }), lookUp(3)],
    },
    { name: "on one failing batch", script: batch("b", lookUp(1), lookUp(1), lookUp(2), lookUp(3)) },
    {
      name: "on overlapping calls that name no batch",
      script: [call("read", {}), times(3, (n) => lookUp(n)[0]), times(3, (n) => lookUp(n)[1])],
    },
    {
      name: "on patient retries of a timeout",
      script: times(5, () => [call("get", {}, "Error: timed out"), wait(30)]),
    },
    { name: "on red tests", script: times(2, () => shell("pytest", "2 failed, 3 passed in 0.1s", 1)) },
    { name: "on grep finding nothing", script: times(2, () => shell("grep -r needle src", "", 1)) },
    {
      name: "on blocked calls",
      script: times(2, () => call("deploy", {}, "Error: denied", { blocked: true, ok: false })),
    },
    { name: "after a person has spoken", script: [rates, { type: "user_message", text: "try now" }, rates] },
  ],
});
