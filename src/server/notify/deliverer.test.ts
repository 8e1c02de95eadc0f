import { Webhook } from "standardwebhooks";
import { expect, test, vi } from "vitest";
import { SECRET, startDesk } from "../../../test/notices.js";
import { startReceiver } from "../../../test/receivers.js";
import { backOff, SERVER_RETRIES } from "../../guard/notify/retry.js";
import { StoreError } from "../store/store.js";
import { deliveryInfo } from "./delivery-info.js";

const HOUR = 3_600_000;

/** A receiver that gives these answers in turn and then 200, and a desk that delivers to it. */
async function answering(...statuses) {
  const receiver = await startReceiver(() => (statuses.length > 0 ? statuses.shift() : 200));
  const url = `${receiver.url}/hunter2`;
  const desk = await startDesk({ notifications: [{ name: "ops", url, secret: SECRET, events: ["*"] }] });
  return { ...receiver, desk };
}

test("a failed delivery is tried again when it is due, under the same id with a fresh signature", async () => {
  const { desk, requests } = await answering(503, 401);
  await desk.announce("health.anomaly");
  desk.start();
  await desk.pass(4999);
  expect(await desk.deliveries()).toMatchObject([{ status: "pending", attempts: 1, reason: "it answered 503" }]);
  await desk.pass(1);
  await desk.pass(15_000);
  const [delivery] = await desk.deliveries();
  expect([delivery.status, delivery.attempts, delivery.reason]).toEqual(["sent", 3, undefined]);
  expect(requests.map(({ headers }) => headers["webhook-id"])).toEqual(Array(3).fill(delivery.id));
  expect(new Set(requests.map(({ headers }) => headers["webhook-signature"])).size).toBe(3);
  for (const { body, headers } of requests) expect(new Webhook(SECRET).verify(body, headers).data.type).toBe("stuck");
  expect(desk.logged).toHaveLength(3);
  expect(JSON.stringify(desk.logged)).not.toMatch(/hunter2|whsec/);
});

test("the back-off grows to three hours, give or take a quarter", () => {
  expect([1, 2, 3, 8, 1000].map((attempts) => backOff(SERVER_RETRIES, attempts, 0.5))).toEqual([
    5000,
    15_000,
    45_000,
    3 * HOUR,
    3 * HOUR,
  ]);
  expect([backOff(SERVER_RETRIES, 1, 0), backOff(SERVER_RETRIES, 1, 1)]).toEqual([3750, 6250]);
});

test("a delivery that keeps failing is tried for three days, at the times that it shows, and retention spares it", async () => {
  const { desk, requests } = await answering(...Array(99).fill(500));
  const start = desk.time;
  await desk.announce("health.anomaly");
  await desk.start().idle();
  const shown = async () => deliveryInfo((await desk.deliveries())[0]);
  for (let tries = 1; tries < 32; tries++) {
    await desk.store.prune(desk.time + 1);
    await desk.pass(Date.parse((await shown()).nextTryAt) - desk.time - 1);
    expect(requests).toHaveLength(tries);
    await desk.pass(1);
    expect(requests).toHaveLength(tries + 1);
  }
  expect(await shown()).toMatchObject({
    status: "dead",
    reason: "it answered 500; gave up after 32 tries",
    nextTryAt: undefined,
  });
  expect(Math.floor((desk.time - start) / HOUR)).toBe(73);
  await desk.store.prune(desk.time);
  expect(await desk.deliveries()).toEqual([]);
});

test("the queue of a destination that takes nothing stays bounded", async () => {
  const { desk } = await answering(...Array(99).fill(429));
  for (let count = 0; count < 5; count++) await desk.announce("health.anomaly");
  desk.start({ maxPending: 3 });
  await desk.pass(60_000);
  const dead = { status: "dead", reason: "3 later messages were waiting for the destination" };
  expect(await desk.deliveries()).toMatchObject([dead, dead, ...Array(3).fill({ status: "pending" })]);
});

