import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const iso = (time: number) => new Date(time).toISOString();
/** As Python's `datetime.now().isoformat()` writes it. */
const naive = (time: number) => iso(time).replace("Z", "");

async function watched() {
  const now = Date.now();
  const logged = [];
  const warn = (_, message) => void (message.includes("behind") && logged.push(message));
  const logger = { debug() {}, info() {}, warn, error() {} };
  const served = await serve({}, { logger, now: () => now });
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
  { lag: 72 * HOUR, said: "3d" },
])("a stated clock that is $said behind is warned of, and its work shows under the last hour", async (given) => {
  const { now, send, logged, inLastHour, client } = await watched();
  const time = naive(now - given.lag);
  for (const run of ["r1", "r2", "r2"]) {
    const { warnings } = await send(run, time, { "telltale-sent-at": time });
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
  expect((await client.listFindings({ since: iso(now - HOUR) })).items).toMatchObject([{ run: "short" }]);
  expect((await client.listRuns()).items.map(({ startedAt }) => startedAt)).toEqual([short, imported, backlog, old]);
  expect((await send("r", short, { "telltale-sent-at": "soon" })).error.code).toBe("bad_request");
});

test("without the header, times are warned of and kept, and findings show under the last hour", async () => {
  const { now, request, logged, inLastHour, client } = await watched();
  const time = naive(now - 5 * HOUR);
  const events = [...stuckRun("shop", "behind", { time }), ...stuckRun("shop", "right", { time: iso(now) })];
  const { warnings } = (await request("POST", "/api/v1/events", events)).body;
  expect(warnings).toEqual([{ index: 0, message: expect.stringContaining("times are 5h behind") }]);
  expect(logged).toHaveLength(1);
  expect((await inLastHour()).slice(0, 2)).toEqual([1, 2]);
  expect((await client.listFindings({ run: "behind" })).items).toMatchObject([{ time: `${time}Z` }]);
});

test("a finding keeps its place in the list when it is saved again an hour later", async () => {
  const { fleet, clock, findings } = await fleetWith();
  await fleet.ingest(stuckRun("shop", "r"), { sender: {} });
  const [found] = await findings();
  await fleet.store.transaction((each) => each.saveFindings([{ ...found, count: 9 }], clock.now + HOUR, () => true));
  const listed = async (since: number) => (await fleet.store.listFindings({ since, limit: 9 })).items;
  expect([await listed(clock.now), await listed(clock.now + HOUR)]).toMatchObject([[{ count: 9 }], []]);
});
