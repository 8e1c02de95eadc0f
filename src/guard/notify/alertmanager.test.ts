import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { destinationWith, finding, scorecard, startDesk } from "../../../test/notices.js";
import { describeWithPrograms, freePort, startProgram } from "../../../test/programs.js";
import { startReceiver } from "../../../test/receivers.js";
import { RESEND_MS } from "./alertmanager.js";
import { sendTest } from "./send-test.js";

const STUCK = { alertname: "TelltaleAnomaly", agent: "orders", type: "stuck", incident: "i1", severity: "critical" };

async function withStandIn({ config = {}, entry = {}, statuses = [] } = {}) {
  const { url, requests } = await startReceiver(() => statuses.shift() ?? 200);
  const desk = await startDesk({ notifications: [{ type: "alertmanager", url, ...entry }], ...config });
  /** What was posted since the last call. */
  const news = () =>
    requests
      .splice(0)
      .flatMap(({ json }) => json)
      .map(
        ({ labels, endsAt }) => `${labels.type ?? labels.status} ${Date.parse(endsAt) > desk.time ? "fires" : "ends"}`,
      );
  return { desk, url, requests, news };
}

test("an alert is sent again while it fires, with the same labels and start, and would end by itself", async () => {
  const { desk, requests } = await withStandIn();
  await desk.saveAgent({ openAnomalies: [finding()] });
  await desk.start().idle();
  await desk.saveAgent({ openAnomalies: [finding({ id: "f2", subject: "t", description: "Now fetch.", run: "r2" })] });
  await desk.pass(RESEND_MS);
  const [[first], second] = requests.map(({ json }) => json);
  expect(first.labels).toEqual(STUCK);
  expect(second).toMatchObject([
    { labels: STUCK, startsAt: first.startsAt, annotations: { description: "Now fetch." } },
  ]);
  expect(Date.parse(second[0].endsAt)).toBe(desk.time + 4 * RESEND_MS);
});

test("an anomaly that closes beside an open one is resolved, and so are those of a deleted agent", async () => {
  const { desk, news } = await withStandIn();
  await desk.saveAgent({ openAnomalies: [finding(), finding({ id: "f2", incident: "i2", type: "loop" })] });
  await desk.start().idle();
  expect(news()).toEqual(["stuck fires", "loop fires"]);
  await desk.saveAgent({ openAnomalies: [finding()] });
  await desk.pass(RESEND_MS);
  expect(news()).toEqual(["stuck fires", "loop ends"]);
  await desk.store.transaction((transaction) => transaction.deleteAgent("orders"));
  await desk.pass(RESEND_MS);
  expect(news()).toEqual(["stuck ends"]);
  await desk.pass(RESEND_MS);
  expect(news()).toEqual([]);
});

test("a late retry does not fire an alert that has ended", async () => {
  const { desk, news } = await withStandIn({ statuses: [503] });
  await desk.start().idle();
  await desk.saveAgent({ openAnomalies: [finding()] });
  await desk.announce("health.anomaly");
  await desk.pass();
  expect(news()).toEqual(["stuck fires"]);
  await desk.saveAgent({});
  await desk.announce("health.recovered");
  await desk.pass();
  await desk.pass(5000);
  expect(news()).toEqual(["stuck ends", "stuck ends"]);
});

test("a process that never sent an alert still resolves it", async () => {
  const { desk, news } = await withStandIn();
  await desk.saveAgent({ openAnomalies: [finding()], scorecard: scorecard("critical") });
  for (const type of ["health.anomaly", "health.critical"]) await desk.announce(type);
  const first = desk.start();
  await first.idle();
  await first.stop();
  news();
  await desk.saveAgent({});
  for (const type of ["health.recovered", "health.healthy"]) await desk.announce(type);
  await desk.start().idle();
  expect(news()).toEqual(["stuck ends", "critical ends"]);
});

test("a process that never sent an incident's alert resolves it, and no other", async () => {
  const { desk, news } = await withStandIn();
  const loop = finding({ id: "f2", incident: "i2", type: "loop" });
  await desk.saveAgent({ openAnomalies: [finding(), loop] });
  for (const data of [finding(), loop]) await desk.announce("health.anomaly", { data });
  const first = desk.start();
  await first.idle();
  await first.stop();
  news();
  await desk.saveAgent({ openAnomalies: [loop] });
  await desk.announce("incident.resolved", { data: { id: "i1" } });
  await desk.start().idle();
  expect(new Set(news())).toEqual(new Set(["stuck ends", "loop fires"]));
});

