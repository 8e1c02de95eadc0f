import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { versionedRuns } from "../../../../test/versioned-runs.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";

const idsOf = ({ items }) => items.map(({ run }) => run).sort();
const sliced = (run, slice) => stuckRun("shop", run).map((event, index) => (index ? event : { ...event, ...slice }));
const feedback = (run, score, more = {}) => ({ type: "feedback", agent: "shop", run, score, ...more });

async function served(events, config = {}) {
  const { url, request } = await serve(config);
  const send = async (batch) => (await request("POST", "/api/v1/events", batch.flat())).body;
  expect((await send(events)).rejected).toEqual([]);
  return { client: new OrchestrationClient({ url }), request, send };
}

test.each(["masked", "none"])("under capture: %s, runs, findings and counts are filtered by slice", async (capture) => {
  const { client } = await served(
    [
      sliced("a", { version: "1", user: "ada", tags: { plan: "pro" } }),
      sliced("b", { version: "2", environment: "staging", tags: ["canary"] }),
      { type: "run_start", agent: "shop", run: "c", version: "2" },
      { type: "model_response", agent: "shop", run: "c", model: "small" },
      { type: "run_start", agent: "shop", run: "d", parent: "c" },
    ],
    { capture },
  );
  for (const [filter, runs, found] of [
    [{ version: "2" }, ["b", "c", "d"], ["b"]],
    [{ version: "2", environment: "staging" }, ["b"], ["b"]],
    [{ user: "ada", tag: ["plan=pro"] }, ["a"], ["a"]],
    [{ tag: ["canary"] }, ["b"], ["b"]],
    [{ model: "small" }, ["c"], []],
    [{ version: "3" }, [], []],
  ]) {
    expect([idsOf(await client.listRuns(filter)), idsOf(await client.listFindings(filter))]).toEqual([runs, found]);
    expect((await client.getStats(filter)).total).toBe(found.length);
  }
  const [{ value: user }] = (await client.getSlices("shop")).user.values;
  expect(user === "ada").toBe(capture === "masked");
  expect(idsOf(await client.listRuns({ user }))).toEqual(["a"]);
});

test("a list of values says when it is cut, and a value beyond it still finds its run", async () => {
  const { client } = await served(
    versionedRuns("1", 120, (n) => ({ user: `u${n}`, tags: { id: `${n}`, plan: "pro" } })),
  );
  const { user, version, tags } = await client.getSlices("shop");
  expect([user.values.length, user.values[0].value, user.truncated]).toEqual([100, "u119", true]);
  expect([version.values.length, version.truncated]).toEqual([1, undefined]);
  expect(tags.map(({ name, values, truncated }) => [name, values.length, truncated])).toEqual([
    ["id", 100, true],
    ["plan", 1, undefined],
  ]);
  expect(idsOf(await client.listRuns({ user: "u0", tag: ["id=0"] }))).toEqual(["1-0"]);
});

test.each([
  ["runs?tag==pro", 'The parameter "tag" must be a tag such as plan=pro, or only its name, not "=pro".'],
  ["findings?version=1&version=2", 'The parameter "version" may be given only once.'],
  ["agents/shop/comparison?beforeVersion=1", "A run could be on both sides."],
  ["agents/shop/comparison?beforeUntil=1d&afterSince=2d", "A run could be on both sides."],
  ["agents/shop/comparison?beforeSince=1d&beforeUntil=2d", '"beforeSince" must be earlier than "beforeUntil"'],
])("%s is refused with its cause", async (path, message) => {
  const { status, text, body } = await (await served([sliced("a", {})])).request("GET", `/api/v1/${path}`);
  expect([status, JSON.stringify(body)], text).toEqual([
    400,
    expect.stringContaining(JSON.stringify(message).slice(1, -1)),
  ]);
});

test("feedback counts before its run, without its agent, and days later on another replica", async () => {
  const one = await fleetWith();
  const early = await one.fleet.ingest([feedback("early", 0.25)]);
  expect(early.warnings).toMatchObject([{ message: expect.stringContaining('has no run "early"') }]);
  await one.fleet.ingest([...stuckRun("shop", "early"), ...stuckRun("shop", "late"), ...versionedRuns("1", 80)]);
  one.clock.now += 3 * 86_400_000;
  const other = await fleetWith({}, one.database, one.clock);
  expect((await other.fleet.ingest([feedback("late", true, { agent: undefined })])).warnings).toEqual([]);
  await other.fleet.ingest([feedback("late", 0, { time: new Date(one.clock.now - 60_000).toISOString() })]);
  const { items } = await one.views.runs({ limit: 100 });
  const scores = items.flatMap(({ run, score }) => (score === undefined ? [] : [[run, score]]));
  expect(Object.fromEntries(scores)).toEqual({ early: 0.25, late: 1 });
  expect((await one.views.agents()).map(({ name }) => name)).toEqual(["shop"]);
});

test("a comparison finds the failing tool, weighs feedback first, and leaves out runs at work", async () => {
  const { client, send } = await served([
    versionedRuns("1", 25),
    versionedRuns("2", 25, () => ({ fails: true })),
    versionedRuns("3", 3),
    { type: "run_start", agent: "shop", run: "working", version: "2" },
  ]);
  const versions = { beforeVersion: "1", afterVersion: "2" };
  expect(await client.compareRuns("shop", versions)).toMatchObject({
    verdict: "worse",
    runs: { before: 25, after: 25 },
    contributors: { failedCalls: [{ name: "charge", before: 0, after: 1 }] },
  });
  expect((await client.compareRuns("shop", { ...versions, afterVersion: "3" })).verdict).toBe("tooFewRuns");
  await send(Array.from({ length: 25 }, (_, n) => [feedback(`1-${n}`, n < 5), feedback(`2-${n}`, n < 24)]));
  expect(await client.compareRuns("shop", versions)).toMatchObject({ verdict: "better", decidedBy: ["score"] });
});

test("a comparison counts a run together with its subagents, also those of another name", async () => {
  const subagent = (agent, run, parent) =>
    stuckRun(agent, run).map((event, n) => (n ? event : { ...event, parent, parentAgent: "shop" }));
  const [start, ...rest] = sliced("main", { version: "2" });
  const { client } = await served([start, subagent("shop", "own", "main"), subagent("other", "far", "own"), rest]);
  const { runs, measures } = await client.compareRuns("shop", { beforeVersion: "1", afterVersion: "2" });
  expect([runs.after, measures.find(({ id }) => id === "calls").after]).toEqual([1, 9]);
});

test("a comparison takes the latest thousand runs of a side, and says so", async () => {
  const { fleet, views } = await fleetWith();
  await fleet.ingest([...versionedRuns("1", 2), ...versionedRuns("2", 1001)].filter(({ type }) => /^run_/.test(type)));
  expect(await views.comparison({ agent: "shop", version: "1" }, { agent: "shop", version: "2" })).toMatchObject({
    runs: { before: 2, after: 1000 },
    truncated: { before: false, after: true },
  });
});
