import { batch, call, detectorTable, end, shell, start, times } from "../../../test/scenario.js";

let serial = 0;
const failing = () => call("get", { n: ++serial }, `Error: no item ${serial}`);
const good = (count: number) => times(count, () => call("get", { n: ++serial }));
const bad = (count: number) => times(count, failing);

detectorTable("tool_error_rate", {
  fires: [
    {
      name: "on 7 failures in 20",
      script: [good(13), bad(7)],
      findings: [
        { severity: "medium", evidence: { errorRate: 0.35, errorCount: 7, windowSize: 20, worstTool: "get" } },
      ],
    },
    { name: "on the good call that first makes 20", script: [bad(7), good(13)], findings: [{ step: 40 }] },
    { name: "once for a run", script: [good(10), bad(15)], findings: [{ count: 15 }] },
    {
      name: "across runs, on each run that adds a failure",
      script: [
        start(),
        good(12),
        bad(7),
        end(),
        start(),
        bad(1),
        end(),
        start(),
        good(1),
        end(),
        start(),
        bad(1),
        end(),
      ],
      findings: [{ run: "#2" }, { run: "#4" }],
    },
    { name: "on the last 100 calls only", script: [good(150), bad(31)], findings: [{ evidence: { windowSize: 100 } }] },
  ],
  quiet: [
    { name: "before there are 20 calls", script: bad(19) },
    { name: "at exactly 0.3", script: [good(14), bad(6)] },
    { name: "on red tests", script: times(25, (n) => shell(`pytest t${n}`, "1 failed in 0.1s", 1)) },
    { name: "on blocked calls", script: times(25, (n) => call("deploy", { n }, "Error: denied", { blocked: true })) },
    { name: "on one wide failing batch", script: [good(15), batch("b", ...Array.from({ length: 15 }, failing))] },
    {
      name: "about an attempt that was retried",
      script: [bad(15), end({ status: "error", willRetry: true }), good(19), bad(1)],
    },
    { name: "about a cancelled run", script: [bad(15), end({ status: "cancelled" }), good(19), bad(1)] },
    {
      name: "under a higher threshold",
      config: { detectors: { tool_error_rate: { threshold: 0.5 } } },
      script: [good(10), bad(10)],
    },
  ],
});
