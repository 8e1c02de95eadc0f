import { call, detectorTable, end, start, times } from "../../../test/scenario.js";

const ENDINGS = {
  o: {},
  F: { status: "error", error: "no quota" },
  S: { status: "stopped" },
  r: { status: "error", willRetry: true },
  c: { status: "cancelled" },
};
/** One run for each letter of `ENDINGS`. */
const runs = (letters) => [...letters].map((letter) => [start(), end(ENDINGS[letter])]);
const health = (fields) => ({ health: fields });

detectorTable("high_error_rate", {
  fires: [
    {
      name: "at exactly the threshold",
      script: runs("oooooFFFFF"),
      findings: [
        {
          severity: "high",
          run: "#10",
          evidence: { errorRate: 0.5, errorCount: 5, windowSize: 10, threshold: 0.5, lastError: "no quota" },
        },
      ],
    },
    {
      name: "on a success that fills the window, and on no later one",
      script: runs("oFFFFFFoooo"),
      findings: [{ run: "#10", evidence: { errorCount: 6 } }],
    },
    {
      name: "on each further failure",
      script: runs("oooooFFFFFoF"),
      findings: [{ run: "#10" }, { run: "#12", evidence: { errorRate: 0.6 } }],
    },
    { name: "on stopped runs", script: runs("oooooSSSSS") },
    {
      name: "when retried and cancelled runs take no place in the window",
      script: runs("FFFFooooorrccrF"),
      findings: [{ run: "#15" }],
    },
    { name: "in a smaller window", config: health({ errorWindow: 2 }), script: runs("oF") },
    {
      name: "at a threshold that is no exact double",
      config: health({ errorRateThreshold: 0.3 }),
      script: runs("oooooooFFF"),
    },
    {
      name: "at a threshold of one",
      config: health({ errorWindow: 3, errorRateThreshold: 1 }),
      script: runs("oFFF"),
      findings: [{ run: "#4" }],
    },
  ],
  quiet: [
    { name: "until the window is full", script: runs("FFFFFFFFF") },
    { name: "just below the threshold", script: runs("ooooooFFFF") },
    { name: "when old failures have left the window", script: runs("FFFFooooooFFFF") },
    { name: "on attempts that are retried", script: runs("rro".repeat(10)) },
    { name: "on cancelled runs", script: runs("co".repeat(10)) },
    {
      name: "on errors inside runs that end ok",
      script: times(10, () => [start(), call("get", {}, { ok: false }), { type: "error", message: "x" }, end()]),
    },
  ],
});
