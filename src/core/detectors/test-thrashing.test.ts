import { call, detectorTable, shell, times } from "../../../test/scenario.js";

const summary = (failed: number) => (failed === 0 ? "9 passed in 0.3s" : `${failed} failed, 4 passed in 0.3s`);
const runs = (counts: number[], command = (_: number) => "pytest -q") =>
  counts.map((failed, n) => [
    call("edit", { path: "a.py", n }),
    shell(command(n), summary(failed), Math.min(failed, 1)),
  ]);
const failing = (...details: string[]) =>
  details.map((detail, n) => [call("edit", { path: "a.py", n }), shell("pytest", `${detail}\n1 failed in 0.${n}s`, 1)]);
const inBackground = (detail: string, job: number) => [
  call("bash", { command: "pytest" }, "Started.", { job, running: true }),
  { type: "job_end", job, exitCode: 1 },
  call("get_output", { job }, `E  ${detail}\n1 failed in 0.1s`, { job }),
];
const STEPS = ["login", "cart", "address", "payment", "receipt", "mail"];

detectorTable("test_thrashing", {
  fires: [
    {
      name: "on the fifth red run without a new low",
      script: runs([3, 3, 4, 3, 5]),
      findings: [{ severity: "medium", step: 20, count: 5, evidence: { lowest: 3, failureCounts: [3, 3, 4, 3, 5] } }],
    },
    { name: "once while it goes on", script: runs([2, 2, 2, 2, 2, 2, 2]), findings: [{ count: 7 }] },
    { name: "five runs after the last improvement", script: runs([6, 4, 4, 4, 4, 4, 4]), findings: [{ step: 28 }] },
    {
      name: "when only the pipe or the folder change differs",
      script: runs([2, 2, 2, 2, 2], (n) => `cd app && pytest -q | tail -${n + 1}`),
    },
    { name: "when the failures cannot be counted", script: times(5, () => shell("make test", "boom", 2)) },
    {
      name: "when only lines and ids differ",
      script: failing(...times(5, (n) => `a.py:${n}1: Error: no row 3fa91c${n}`)),
    },
    { name: "when only the wrong number differs", script: failing(...times(5, (n) => `E  assert ${n}.5 == 10`)) },
    {
      name: "when only times and ports differ",
      script: failing(...times(5, (n) => `2026/01/0${n} 10:0${n}:00 error on 4003${n}`)),
    },
    { name: "when two failures take turns", script: failing(...times(7, (n) => `Error: no ${STEPS[n % 2]}`)) },
    { name: "in the background", script: times(5, (n) => inBackground("no login", n)), findings: [{ count: 5 }] },
    { name: "on check events", script: times(5, () => ({ type: "check", kind: "test", exitCode: 1, failures: 2 })) },
    { name: "at a lower limit", config: { detectors: { test_thrashing: { maxRedRuns: 2 } } }, script: runs([1, 1]) },
  ],
  quiet: [
    { name: "on four red runs", script: runs([3, 3, 3, 3]) },
    { name: "while the failures get fewer", script: runs([9, 8, 7, 6, 5, 4, 3]) },
    { name: "when a new low comes in time", script: runs([5, 5, 5, 5, 4, 4, 4, 4, 4]) },
    { name: "when a green run comes between", script: runs([2, 2, 2, 0, 2, 2, 2]) },
    { name: "on different test commands", script: runs([1, 1, 1, 1, 1], (n) => `pytest tests/test_${n}.py`) },
    { name: "when each run fails on something new", script: failing(...STEPS.map((step) => `Error: no ${step}`)) },
    { name: "when each does so in the background", script: STEPS.map((step, n) => inBackground(`no ${step}`, n)) },
    { name: "on a red linter", script: times(6, () => ({ type: "check", kind: "lint", exitCode: 1 })) },
    { name: "on reading an old log", script: runs([2, 2, 2, 2, 2], () => "cat pytest.log") },
  ],
});
