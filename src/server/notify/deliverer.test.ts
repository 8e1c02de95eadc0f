import { Webhook } from "standardwebhooks";
import { describe, expect, test, vi } from "vitest";
import { SECRET, startDesk } from "../../../test/notices.js";
import { startReceiver } from "../../../test/receivers.js";
import { backOff, MAX_ATTEMPTS } from "../../guard/notify/retry.js";
import { StoreError } from "../store/store.js";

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

test("the back-off grows to an hour, give or take a quarter", () => {
  expect([1, 2, 3, 7, 1000].map((attempts) => backOff(attempts, 0.5))).toEqual([5000, 15_000, 45_000, HOUR, HOUR]);
  expect([backOff(1, 0), backOff(1, 1)]).toEqual([3750, 6250]);
});

test("a delivery that keeps failing ends as a dead letter, which can be revived", async () => {
  const { desk, requests } = await answering(...Array(MAX_ATTEMPTS).fill(500));
  await desk.announce("health.anomaly");
  desk.start();
  for (let round = 0; round < MAX_ATTEMPTS + 2; round++) await desk.pass(HOUR);
  const [dead] = await desk.deliveries();
  expect(dead).toMatchObject({ status: "dead", reason: "it answered 500; gave up after 12 tries" });
  expect(requests).toHaveLength(MAX_ATTEMPTS);
  await desk.store.reviveDelivery(dead.id, desk.time);
  await desk.pass();
  expect(await desk.deliveries()).toMatchObject([{ status: "sent" }]);
});

test("Retry-After holds back all that is for the destination", async () => {
  const { url, requests } = await startReceiver((_, response) => {
    response.setHeader("retry-after", "90");
    return requests.length === 1 ? 429 : 200;
  });
  const desk = await startDesk({ notifications: [{ url }] });
  for (const agent of ["a", "b"]) await desk.announce("health.anomaly", { agent });
  desk.start();
  await desk.pass(89_999);
  expect(requests).toHaveLength(1);
  await desk.pass(1);
  expect(await desk.deliveries()).toMatchObject([{ status: "sent" }, { status: "sent" }]);
});

test("after 410 the destination is not called for an hour", async () => {
  const { desk, requests } = await answering(410);
  for (const agent of ["a", "b"]) await desk.announce("health.anomaly", { agent });
  desk.start();
  await desk.pass(HOUR);
  await desk.announce("health.anomaly");
  await desk.pass();
  expect(await desk.deliveries()).toMatchObject([
    { status: "dead", reason: "it answered 410" },
    { status: "dead", reason: expect.stringMatching(/410 to an earlier message/) },
    { status: "sent" },
  ]);
  expect(requests).toHaveLength(2);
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

describe("retries leave a receiver with the truth", () => {
  test.each([
    ["health.anomaly", "health.recovered"],
    ["health.critical", "health.healthy"],
    ["process.suspended", "process.resumed"],
  ])("a delayed %s is not overtaken by %s", async (bad, good) => {
    const { desk, types } = await answering(503);
    await desk.announce(bad);
    await desk.announce(good);
    await desk.start().idle();
    expect((await desk.deliveries())[1].reason).toBe(`it waits for the ${bad} before it`);
    await desk.pass(6000);
    expect(types()).toEqual([bad, bad, good]);
  });

  test("good news waits for what another replica is still sending", async () => {
    const { desk, types } = await answering();
    await desk.announce("health.anomaly");
    await desk.announce("health.recovered");
    await desk.store.claimDeliveries({ now: desk.time, leaseUntil: desk.time + 60_000, perDestination: 1, except: [] });
    desk.start();
    await desk.pass(30_000);
    expect(types()).toEqual([]);
    await desk.pass(30_000);
    expect(types()).toEqual(["health.anomaly", "health.recovered"]);
  });

  test("bad news does not wait, and outdates the good news that it passed", async () => {
    const { desk, types } = await answering(503);
    await desk.announce("health.recovered");
    await desk.announce("health.anomaly");
    desk.start();
    await desk.pass(HOUR);
    expect(types()).toEqual(["health.recovered", "health.anomaly"]);
    const reason = "a later health.anomaly arrived first";
    expect(await desk.deliveries()).toMatchObject([{ status: "suppressed", reason }, { status: "sent" }]);
  });

  test("another agent's delayed anomaly holds nothing up", async () => {
    const { desk, types } = await answering(503);
    await desk.announce("health.anomaly", { agent: "billing" });
    await desk.announce("health.recovered");
    await desk.start().idle();
    expect(types()).toEqual(["health.anomaly", "health.recovered"]);
  });
});
