import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const iso = (time: number) => new Date(time).toISOString();
/** As Python's `datetime.now().isoformat()` writes it. */
const naive = (time: number) => iso(time).replace("Z", "");

async function watched(database?: string, now = Date.now()) {
  const logged = [];
  const warn = (_, message) => void (message.includes("behind") && logged.push(message));
  const logger = { debug() {}, info() {}, warn, error() {} };
  const served = await serve({ server: database ? { database } : {} }, { logger, now: () => now });
  const client = new OrchestrationClient({ url: served.url });
  const send = async (run: string, time: string, headers = {}, query = "") =>
    (await served.request("POST", `/api/v1/events${query}`, stuckRun("shop", run, { time }), headers)).body;
  async function inLastHour() {
    const since = iso(now - HOUR);
    const lists = [client.listRuns({ since }), client.listFindings({ since }), client.listIncidents({ since })];
    return (await Promise.all(lists)).map(({ items }) => items.length);
  }
  return { ...served, now, client, logged, send, inLastHour };
}

test.each([
  { lag: 5 * HOUR + 2000, said: "5h" },
  { lag: 3 * HOUR + 17 * MINUTE, said: "3h17m" },
  { lag: 72 * HOUR, said: "3d", statesClock: true },
])("a clock that is $said behind is warned of, and its work shows under the last hour", async (given) => {
  const { now, send, logged, inLastHour, client } = await watched();
  const time = naive(now - given.lag);
  for (const run of ["r1", "r2", "r2"]) {
    const { warnings } = await send(run, time, given.statesClock ? { "telltale-sent-at": time } : {});
    expect(warnings).toEqual([{ index: 0, message: expect.stringContaining(`clock is ${given.said} behind`) }]);
  }
  expect(logged).toHaveLength(1);
  expect(await inLastHour()).toEqual([2, 2, 1]);
  expect((await client.getRun("shop", "r1")).timeline[0].event.senderTime).toBe(`${time}Z`);
});

test("an import, a backlog, a short delay and a record of last week keep their times", async () => {
  const { now, send, logged, client } = await watched();
  const ages = [20 * MINUTE, 2 * HOUR, 5 * HOUR, 168 * HOUR];
  const [short, imported, backlog, old] = ages.map((age) => iso(now - age));
  const answers = [
    await send("old", old),
    await client.sendEvents(stuckRun("shop", "backlog", { time: backlog })),
    await send("imported", imported, {}, "?import=true"),
    await send("short", short),
  ];
  expect([...answers.flatMap(({ warnings }) => warnings), ...logged]).toEqual([]);
  expect((await client.listRuns()).items.map(({ startedAt }) => startedAt)).toEqual([short, imported, backlog, old]);
  expect((await send("r", short, { "telltale-sent-at": "soon" })).error.code).toBe("bad_request");
});

test("what waited out the server's outage keeps its times, while a local time is still moved", async () => {
  const before = await watched();
  await before.server.close();
  const { now, send, inLastHour } = await watched(before.database, before.now + 8 * HOUR);
  expect((await send("waited", iso(now - 200 * MINUTE))).warnings).toEqual([]);
  expect((await send("local", naive(now - 5 * HOUR))).warnings).toHaveLength(1);
  expect(await inLastHour()).toEqual([1, 1, 1]);
});

test("an agent that was on time may catch up without stating its clock, but not for ever", async () => {
  const { fleet, clock } = await fleetWith();
  const warningsOn = async (run: string, age: number) =>
    (await fleet.ingest(stuckRun("shop", run, { time: clock.now - age }), { sender: {} })).warnings.length;
  expect(await warningsOn("on time", 0)).toBe(0);
  clock.now += 6 * HOUR;
  expect([await warningsOn("first", 5 * HOUR), await warningsOn("second", 2 * HOUR)]).toEqual([0, 0]);
  clock.now += HOUR;
  expect(await warningsOn("still behind", 5 * HOUR)).toBe(1);
  expect([await warningsOn("on time again", 0), await warningsOn("stepped back", 5 * HOUR)]).toEqual([0, 1]);
});
