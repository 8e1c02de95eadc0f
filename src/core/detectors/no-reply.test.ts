import { call, detectorTable, end, start } from "../../../test/scenario.js";

const asked = start({ input: "Where is my order?" });
const blank = end({ reply: "" });

detectorTable("no_reply", {
  fires: [
    {
      name: "on an empty reply",
      script: [asked, call("find_order", {}), blank],
      findings: [{ severity: "medium", step: 4, evidence: { replyLength: 0 } }],
    },
    { name: "on white space", script: [asked, end({ status: "ok", reply: " \n\t\u00a0" })] },
    {
      name: "when the person spoke inside the run",
      script: [start(), { type: "user_message", text: "Hello?" }, blank],
    },
    { name: "on a replay that has no text", config: { capture: "none" }, script: [asked, end({ reply: " " })] },
  ],
  quiet: [
    { name: "on a reply of one character", script: [asked, end({ reply: "👍" })] },
    { name: "when no reply was recorded", script: [asked, end()] },
    { name: "when nobody asked", script: [start({ trigger: "cron" }), blank, start({ input: " " }), blank] },
    ...["error", "stopped", "cancelled"].map((status) => ({
      name: `on a run that ended as ${status}`,
      script: [asked, { ...blank, status }],
    })),
    { name: "on an attempt that will be retried", script: [asked, { ...blank, willRetry: true }] },
    { name: "on a subagent", script: [{ ...asked, parent: "main" }, blank] },
    { name: "when silence is declared an answer", config: { health: { silentReplies: [""] } }, script: [asked, blank] },
  ],
});
