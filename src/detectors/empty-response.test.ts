import { call, detectorTable, end, start, times } from "../../test/scenario.js";

const replies = (...texts) => texts.map((reply) => [start(), end({ reply })]);
const health = (fields) => ({ health: fields });
const failedRun = (reply) => [start(), end({ status: "error", reply })];
const FULL = "The disk is 41% full.";

detectorTable("empty_response", {
  fires: [
    {
      name: "on the third short reply",
      script: replies("ok", "", "fine"),
      findings: [
        { severity: "medium", run: "#3", evidence: { consecutiveCount: 3, maxChars: 10, lengths: [2, 0, 4] } },
      ],
    },
    {
      name: "on each further one",
      script: replies("a", "bb", "ccc", "dddd"),
      findings: [{ run: "#3" }, { run: "#4", evidence: { consecutiveCount: 4, lengths: [2, 3, 4] } }],
    },
    {
      name: "on ten code points, trimmed",
      script: replies("0123456789", "😀".repeat(10), `  ok${" ".repeat(20)}`),
      findings: [{ evidence: { lengths: [10, 10, 2] } }],
    },
    { name: "across a failed run", script: [replies("", ""), failedRun(FULL), replies("")] },
    { name: "across a run without a recorded reply", script: replies("", "", undefined, "") },
    {
      name: "whatever the tools returned",
      script: times(3, () => [start(), call("read", {}, FULL), end({ reply: "" })]),
    },
    { name: "at a lower threshold", config: health({ emptyThreshold: 2 }), script: replies("", "") },
    {
      name: "on blank replies at a limit of zero",
      config: health({ emptyMaxChars: 0 }),
      script: replies("", " ", "\n"),
      findings: [{ description: "The last 3 replies were blank." }],
    },
  ],
  quiet: [
    { name: "on two short replies", script: replies(FULL, "", "") },
    { name: "on eleven characters", script: replies("", "", "01234567890") },
    { name: "when a full reply breaks the streak", script: replies("", "", FULL, "", "") },
    { name: "when the third run failed", script: [replies("", ""), failedRun("")] },
    {
      name: "on cancelled and retried runs",
      script: [
        replies("", ""),
        start(),
        end({ status: "cancelled", reply: "" }),
        start(),
        end({ willRetry: true, reply: "" }),
      ],
    },
    { name: "when no reply was recorded", script: replies(undefined, undefined, undefined) },
    { name: "on empty tool results", script: [times(4, (n) => call("read", { n }, "")), end({ reply: FULL })] },
    {
      name: "on one character at a limit of zero",
      config: health({ emptyMaxChars: 0 }),
      script: replies("y", "y", "y"),
    },
    {
      name: "on a reply that means nothing to report",
      config: health({ silentReplies: ["NO_NEWS"] }),
      script: replies("NO_NEWS", " NO_NEWS\n", "NO_NEWS"),
    },
    {
      name: "on a replay of full replies that has no text",
      config: { capture: "none" },
      script: replies(FULL, FULL, FULL),
    },
  ],
});