test("a 410 bans its URL for every replica, but no other URL of the same name", async () => {
  const { desk, url, requests } = await answering(410);
  desk.config.agents = { billing: { notifications: [{ name: "ops", url }] } };
  await desk.announce("health.anomaly");
  const first = desk.start();
  await first.idle();
  await first.stop();
  for (const agent of ["orders", "billing"]) await desk.announce("health.anomaly", { agent });
  await desk.start().idle();
  expect(await desk.deliveries()).toMatchObject([
    { status: "dead" },
    { status: "dead", attempts: 0 },
    { status: "sent" },
  ]);
  expect(requests.map(({ path }) => path)).toEqual(["/hunter2", "/"]);
});

test("a destination that hangs delays no other, and stopping leaves its delivery for the next start", async () => {
  const slow = await startReceiver(() => (slow.requests.length === 1 ? undefined : 200));
  const quick = await startReceiver();
  const desk = await startDesk({ notifications: [{ name: "slow", url: slow.url }, { url: quick.url }] });
  for (let count = 0; count < 5; count++) await desk.announce("health.anomaly");
  const deliverer = desk.start({ timeoutMs: HOUR });
  await expect.poll(() => desk.store.countDeliveries(), { timeout: 20_000 }).toEqual({ pending: 5, dead: 0 });
  await expect.poll(() => slow.requests.length, { timeout: 20_000 }).toBe(1);
  expect(quick.requests).toHaveLength(5);
  await deliverer.stop();
  expect((await desk.deliveries())[0]).toMatchObject({ status: "pending", reason: "a shutdown cut the try short" });
  await desk.start().idle();
  expect(await desk.store.countDeliveries()).toEqual({ pending: 0, dead: 0 });
});

test("it finds deliveries without being woken", async () => {
  const { desk, requests } = await answering();
  await desk.start({ pollMs: 10 }).idle();
  await desk.announce("health.anomaly");
  await expect.poll(() => requests.length, { timeout: 20_000 }).toBe(1);
});

test("two replicas send each message once", async () => {
  const { desk, requests } = await answering();
  for (let count = 0; count < 20; count++) await desk.announce("health.anomaly");
  desk.start();
  desk.start();
  await desk.pass();
  const ids = (await desk.deliveries()).map(({ id }) => id);
  expect(requests.map(({ headers }) => headers["webhook-id"]).sort()).toEqual(ids.sort());
});

test("trouble with the store is logged once and survived, and what was not noted as sent is sent again", async () => {
  const { desk, requests } = await answering();
  await desk.announce("health.anomaly");
  const full = new StoreError("The disk is full.");
  const spies = ["claimDeliveries", "listAgents"].map((name) => vi.spyOn(desk.store, name).mockRejectedValue(full));
  desk.start();
  await desk.pass(1000);
  expect(desk.logged).toEqual([{ message: "notifications are held up", reason: "The disk is full." }]);
  for (const spy of spies) spy.mockRestore();
  vi.spyOn(desk.store, "updateDelivery").mockRejectedValueOnce(full);
  await desk.pass();
  await desk.pass(60_000);
  expect(await desk.deliveries()).toMatchObject([{ status: "sent", attempts: 2 }]);
  expect(requests[1].body).toBe(requests[0].body);
});

test("a waiting delivery follows its destination's name to a new URL", async () => {
  const { desk, url, requests } = await answering();
  await desk.announce("health.anomaly");
  desk.config = {};
  await desk.start().idle();
  expect(await desk.deliveries()).toMatchObject([{ status: "pending", reason: "it is no longer in the config" }]);
  desk.config = { notifications: [{ name: "ops", url: `${url}/new` }] };
  await desk.pass(HOUR);
  expect(requests).toMatchObject([{ path: "/new" }]);
});

test("good news waits for what another replica is still sending", async () => {
  const { desk, types } = await answering();
  await desk.announce("health.anomaly");
  await desk.announce("health.recovered");
  await desk.store.claimDeliveries({ now: desk.time, leaseUntil: desk.time + 60_000, perDestination: 1, except: [] });
  desk.start();
  await desk.pass(30_000);
  expect(types()).toEqual([]);
  await desk.pass(31_000);
  expect(types()).toEqual(["health.anomaly", "health.recovered"]);
});
