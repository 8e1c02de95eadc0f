import { expect } from "vitest";
import { call, detectorTable, end, start, tick, times, wait } from "../../../test/scenario.js";

const hangs = { type: "tool_call", tool: "fetch", args: { page: 1 } };
const asks = { type: "approval_request", action: "fetch" };
const after = (seconds) => [wait(seconds), tick()];
const main = start({ run: "main" });
const child = start({ run: "child", parent: "main" });
const beat = (run) => ({ type: "heartbeat", run });

detectorTable("stalled", {
  fires: [
    {
      name: "after 15 minutes, naming the open call",
      script: [start(), hangs, after(900)],
      findings: [
        {
          severity: "high",
          description: expect.stringContaining('`fetch {"page":1}`'),
          evidence: { silentSeconds: 900, lastEventAt: "2026-03-02T09:00:00.200Z", openCall: "fetch" },
        },
      ],
    },
    {
      name: "without an open call",
      script: [start(), call("fetch", {}), after(900)],
      findings: [{ description: "The run has been silent for 15m." }],
    },
    {
      name: "once for one silence",
      script: [start(), after(900), after(900)],
      findings: [{ count: 1, evidence: { silentSeconds: 1800 } }],
    },
    { name: "again for a second silence", script: [start(), after(900), hangs, after(900)], findings: [{}, {}] },
    {
      name: "again when a child ended the first silence",
      script: [main, child, after(900), beat("child"), after(900)],
      findings: [{ run: "main" }, { run: "main" }],
    },
    { name: "once the person has answered", script: [hangs, asks, { type: "user_message", text: "yes" }, after(900)] },
    {
      name: "on the parent alone, naming its child's call",
      script: [main, child, hangs, after(900)],
      findings: [{ run: "main", evidence: { openCall: "fetch" } }],
    },
    {
      name: "on a silent child of a busy parent",
      script: [main, child, wait(900), beat("main"), tick()],
      findings: [{ run: "child" }],
    },
    {
      name: "after a configured time",
      config: { detectors: { stalled: { after: "2m" } } },
      script: [start(), after(120)],
    },
  ],
  quiet: [
    { name: "a second early", script: [start(), hangs, after(899)] },
    { name: "without a tick", script: [hangs, wait(3600), end()] },
    { name: "on a run that has ended", script: [hangs, end(), after(3600)] },
    { name: "while heartbeats come", script: [main, times(4, () => [after(600), beat("main")])] },
    { name: "while a person is waited for", script: [main, hangs, asks, beat("main"), after(18_000)] },
    { name: "while a child waits for a person", script: [main, child, asks, after(18_000)] },
    { name: "while a child works", script: [main, child, wait(900), beat("child"), after(10)] },
    { name: "soon after a child has ended", script: [main, child, wait(900), end({ run: "child" }), after(10)] },
    { name: "on events without times", untimed: true, script: [start(), hangs, after(3600)] },
  ],
});
