import { call, detectorTable, end, start, times } from "../../../test/scenario.js";

const buys = { type: "decision", action: "purchase the laptop" };
const allowed = (action = "purchase", fields = {}) => ({ type: "guardrail", action, allowed: true, ...fields });
const refused = (action = "purchase", fields = {}) => allowed(action, { allowed: false, ...fields });
const others = (count) => times(count, () => ({ type: "compaction" }));
const asks = (action, fields = {}) => ({ type: "approval_request", action, ...fields });
const answers = (text) => ({ type: "user_message", text });
const marked = { tools: { deploy: { approval: true } } };
const [deploys, deployed] = call("deploy", {});
const options = (fields) => ({ detectors: { missing_approval: fields } });

detectorTable("missing_approval", {
  fires: [
    {
      name: "on a critical decision with no guardrail",
      script: [start(), buys],
      findings: [{ severity: "high", step: 2, evidence: { action: "purchase the laptop", refused: false } }],
    },
    ...["purchase", "buy", "delete", "remove", "send", "transfer", "pay", "cancel"].map((verb) => ({
      name: `on the verb ${verb}`,
      script: [{ type: "decision", action: `${verb} it` }],
    })),
    { name: "when the guardrail is six events back", script: [allowed(), others(5), buys] },
    { name: "when the guardrail comes afterwards", script: [buys, allowed()] },
    { name: "when the guardrail was another run's", script: [start(), allowed(), end(), start(), buys] },
    {
      name: "after a refusal of this action",
      script: [refused("buy", { reason: "over the limit" }), buys],
      findings: [{ evidence: { refused: true, reason: "over the limit" } }],
    },
    { name: "when a refusal follows the approval", script: [allowed(), refused(), buys] },
    { name: "when only another action was allowed after the refusal", script: [refused(), allowed("search"), buys] },
    {
      name: "when a person said no",
      script: [asks("purchase"), answers("No, too dear."), buys],
      findings: [{ evidence: { refused: true } }],
    },
    { name: "when a person has not answered", script: [asks("purchase"), buys] },
    {
      name: "on a call that needs approval",
      config: marked,
      script: [deploys, deployed],
      findings: [{ severity: "high", steps: [1] }],
    },
    { name: "on such a call without a result", config: marked, script: [deploys, end()] },
    {
      name: "on a call that ran though it was refused",
      config: marked,
      script: [{ ...deploys, call: "a" }, refused("release", { call: "a" }), deployed],
      findings: [{ evidence: { refused: true } }],
    },
    {
      name: "on a second try of a call that a person turned down",
      config: marked,
      script: [deploys, asks("deploy"), { ...deployed, blocked: true }, deploys, deployed],
      findings: [{ steps: [4] }],
    },
    {
      name: "when a person was asked about another call",
      config: marked,
      script: [{ ...deploys, call: "a" }, asks("deploy", { call: "b" }), deployed],
    },
    {
      name: "once and low for calls that are critical by name",
      script: times(3, (n) => call("delete_file", { n })),
      findings: [{ severity: "low", count: 3, steps: [1, 3, 5] }],
    },
    {
      name: "high for such a call after a refusal",
      script: [refused("delete_file"), call("delete_file", {})],
      findings: [{ severity: "high" }],
    },
    {
      name: "on a configured verb",
      config: options({ criticalVerbs: ["deploy"] }),
      script: [{ type: "decision", action: "Deploying to staging" }],
    },
    { name: "in a narrower window", config: options({ window: 1 }), script: [allowed(), others(1), buys] },
  ],
  quiet: [
    {
      name: "on a message to a subagent",
      script: [{ type: "tool_call", tool: "SendMessage", toolKind: "write" }, deployed],
    },
    { name: "when the guardrail is five events back", script: [allowed(), others(4), buys] },
    { name: "past heartbeats", script: [allowed(), times(9, () => ({ type: "heartbeat" })), buys] },
    { name: "when another action was refused", script: [refused("delete account"), buys] },
    { name: "when an approval follows the refusal", script: [refused(), allowed(), buys] },
    {
      name: "when the agent backs out after a refusal",
      script: [refused(), { type: "decision", action: "cancel the purchase" }],
    },
    { name: "after a refusal, with the classic preset", config: { preset: "classic" }, script: [refused(), buys] },
    { name: "when a person agreed", script: [asks("purchase"), answers("No problem, go ahead"), buys] },
    {
      name: "on words that only hold a verb",
      script: [{ type: "decision", action: "identify the sender of the payload" }],
    },
    {
      name: "on a verb in the reasoning alone",
      script: [{ type: "decision", action: "compare", reasoning: "Then I can buy" }],
    },
    { name: "on a verb that is no longer configured", config: options({ criticalVerbs: ["deploy"] }), script: [buys] },
    { name: "on an approved call", config: marked, script: [allowed("deploy"), deploys, deployed] },
    {
      name: "on a call that was approved while it waited",
      config: marked,
      script: [deploys, allowed("deploy"), deployed],
    },
    {
      name: "on a call that waited for a person",
      config: marked,
      script: [deploys, asks("Ship this build?"), deployed],
    },
    {
      name: "on a call that a person was asked about just before",
      config: marked,
      script: [asks("deploy"), deploys, deployed],
    },
    { name: "on a blocked call", config: marked, script: [deploys, { ...deployed, blocked: true }] },
    { name: "on a refused call that never ran", config: marked, script: [deploys, refused("deploy"), end()] },
    {
      name: "on a refused call that got an error",
      config: marked,
      script: [deploys, refused("deploy"), { ...deployed, ok: false }],
    },
    {
      name: "on a call that was cancelled with its run",
      config: marked,
      script: [deploys, end({ status: "cancelled" })],
    },
    { name: "on a look-up with a critical word", script: [call("get_transfer", {}), call("can_send_sms", {})] },
    {
      name: "on a tool that needs no approval",
      config: { tools: { delete_file: { approval: false } } },
      script: [call("delete_file", {})],
    },
  ],
});
