import { expect, test } from "vitest";
import { call, detectorTable, end, play, start, times } from "../../../test/scenario.js";

const to = (agent: string) => ({ type: "handoff", to: agent });
const bounce = (count: number, between = (_n: number): object => []) =>
  times(count, (n) => [between(n), to(n % 2 ? "repairs" : "billing")]);
const says = (text: string) => ({ type: "model_response", text });
const draft = (n: number) => times(12, (line) => `Draft ${n} makes its point number ${line} at some length.`).join(" ");
const children = (fields: (n: number) => object) => [
  start({ run: "main" }),
  times(6, (n) =>
    [start({ parent: "main" }), to(n % 2 ? "repairs" : "billing"), end(fields(n))].map((event) => ({
      ...event,
      run: `child-${n}`,
    })),
  ),
];

detectorTable("handoff_loop", {
  fires: [
    { name: "on the third round", script: bounce(6), findings: [{ count: 3, evidence: { handoffs: 6 } }] },
    { name: "once for a long episode", script: bounce(20), findings: [{ count: 10 }] },
    { name: "on a ring of three", script: times(9, (n) => to(`desk ${n % 3}`)) },
    { name: "past a few words each time", script: bounce(6, (n) => says(`This is not for me, number ${n}.`)) },
    { name: "past the same look-up each time", script: bounce(8, () => call("get_order", { id: 7 }, "open")) },
    { name: "across child runs", script: children(() => ({})) },
    {
      name: "on calls that are named for the other agent",
      script: times(6, (n) => call(n % 2 ? "transfer_to_repairs" : "transfer_back_to_billing", {})),
    },
    {
      name: "on calls that name it in an argument, under capture: none",
      config: { capture: "none" },
      script: times(6, (n) => call("transfer_to_agent", { agent_name: n % 2 ? "a" : "b", message: `Try ${n}` })),
    },
  ],
  quiet: [
    { name: "before the third round", script: bounce(5) },
    { name: "with work between", script: bounce(12, (n) => call("edit_file", { path: "guide.md", text: `v${n}` })) },
    { name: "with drafts between", config: { capture: "none" }, script: bounce(12, (n) => says(draft(n))) },
    { name: "when the child runs reply with drafts", script: children((n) => ({ reply: draft(n) })) },
    { name: "when a person speaks between", script: bounce(12, (n) => ({ type: "user_message", text: `No ${n}` })) },
    { name: "on a supervisor that asks each agent once", script: times(8, (n) => [to(`desk ${n}`), to("boss")]) },
    {
      name: "on handoffs that are recorded twice",
      script: times(4, (n) => [call(`transfer_to_desk_${n % 2}`, {}), to(`Desk ${n % 2}`)]),
    },
    {
      name: "on money that is moved between accounts",
      script: times(8, (n) => call(n % 2 ? "transfer_to_savings" : "transfer_to_checking", { amount: n })),
    },
  ],
});

test("the agent that gets the request is nudged", () => {
  expect(play(bounce(6)).messages.at(-1)).toContain("Do not hand it over again");
});
