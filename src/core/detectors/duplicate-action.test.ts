import { expect, test } from "vitest";
import { batch, call, detectorTable, end, play, shell, start, times, wait } from "../../../test/scenario.js";

const sends = (n = 0) => call("send_message", { text: "Ready" }, { ok: true, id: `m${n}` });
const thrice = (tool) => times(3, () => call(tool, { id: 1 }));

detectorTable("duplicate_action", {
  fires: [
    {
      name: "on the third success, whatever the receipts",
      script: times(3, sends),
      findings: [
        {
          severity: "high",
          step: 6,
          steps: [1, 3, 5],
          evidence: { tool: "send_message", args: '{"text":"Ready"}', action: "send", count: 3 },
        },
      ],
    },
    { name: "once for further copies", script: times(5, sends), findings: [{ count: 5, steps: [1, 3, 5, 7, 9] }] },
    { name: "when other calls stand between", script: times(3, (n) => [sends(), call("write_file", { n })]) },
    { name: "when the copies are far apart in time", script: times(3, () => [sends(), wait(600)]) },
    { name: "within one batch, since each copy goes out", script: [batch("a", sends(), sends(), sends())] },
    ...[
      ["pay_invoice", "pay"],
      ["place_order", "order"],
      ["transfer_funds", "transfer"],
    ].map(([tool, action]) => ({ name: `on ${tool}`, script: thrice(tool), findings: [{ evidence: { action } }] })),
    { name: "on mail from the shell", script: times(3, () => shell("echo hi | mail -s Ready ops")) },
    {
      name: "on a tool that is configured to send",
      config: { tools: { courier: { kind: "send" } } },
      script: thrice("courier"),
    },
    {
      name: "when only an ignored argument differs",
      config: { tools: { pay: { ignoreArgs: ["nonce"] } } },
      script: times(3, (nonce) => call("pay", { sum: 5, nonce })),
    },
    {
      name: "at a lower threshold",
      config: { detectors: { duplicate_action: { minCount: 2 } } },
      script: times(2, sends),
    },
  ],
  quiet: [
    { name: "on the second success", script: times(2, sends) },
    { name: "when the arguments differ", script: times(5, (to) => call("send_message", { to, text: "Ready" })) },
    {
      name: "on failed and blocked tries",
      script: [call("pay", {}, { ok: false }), call("pay", {}, "", { blocked: true }), times(2, () => call("pay", {}))],
    },
    { name: "when arguments were not recorded", script: times(3, () => call("send_message", undefined)) },
    ...["get_order", "order_status", "can_send_sms", "send_keys", "write_file", "transfer_to_billing_agent"].map(
      (tool) => ({ name: `on ${tool}`, script: thrice(tool) }),
    ),
    {
      name: "on a tool that says it is idempotent",
      script: times(3, () => [
        { ...sends()[0], annotations: { readOnlyHint: false, idempotentHint: true } },
        sends()[1],
      ]),
    },
    {
      name: "when a person asks for another",
      script: [times(2, sends), { type: "user_message", text: "Once more" }, sends()],
    },
    { name: "across runs", script: times(3, () => [start(), sends(), end()]) },
    { name: "for an exempt tool", config: { tools: { send_message: { exempt: true } } }, script: times(3, sends) },
  ],
});

test("the third copy is nudged", () => {
  expect(play(times(3, sends)).verdicts).toEqual([...Array(5).fill("allow"), "nudge"]);
});
