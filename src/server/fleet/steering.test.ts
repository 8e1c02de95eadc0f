import { expect, test } from "vitest";
import { fleetWith } from "../../../test/fleet.js";
import { agent, tool } from "../../../test/otlp-spans.js";
import { stuckRun } from "../../../test/serve.js";
import { wordNotice } from "../../guard/notify/wording.js";

const SEARCH = { "gen_ai.tool.call.arguments": { q: "tea" }, "gen_ai.tool.call.result": "nothing" };
let traces = 0;

/** A run of `shop` that makes one call nine times, as spans. */
async function sendSpans({ spans, pass }) {
  const more = { traceId: String(++traces).padEnd(32, "f"), service: "shop" };
  const calls = Array.from({ length: 9 }, (_, n) => tool([n + 2, 1, 10 * n + 1, 10 * n + 5], "search", SEARCH, more));
  await spans.accept([agent([1, 0, 0, 100], "shop", {}, more), ...calls]);
  await pass(11);
}

const warningOf = async ({ views }) => (await views.process("shop")).pause_warning;

test("an agent that only sends spans gets no verdict, and its automatic pause says that nothing will obey it", async () => {
  const parts = await fleetWith({ health: { onAnomaly: "pause" } });
  const notices = [];
  parts.fleet.onNotice((notice) => notices.push(notice));
  await sendSpans(parts);
  const { items } = await parts.views.runs({ limit: 9 });
  expect(items).toMatchObject([{ status: "ok", verdict: "stop", given: "allow", wouldHave: true }]);
  expect(await warningOf(parts)).toMatch(/^Nothing will obey a pause: this agent only sends telemetry.*attach a guard/);
  expect(wordNotice(notices.find(({ type }) => type === "process.suspended"))).toEqual({
    title: "shop: process suspended, but nothing will obey it",
    detail: expect.stringMatching(/^stuck: .*\nNothing will obey a pause/),
  });
  expect(await parts.views.readings()).toMatchObject([{ state: "suspended", isSteerable: false }]);
});

test("a guard makes an agent steerable, until its spans have come alone for an hour", async () => {
  const parts = await fleetWith();
  await sendSpans(parts);
  await parts.fleet.ingest([{ type: "heartbeat", agent: "shop" }]);
  expect(await warningOf(parts)).toContain("only sends telemetry");
  await parts.fleet.ingest(stuckRun("shop", "r1"));
  await sendSpans(parts);
  expect(await warningOf(parts)).toBeUndefined();
  await parts.pass(3600);
  await sendSpans(parts);
  expect(await warningOf(parts)).toContain("only sends telemetry");
});

test("an import steers nothing, and does not change how a live agent is steered", async () => {
  const parts = await fleetWith();
  await parts.fleet.ingest(stuckRun("shop", "r1"), { imported: true });
  expect(await warningOf(parts)).toContain("has sent no live events");
  await sendSpans(parts);
  await parts.fleet.ingest(stuckRun("shop", "r2"), { imported: true });
  expect(await warningOf(parts)).toContain("only sends telemetry");
});

test.each(["observe", "nudge"])("a guard in %s mode obeys no pause, until it enforces", async (guardMode) => {
  const parts = await fleetWith();
  await parts.fleet.ingest(stuckRun("shop", "r1", { guardMode }));
  expect(await warningOf(parts)).toContain(`guard is in ${guardMode} mode`);
  await parts.fleet.ingest(stuckRun("shop", "r2"));
  expect(await warningOf(parts)).toBeUndefined();
});