test.each([
  ["nothing filters", {}, {}, ["stuck fires", "degraded fires"]],
  ["the agent was only imported", {}, { lastHeardAt: undefined }, []],
  ["the agent is not listed", { entry: { agents: ["billing"] } }, {}, []],
  ["the severity is too low", { entry: { minSeverity: "high" } }, {}, ["degraded fires"]],
  ["the events are not listed", { entry: { events: ["health.critical"] } }, {}, []],
  ["alerts are off", { config: { healthScorecard: { alerts: { enabled: false } } } }, {}, ["stuck fires"]],
  [
    "no threshold is met",
    { config: { healthScorecard: { alerts: { thresholds: { composite: 0.5 } } } } },
    {},
    ["stuck fires"],
  ],
])("what is resent when %s", async (_, options, record, expected) => {
  const { desk, news } = await withStandIn(options);
  await desk.saveAgent({ openAnomalies: [finding({ severity: "medium" })], scorecard: scorecard("degraded") }, record);
  await desk.start().idle();
  expect(news()).toEqual(expected);
});

test.each(["/am", "/am/", "/am/api/v2/alerts"])("the address may end in %s", async (path) => {
  const { url, requests } = await startReceiver();
  await sendTest(destinationWith({ type: "alertmanager", url: url + path }));
  expect(requests).toMatchObject([{ path: "/am/api/v2/alerts" }]);
});

describeWithPrograms(["prometheus-alertmanager"], "with a real Alertmanager", () => {
  test("alerts fire, change and resolve, and its own receiver is told", { timeout: 120_000 }, async () => {
    const pager = await startReceiver();
    const folder = folderWith({
      "config.json": {
        route: { receiver: "pager", group_by: ["..."], group_wait: "0s", group_interval: "1s" },
        receivers: [{ name: "pager", webhook_configs: [{ url: pager.url, send_resolved: true }] }],
      },
    });
    const address = `127.0.0.1:${await freePort()}`;
    const url = `http://${address}`;
    const files = [`--config.file=${join(folder, "config.json")}`, `--storage.path=${folder}`];
    const network = [`--web.listen-address=${address}`, "--cluster.listen-address="];
    await startProgram("prometheus-alertmanager", [...files, ...network], `${url}/-/ready`);
    const active = async () => (await (await fetch(`${url}/api/v2/alerts`)).json()).map(({ labels }) => labels);
    const paged = () => pager.requests.map(({ json }) => `${json.status} ${json.commonLabels.alertname}`);
    const patiently = { timeout: 30_000 };

    const server = { publicUrl: "https://telltale.example.com" };
    const desk = await startDesk({ notifications: [{ type: "alertmanager", url }], server });
    await desk.start({ now: Date.now }).idle();
    const change = async (reading, ...types) => {
      await desk.saveAgent(reading);
      for (const type of types) await desk.announce(type);
      await desk.pass();
    };

    // A sender's clock that is ahead must not make the alert invalid.
    await change({ openAnomalies: [finding({ time: "2999-01-01T00:00:00Z" })] }, "health.anomaly");
    expect(await active()).toEqual([STUCK]);
    await expect.poll(paged, patiently).toContain("firing TelltaleAnomaly");

    await change({ scorecard: scorecard("degraded") }, "health.recovered", "health.degraded");
    await expect.poll(active, patiently).toMatchObject([{ status: "degraded", severity: "warning" }]);
    await expect.poll(paged, patiently).toContain("resolved TelltaleAnomaly");

    await change({ scorecard: scorecard("critical") }, "health.critical");
    await expect.poll(active, patiently).toMatchObject([{ status: "critical", severity: "critical" }]);
    await change({}, "health.healthy");
    await expect.poll(active, patiently).toEqual([]);
    expect((await desk.deliveries()).map(({ status }) => status)).toEqual(Array(5).fill("sent"));

    expect(await sendTest(destinationWith({ type: "alertmanager", url }))).toMatchObject({ result: "sent" });
    expect(await active()).toMatchObject([{ alertname: "TelltaleTest" }]);
  });
});
