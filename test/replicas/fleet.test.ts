import { once } from "node:events";
import { get } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { describeWithPostgres } from "../programs.js";
import { startReceiver } from "../receivers.js";
import { START } from "../scenario.js";
import { stuckRun } from "../serve.js";
import { troubledRuns } from "../troubled-runs.js";
import { eventually, replicaOn } from "./replicas.js";

/** Collects the stream's notices. */
async function follow(url: string, lastId?: string) {
  const request = get(`${url}/api/v1/stream`, { headers: lastId ? { "last-event-id": lastId } : {} });
  onTestFinished(() => void request.destroy());
  const [response] = await once(request, "response");
  const notices = [];
  let id: string | undefined;
  const lines = createInterface(response).on("error", () => {});
  lines.on("line", (line) => {
    if (line.startsWith("id: ")) id = line.slice(4);
    if (line.startsWith('data: {"id"')) notices.push({ ...JSON.parse(line.slice(6)), streamId: id });
  });
  return notices;
}

const agentMetrics = async ({ client }) =>
  (await client.getMetrics()).split("\n").filter((line) => !line.includes("telltale_server_"));

describeWithPostgres("two replicas", (postgres) => {
  async function pair(config = {}) {
    const database = await postgres.createDatabase();
    return [await replicaOn(database, config), await replicaOn(database, config)];
  }
  const agents = Array.from({ length: 40 }, (_, index) => `agent-${index}`);
  const getStuck = (replicas, names) =>
    Promise.all(names.map((agent, index) => replicas[index % replicas.length].send(stuckRun(agent, "r1"))));

  test("send a Retry at once on the one without the lease, which ends a 410's hour for both", async () => {
    const answers = [410];
    const { url, requests } = await startReceiver(() => answers.shift() ?? 200);
    const [holder, other] = await pair({ notifications: [{ url, events: ["health.anomaly"] }] });
    await holder.send(stuckRun("shop", "r1"));
    const dead = await eventually(
      async () => (await other.client.listNotifications({ status: "dead" })).items[0].deliveries[0],
    );
    expect(await other.client.retryDelivery(dead.id)).toMatchObject({ status: "sent", attempts: 2 });
    await holder.send(stuckRun("mail", "r1"));
    await eventually(() => expect(requests.map(({ json }) => json.data.agent)).toEqual(["shop", "shop", "mail"]));
  });

  test("judge a run whose events reach them in turn, and serve the same agent metrics", async () => {
    const replicas = await pair();
    const found = [];
    for (const [index, event] of stuckRun("shop", "r1").entries()) {
      found.push(...(await replicas[index % 2].send(event)).findings);
    }
    expect(found).toMatchObject([{ type: "stuck", count: 3 }]);
    const [first, second] = await Promise.all(replicas.map(agentMetrics));
    expect(first).toContain('telltale_agent_findings_total{agent="shop",type="stuck"} 1');
    expect(second).toEqual(first);
  });

  test("give the answers and metrics of one server on SQLite, wherever troubled runs are cut", async () => {
    const now = () => START + 3_600_000;
    const [alone, ...replicas] = [await replicaOn(":memory:", { now }), ...(await pair({ now }))];
    const sizes = fc.sample(fc.noBias(fc.integer({ min: 1, max: 12 })), { seed: 1, numRuns: 97 });
    const found = new Set();
    let turn = 0;
    for (const [index, runs] of fc.sample(troubledRuns, { seed: 1, numRuns: 8 }).entries()) {
      const events = runs.flat().map((event) => ({ ...event, agent: `agent-${index}` }));
      for (; events.length > 0; turn++) {
        const batch = events.splice(0, sizes[turn % sizes.length]);
        const [expected, answer] = await Promise.all([alone.send(batch), replicas[turn % 2].send(batch)]);
        expect(answer).toEqual(expected);
        for (const { type } of answer.findings) found.add(type);
      }
    }
    expect(found.size).toBeGreaterThan(4);
    for (const replica of replicas) expect(await agentMetrics(replica)).toEqual(await agentMetrics(alone));
  });

  test("count a batch once, though it reaches both at the same moment", async () => {
    const replicas = await pair();
    const sendToBoth = (agent) => Promise.all(replicas.map(({ send }) => send(stuckRun(agent, "r1"))));
    for (const answers of await Promise.all(agents.slice(0, 8).map(sendToBoth))) {
      expect(answers.map(({ accepted, duplicate }) => `${accepted} ${duplicate}`).sort()).toEqual(["0 8", "8 0"]);
    }
  });

  test("both hold to a pause and a config change from the next request on", async () => {
    const [one, other] = await pair();
    await other.send({ type: "heartbeat", agent: "shop" });
    await one.client.updateHealth("shop", { stuck_threshold: 4 });
    expect((await other.send(stuckRun("shop", "r1"))).findings).toEqual([]);
    await one.client.suspendProcess("shop");
    expect((await other.send({ type: "heartbeat", agent: "shop" })).agents.shop.state).toBe("suspended");
  });

  test("stream each other's notices in one order, and go on from each other's last id", async () => {
    const replicas = await pair();
    const [one, other] = await Promise.all(replicas.map(({ url }) => follow(url)));
    await getStuck(replicas, agents);
    const anomalies = (notices) => notices.filter(({ type }) => type === "health.anomaly").map(({ agent }) => agent);
    await eventually(() => expect(anomalies(one).sort()).toEqual(agents.toSorted()));
    await eventually(() => expect(other).toEqual(one));
    const resumed = await follow(replicas[1].url, one[9].streamId);
    await eventually(() => expect(resumed).toEqual(one.slice(10)));
  });

  test("send each notification once, from one replica, and from the other when that one has gone", async () => {
    const { url, requests } = await startReceiver();
    const database = await postgres.createDatabase();
    const named = (name) => ({
      notifications: [{ url, events: ["health.anomaly"], headers: { "x-replica": name } }],
    });
    const replicas = [await replicaOn(database, named("one")), await replicaOn(database, named("other"))];
    const sent = () => requests.map(({ json, headers }) => `${json.data.agent} by ${headers["x-replica"]}`);
    await getStuck(replicas, agents);
    await eventually(() => expect(sent().sort()).toEqual(agents.map((agent) => `${agent} by one`).sort()));
    await replicas[0].server.close();
    await getStuck([replicas[1]], ["late"]);
    await eventually(() => expect(sent().slice(agents.length)).toEqual(["late by other"]));
  });

  test("let one replica's clock judge silence, and the other's when that one has gone", async () => {
    const [database, ahead] = [await postgres.createDatabase(), [0, 0]];
    const start = (index) => replicaOn(database, { now: () => Date.now() + ahead[index] });
    const replicas = [await start(0), await start(1)];
    const heard = [];
    for (const [index, { server }] of replicas.entries()) {
      server.on("health.anomaly", ({ agent, type }) => heard.push(`${agent} ${type} by ${index}`));
    }
    const fallSilent = async (names) => {
      await replicas[1].send(names.map((agent) => ({ type: "run_start", agent, run: "r1" })));
      ahead[1] += 901_000;
    };
    await fallSilent(agents);
    // Time for a tick, in which only the replica without the clock could find them overdue.
    await sleep(1500);
    ahead[0] = ahead[1];
    await eventually(() => expect(heard.toSorted()).toEqual(agents.map((agent) => `${agent} stalled by 0`).sort()));
    await replicas[0].server.close();
    await fallSilent(["late"]);
    await eventually(() => expect(heard.slice(agents.length)).toEqual(["late stalled by 1"]));
  });
});
