import { call, detectorTable, end, start, times } from "../../../test/scenario.js";

const replies = (...texts) => texts.map((reply) => [start(), end({ reply })]);
const health = (fields) => ({ health: fields });
const failedRun = (reply) => [start(), end({ status: "error", reply })];
const notified = (reply) => [start({ trigger: "task-notification" }), end({ reply })];
const FULL = "The disk is 41% full.";

detectorTable("empty_response", {
  fires: [
    {
      name: "on the third short reply",
      script: replies("ok", "", "null"),
      findings: [
        { severity: "medium", run: "#3", evidence: { consecutiveCount: 3, maxChars: 10, lengths: [2, 0, 4] } },
      ],
    },
    {
      name: "on each further one",
      script: replies(".", "OK", "...", "Done"),
      findings: [{ run: "#3" }, { run: "#4", evidence: { consecutiveCount: 4, lengths: [2, 3, 4] } }],
    },
    {
      name: "on ten code points, trimmed",
      script: replies("Understood", "😀".repeat(10), `  ok${" ".repeat(20)}`),
      findings: [{ evidence: { lengths: [10, 10, 2] } }],
    },
    {
      name: "on a bare Done after runs that only looked",
      script: times(3, () => [start(), call("read", {}, FULL), end({ reply: "Done." })]),
    },
    {
      name: "on marks after real work",
      script: times(3, () => [start({ input: "Fix it" }), call("edit", {}), end({ reply: "." })]),
    },
    { name: "across replies to notifications", script: [replies("", ""), notified("Noted."), replies("")] },
    {
      name: "on answers, by the classic rule",
      config: { preset: "classic" },
      script: replies("8080", "No.", "billing"),
    },
    {
      name: "on notifications, by the classic rule",
      config: { preset: "classic" },
      script: times(3, () => notified("Noted.")),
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
    ...["8080", "No.", "billing", "A", "是", "None", "All"].map((answer) => ({
      name: `on the answer ${answer}`,
      script: replies("", "", answer, ""),
    })),
    { name: "on answers whose words are not kept", config: { capture: "none" }, script: replies("1", "Yes", "tech") },
    {
      name: "on Done after runs that changed something",
      script: times(3, () => [start(), call("edit", {}), end({ reply: "Done." })]),
    },
    { name: "on replies to notifications", script: ["Noted.", "OK", ""].map(notified) },
    {
      name: "on those, when no words are kept",
      config: { capture: "none" },
      script: ["Noted.", "OK", ""].map(notified),
    },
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
