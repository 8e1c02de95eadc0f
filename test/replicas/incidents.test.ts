import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HealthMonitor } from "../../src/guard/monitor/health-monitor.js";
import { RESEND_MS } from "../../src/guard/notify/alertmanager.js";
import { folderWith } from "../e2e/telltale.js";
import { cleanRuns, outage } from "../outage.js";
import { describeWithPostgres, describeWithPrograms, freePort, startProgram } from "../programs.js";
import { startReceiver } from "../receivers.js";
import { START } from "../scenario.js";
import { eventually, replicaOn } from "./replicas.js";

const newFile = () => join(folderWith(), "telltale.db");

async function playOutage(replicas) {
  for (let from = 0; from < 200; from += 5) await replicas[from % replicas.length].send(outage("shop", 5, from));
}

async function expectOnePageForOneCause(database: string) {
  const receiver = await startReceiver();
  const config = { notifications: [{ url: receiver.url }] };
  const replicas = [await replicaOn(database, config), await replicaOn(database, config)];
  const { client } = replicas[1];
  await playOutage(replicas);
  await eventually(async () => expect((await client.listNotifications({ status: "pending" })).items).toEqual([]));
  expect((await client.listIncidents()).items).toMatchObject([{ runs: 200, sessions: 7, tokens: 6000 }]);
  const pages = receiver.requests.filter(({ json }) => json.type === "health.anomaly");
  expect(pages.map(({ json }) => json.data.announcement.reason)).toEqual(["opened", "worse"]);
}

test("200 runs that meet one outage are one incident and two messages", () => expectOnePageForOneCause(newFile()));

describeWithPostgres("in PostgreSQL", (postgres) => {
  test("they are too", () => expectOnePageForOneCause(postgres.newStoreUrl()));

  test("what is done on one replica holds on the other, and after both have restarted", async () => {
    const database = postgres.newStoreUrl();
    const [one, other] = [await replicaOn(database), await replicaOn(database)];
    await one.send([...outage("shop", 1), ...cleanRuns("mail", 1)]);
    const [{ id }] = (await other.client.listIncidents()).items;
    const expectHeldBack = async ({ send, client }, agent, index, reason) => {
      await send(outage(agent, 1, index));
      const { items } = await client.listNotifications({ agent, type: "health.anomaly", limit: 1 });
      expect(items[0].suppressed).toContain(reason);
    };
    await Promise.all([one, other].map(({ client }) => client.acknowledgeIncident(id, { by: "ada" })));
    await expectHeldBack(one, "shop", 1, "acknowledged by ada");
    const silence = await other.client.createSilence({ agent: "m*", for: "1h", reason: "failover", by: "bo" });
    await expectHeldBack(one, "mail", 1, "silenced by bo");
    await Promise.all([one.server.close(), other.server.close()]);

    const [third, fourth] = [await replicaOn(database), await replicaOn(database)];
    await expectHeldBack(third, "shop", 2, "acknowledged by ada");
    await expectHeldBack(third, "map", 2, "silenced by bo");
    expect((await third.client.getJournal("shop", { type: "incident_change" })).entries).toHaveLength(1);
    const metrics = await fourth.client.getMetrics();
    expect(metrics).toContain('telltale_agent_incidents{agent="shop",state="acknowledged"} 1');
    expect(metrics).toContain('telltale_agent_silenced{agent="mail"} 1');
    await fourth.client.endSilence(silence.id);
    const { items } = await third.client.listNotifications({ agent: "mail", type: "health.anomaly", limit: 1 });
    expect(items).toMatchObject([{ data: { announcement: { reason: "opened" } } }]);
    await fourth.client.markFalseAlarm(id);
    expect((await third.client.listLabels()).items).toHaveLength(3);
    await third.send(outage("shop", 1, 3));
    expect(await fourth.client.getIncident(id)).toMatchObject({ state: "open", relapses: 1, runs: 4 });
  });
});

describeWithPrograms(["prometheus-alertmanager"], "with a real Alertmanager", () => {
  test("the outage is one alert, which a recovery resolves and a silence takes away", {
    timeout: 180_000,
  }, async () => {
    const folder = folderWith({ "config.json": { route: { receiver: "nobody" }, receivers: [{ name: "nobody" }] } });
    const address = `127.0.0.1:${await freePort()}`;
    const url = `http://${address}`;
    const files = [`--config.file=${join(folder, "config.json")}`, `--storage.path=${folder}`];
    const network = [`--web.listen-address=${address}`, "--cluster.listen-address="];
    await startProgram("prometheus-alertmanager", [...files, ...network], `${url}/-/ready`);
    const firing = async () =>
      (await (await fetch(`${url}/api/v2/alerts`)).json())
        .map(({ labels }) => labels)
        .filter(({ alertname }) => alertname === "TelltaleAnomaly");
    const expectFiring = (alerts) => eventually(async () => expect(await firing()).toMatchObject(alerts));

    // The server's clock starts behind, so that it can skip to its next refresh and not run ahead of Alertmanager's.
    let behind = RESEND_MS;
    const { send, client } = await replicaOn(newFile(), {
      notifications: [{ type: "alertmanager", url }],
      health: { recoveryTime: 0 },
      now: () => Date.now() - behind,
    });
    await playOutage([{ send }]);
    const [{ id }] = (await client.listIncidents()).items;
    await expectFiring([{ incident: id, severity: "critical" }]);
    await send(cleanRuns("shop", 100));
    await expectFiring([]);
    await send(outage("shop", 1, 200));
    await expectFiring([{ incident: id }]);
    await client.createSilence({ tool: "query_db", for: "1h", reason: "failover" });
    behind = 0;
    await expectFiring([]);
    expect(await client.getIncident(id)).toMatchObject({ state: "open" });
  });
});

test.each(["during the pause", "after the resume"])(
  "runs that a pause of 25 seconds refused are no failures, when they arrive %s",
  async (when) => {
    let time = START;
    const now = () => time;
    const { url, client } = await replicaOn(newFile(), { now });
    const forwarding = { batchDelayMs: 600_000, pollIntervalMs: 600_000, timeoutMs: 30_000 };
    const monitor = new HealthMonitor({ agent: "shop", url, forwarding, now, logger: null });
    onTestFinished(() => monitor.close());
    await client.registerProcess("shop");
    await client.suspendProcess("shop");
    monitor.record({ type: "heartbeat" });
    await monitor.flush();
    for (let second = 0; second < 25; second++, time += 1000) {
      const run = monitor.startRun();
      expect(run.toolCall("search", { second }).verdict.action).toBe("stop");
      run.end({ status: "error", error: "stopped by the guard" });
    }
    if (when === "during the pause") await monitor.flush();
    expect((await client.listRuns()).items.length > 1).toBe(when === "during the pause");
    await client.resumeProcess("shop");
    await monitor.flush();
    expect((await client.listRuns()).items.filter(({ paused }) => paused)).toHaveLength(25);
    expect((await client.listFindings()).items).toEqual([]);
    expect((await client.getScorecard("shop")).signals.consecutiveFailures).toBe(0);
    expect(await client.getMetrics()).toContain('telltale_agent_runs_total{agent="shop",status="paused"} 25');
  },
);
