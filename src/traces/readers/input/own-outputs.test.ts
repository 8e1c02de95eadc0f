import { expect, test } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";
import { reportOf, scanEvents } from "../../../../test/report-of.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { HealthMonitor } from "../../../index.js";

test("Telltale's own outputs that hold no events are refused by name", async () => {
  const events = stuckRun("orders", "r1");
  const { request } = await serve();
  await request("POST", "/api/v1/events", events);
  const get = async (path: string) => (await request("GET", `/api/v1/${path}`)).body;
  const result = scanEvents({ a: events });
  for (const [output, name] of [
    [result, "the result of a scan"],
    [result.findings, "a list of Telltale's findings"],
    [await get("findings"), "a list of Telltale's findings"],
    [await get("runs/orders/r1"), "a page of a run"],
    [await get("processes/orders/journal"), "an agent's journal"],
    [new HealthMonitor().snapshot(), "a monitor's snapshot"],
    [reportOf(events), "a forensic report"],
    [reportOf(events, { format: "html" }), "a forensic report"],
  ]) {
    const read = await readTrace(typeof output === "string" ? output : JSON.stringify(output));
    expect(read, name).toMatchObject({ events: [], problems: [{ message: expect.stringContaining(name) }] });
  }
});
