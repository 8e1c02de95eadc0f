import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { SECRET } from "../../../test/notices.js";
import { startReceiver, startSlack } from "../../../test/receivers.js";
import { HealthMonitor } from "../monitor/health-monitor.js";
import { RESEND_MS } from "./alertmanager.js";

const QUICK_RECOVERY = { recoveryRuns: 1, recoveryTime: 0 };
const PATIENTLY = { timeout: 20_000 };

function watch(config) {
  const monitor = new HealthMonitor({
    agent: "orders",
    logger: null,
    autoTick: false,
    health: QUICK_RECOVERY,
    ...config,
  });
  const faults: string[] = [];
  monitor.on("fault", ({ message }) => faults.push(message));
  return { monitor, faults };
}

function getStuck(monitor) {
  for (let count = 0; count < 3; count++) monitor.recordToolCall("search", { q: "mug" });
  monitor.recordSuccess();
}

function recover(monitor) {
  const run = monitor.startRun();
  run.end({ reply: "The blue mugs are ordered." });
}

test("a monitor sends signed webhooks, in order even when one has to be tried again", async () => {
  const { url, requests, types } = await startReceiver(() => (requests.length === 1 ? 503 : 200));
  const { monitor, faults } = watch({ notifications: [{ url, secret: SECRET }] });
  getStuck(monitor);
  recover(monitor);
  await monitor.close();
  expect([types(), faults]).toEqual([["health.anomaly", "health.anomaly", "health.recovered"], []]);
  const [first, second] = requests;
  expect(second.headers["webhook-id"]).toBe(first.headers["webhook-id"]);
  expect(new Webhook(SECRET).verify(second.body, second.headers).data).toMatchObject({
    type: "stuck",
    agent: "orders",
  });
});

test("an escalation is one webhook that carries the anomaly", async () => {
  const { url, requests } = await startReceiver();
  const { monitor } = watch({ health: { onAnomaly: "escalate", escalation: { webhookUrl: url } } });
  getStuck(monitor);
  await monitor.close();
  expect(requests).toMatchObject([{ json: { type: "health.anomaly", data: monitor.latestAnomaly } }]);
});

test("a scorecard's fall and its return to healthy are sent", async () => {
  const { url, types } = await startReceiver();
  const { monitor } = watch({
    notifications: [{ url, events: ["health.critical", "health.healthy"] }],
    healthScorecard: { windowSize: 1, floors: { reliability: { critical: 0.5 } } },
  });
  monitor.recordError("boom");
  recover(monitor);
  await monitor.close();
  expect(types()).toEqual(["health.critical", "health.healthy"]);
});

test("Slack's pace is kept", async () => {
  // A timer may fire a moment early, which the stand-in forgives.
  const { url, posted, refused } = await startSlack(() => Date.now() + posted.length * 5);
  const { monitor } = watch({ notifications: [{ type: "slack", url }] });
  monitor.pause("lunch");
  monitor.resume();
  await monitor.close();
  expect(posted.map(({ text }) => text)).toEqual(["orders: process suspended\nlunch", "orders: process resumed"]);
  expect(refused).toEqual([]);
});

test("ticks keep an alert alive until the agent recovers", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { url, requests } = await startReceiver();
  const { monitor } = watch({ notifications: [{ type: "alertmanager", url }] });
  const fires: boolean[][] = [];
  for (const step of [getStuck, () => monitor.tick(), recover, () => monitor.tick()]) {
    step(monitor);
    await monitor.close();
    fires.push([...new Set(requests.splice(0).map(({ json }) => Date.parse(json[0].endsAt) > Date.now()))]);
    vi.setSystemTime(Date.now() + RESEND_MS);
  }
  expect(fires).toEqual([[true], [true], [false], []]);
});

test("a destination that hangs holds up no other, and its queue is bounded", async () => {
  const hanging = [];
  const slow = await startReceiver((_, response) => void hanging.push(response));
  const quick = await startReceiver();
  const { monitor, faults } = watch({ notifications: [{ name: "slow", url: slow.url }, { url: quick.url }] });
  for (const [pauses, total] of [
    [1, 2],
    [49, 100],
    [1, 102],
  ]) {
    for (let count = 0; count < pauses; count++) {
      monitor.pause();
      monitor.resume();
    }
    await expect.poll(() => [quick.requests.length, hanging.length], PATIENTLY).toEqual([total, 1]);
  }
  expect(faults).toEqual(["a notification to slow failed: 100 messages were waiting, so the oldest was dropped"]);
  hanging[0].writeHead(400).end();
  await monitor.close();
  expect(faults[1]).toBe("a notification to slow failed: it answered 400; closing dropped 100 later messages");
});

test.each([
  [500, 3, "; gave up after 3 tries"],
  [404, 1, ""],
])("a message that gets %i is tried %i times, and then is a fault without the URL", async (status, tries, ending) => {
  // A frozen date must not keep the retries waiting.
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { url, requests } = await startReceiver(() => status);
  const { monitor, faults } = watch({ notifications: [{ name: "ops", url: `${url}/hunter2` }] });
  monitor.pause();
  await monitor.close();
  expect([requests.length, faults]).toEqual([tries, [`a notification to ops failed: it answered ${status}${ending}`]]);
});

test("after 410 the destination is not called again", async () => {
  const { url, requests } = await startReceiver(() => 410);
  const { monitor, faults } = watch({ notifications: [{ url }] });
  monitor.pause();
  await monitor.close();
  monitor.resume();
  await monitor.close();
  expect([requests.length, faults.length]).toEqual([1, 2]);
});
