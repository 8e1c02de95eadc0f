import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { type Demo, startDemo } from "./start-demo.js";

const ALL = { limit: 1000 };
const PATIENTLY = { timeout: 30_000 };

describe("the demo's past", () => {
  let demo: Demo;
  let client: OrchestrationClient;
  beforeAll(async () => {
    demo = await startDemo({ speed: 0 });
    client = new OrchestrationClient(demo);
  }, 60_000);
  afterAll(() => demo.close());

  test.each([
    ["demo-researcher", ["high_error_rate", "loop"]],
    ["demo-test-fixer", ["test_thrashing"]],
    ["demo-digest-writer", ["empty_response"]],
    ["demo-release-bot", ["false_success"]],
    ["demo-invoice-sync", ["high_error_rate"]],
  ])("gives %s the findings %j and no others, still open", async (agent, types) => {
    const { byType, runs } = await client.getStats({ agent });
    expect(Object.keys(byType).sort()).toEqual(types);
    expect(runs.ok).toBeGreaterThan(5);
    const [{ worstAnomalies, trend }] = (await client.listAgents({ agent })).agents;
    expect([...new Set(worstAnomalies.map(({ type }) => type))].sort()).toEqual(types);
    expect(new Set(trend).size).toBeGreaterThan(5);
  });

  test("has one incident for each agent, in every state, with relapses and a silence", async () => {
    const { items } = await client.listIncidents();
    expect(items.toSorted((one, other) => one.agent.localeCompare(other.agent))).toMatchObject([
      { agent: "demo-digest-writer", state: "open", silence: { by: "Mara" } },
      { agent: "demo-invoice-sync", state: "acknowledged" },
      { agent: "demo-release-bot", state: "open", isHarm: true, relapses: 1 },
      { agent: "demo-researcher", state: "open", types: ["loop", "high_error_rate"], relapses: 1 },
      { agent: "demo-support-desk", tool: "get_order", runs: 5, resolved: { how: "recovered" } },
      { agent: "demo-test-fixer", state: "open" },
    ]);
    const { agents } = await client.listAgents();
    expect(agents.filter(({ status }) => status === "healthy")).toMatchObject([{ name: "demo-support-desk" }]);
  });

  test("is marked as a demo, has every status, and spans hours that end before now", async () => {
    expect((await client.getAccess()).demo).toBe(true);
    const { agents } = await client.listAgents();
    expect(new Set(agents.map(({ status }) => status)).size).toBe(3);
    expect(agents.filter(({ state }) => state === "suspended")).toMatchObject([{ name: "demo-invoice-sync" }]);
    const { items } = await client.listRuns(ALL);
    const ages = items.map(({ endedAt }) => (Date.now() - Date.parse(endedAt)) / 60_000);
    expect(Math.min(...ages)).toBeGreaterThan(0);
    expect(Math.max(...ages)).toBeGreaterThan(170);
    expect(items.filter(({ tokens, costUsd }) => !(tokens > 0 && costUsd > 0))).toEqual([]);
    expect(items.filter(({ parent }) => parent).length).toBeGreaterThan(5);
  });

  test("has an agent that obeys the guard", async () => {
    const [{ agent, run }] = (await client.listRuns({ status: "stopped" })).items;
    const { timeline } = await client.getRun(agent, run);
    const after = (action: string) => timeline.filter((_, index) => timeline[index - 1]?.verdict.action === action);
    expect(after("nudge")).not.toEqual([]);
    expect(after("block")).toMatchObject([{ result: { blocked: true } }, { result: { blocked: true } }]);
    expect(after("stop")).toMatchObject([{ event: { type: "run_end", status: "stopped" } }]);
  });

  test("has sent, suppressed and dead notifications, and a dead one can be sent again", async () => {
    const deliveries = async () => (await client.listNotifications(ALL)).items.flatMap((each) => each.deliveries);
    const before = await deliveries();
    expect(new Set(before.map(({ status }) => status))).toEqual(new Set(["sent", "suppressed", "dead"]));
    const { id } = before.find(({ status }) => status === "dead");
    await client.retryDelivery(id);
    await expect.poll(async () => (await deliveries()).find((each) => each.id === id).status, PATIENTLY).toBe("sent");
  });
});

test("live, the agents work on, and the suspended one only once it is resumed", async () => {
  const demo = await startDemo({ speed: 100 });
  onTestFinished(demo.close);
  const client = new OrchestrationClient(demo);
  const since = new Date();
  const statsOf = (agent: string) => client.getStats({ agent, since });
  await expect
    .poll(() => statsOf("demo-researcher"), PATIENTLY)
    .toMatchObject({ runs: { stopped: expect.any(Number) } });
  await expect.poll(async () => (await statsOf("demo-support-desk")).runs.ok, PATIENTLY).toBeGreaterThan(1);
  expect((await statsOf("demo-support-desk")).total).toBe(0);
  expect((await statsOf("demo-invoice-sync")).runs).toEqual({});
  await client.resumeProcess("demo-invoice-sync");
  await expect.poll(async () => Object.keys((await statsOf("demo-invoice-sync")).runs), PATIENTLY).toContain("ok");
});
