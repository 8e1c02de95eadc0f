import { describe, expect, test } from "vitest";
import { finding, startDesk } from "../../../test/notices.js";
import { describeWithPostgres } from "../../../test/programs.js";
import { startReceiver } from "../../../test/receivers.js";
import { deliveryInfo } from "./delivery-info.js";

const HOUR = 3_600_000;
const HANG = "hang";
const PATIENTLY = { timeout: 30_000 };

describe("on SQLite", () => retries(() => ":memory:"));
describeWithPostgres("on PostgreSQL", (postgres) => retries(() => postgres.newStoreUrl()));

function retries(database: () => string): void {
  /** One replica is on duty, and the other takes the Retry. Each answer is a status, or a status and a `Retry-After`. */
  async function start(answers, types = ["health.anomaly"], entry = {}) {
    const receiver = await startReceiver((_, response) => {
      const [status, retryAfter] = [answers.shift() ?? 200].flat();
      if (retryAfter) response.setHeader("retry-after", retryAfter);
      return status === HANG ? undefined : status;
    });
    const desk = await startDesk({ notifications: [{ name: "ops", url: receiver.url, ...entry }] }, database());
    for (const type of types) await desk.announce(type);
    const hangs = answers[0] === HANG;
    const onDuty = desk.start({ timeoutMs: HOUR });
    const other = desk.start({ timeoutMs: HOUR, headStartMs: HOUR }, { isMine: () => false, leaseMs: 0 });
    if (hangs) await expect.poll(() => receiver.requests.length, PATIENTLY).toBe(1);
    else await desk.pass();
    const shown = async () => (await desk.deliveries()).map(deliveryInfo);
    return {
      ...receiver,
      desk,
      onDuty,
      shown,
      statuses: async () => (await shown()).map(({ status }) => status),
      /** How long it is until each delivery's next try. */
      waits: async () => (await shown()).map(({ nextTryAt }) => nextTryAt && Date.parse(nextTryAt) - desk.time),
      async retry(index: number, replica = other) {
        await replica.retry((await shown())[index].id);
        return (await shown())[index];
      },
    };
  }
  const TWO = ["health.anomaly", "health.anomaly"];
  const BAD_THEN_GOOD = ["health.anomaly", "health.recovered"];

  test.each([
    ["a 410", 410],
    ["a Retry-After", [429, "3600"]],
    ["a back-off", 500],
  ])("a Retry sends at once after %s, and so does the replica on duty from then on", async (_, answer) => {
    const { desk, retry, requests, statuses } = await start([answer]);
    expect(await retry(0)).toMatchObject({ status: "sent", attempts: 2, reason: undefined, nextTryAt: undefined });
    expect(requests[1].headers["webhook-id"]).toBe(requests[0].headers["webhook-id"]);
    await desk.announce("health.anomaly");
    await desk.pass();
    expect([requests.length, await statuses()]).toEqual([3, ["sent", "sent"]]);
  });

  test("a success releases the destination's backlog", async () => {
    const { desk, retry, statuses } = await start([500, 500], TWO);
    await retry(1);
    await desk.pass();
    expect(await statuses()).toEqual(["sent", "sent"]);
  });

  test("a failure gives its reason, and starts the schedule afresh", async () => {
    const { desk, retry, waits, statuses } = await start([...Array(32).fill(500), 404, 404]);
    for (let count = 0; count < 31; count++) await desk.pass(3 * HOUR);
    expect(await statuses()).toEqual(["dead"]);
    expect(await retry(0)).toMatchObject({ status: "pending", reason: "it answered 404", attempts: 33 });
    await desk.store.prune(desk.time + 1);
    expect(await waits()).toEqual([5000]);
    await desk.pass(5000);
    expect(await waits()).toEqual([15_000]);
  });

  test("a 410 to a Retry bans the URL, and any other answer lifts the ban", async () => {
    const { desk, retry, requests, statuses } = await start([500, 500, 410, 500], TWO);
    expect(await retry(0)).toMatchObject({ status: "dead", reason: "it answered 410" });
    await desk.pass();
    expect([requests.length, await statuses()]).toEqual([3, ["dead", "dead"]]);
    await retry(1);
    await desk.pass(5000);
    expect(await statuses()).toEqual(["dead", "sent"]);
  });

  test("all that waits for a resting destination shows the rest's end, which a Retry's answer replaces", async () => {
    const answers = [
      [429, "3600"],
      [429, "60"],
    ];
    const { desk, retry, shown, waits, requests, statuses } = await start(answers, TWO);
    expect(await waits()).toEqual([HOUR, HOUR]);
    expect((await shown())[1]).toMatchObject({ attempts: 0, reason: "it waits while the destination rests" });
    await retry(1);
    expect(await waits()).toEqual([60_000, 60_000]);
    await desk.pass(59_999);
    expect(requests).toHaveLength(2);
    await desk.pass(1);
    expect(await statuses()).toEqual(["sent", "sent"]);
  });

  test.each([0, 1])("a try that hangs holds up no Retry, be it of the same message or not (%i)", async (index) => {
    const { onDuty, retry, waits, statuses } = await start([HANG], TWO);
    expect(await waits()).toEqual([undefined, 0]);
    expect(await retry(index, onDuty)).toMatchObject({ status: "sent" });
    await onDuty.stop();
    expect((await statuses())[index]).toBe("sent");
  });

  test("a recovery shows the time after its anomaly's next try, also once a Retry has moved that", async () => {
    const { desk, retry, shown, waits } = await start(Array(4).fill(500), BAD_THEN_GOOD);
    for (const wait of [6000, 16_000]) await desk.pass(wait);
    expect(await waits()).toEqual([45_000, 46_000]);
    await retry(0);
    await desk.pass();
    expect(await waits()).toEqual([5000, 6000]);
    expect((await shown())[1].attempts).toBe(0);
  });

  test("a Retry of a recovery sends the anomalies before it first", async () => {
    const { retry, types, statuses } = await start([500, 500], ["health.anomaly", ...BAD_THEN_GOOD]);
    await retry(2);
    expect(types().slice(2)).toEqual(["health.anomaly", ...BAD_THEN_GOOD]);
    expect(await statuses()).toEqual(["sent", "sent", "sent"]);
  });

  test("an anomaly that still fails does not stop the recovery, and never follows it", async () => {
    const { desk, retry, types, shown } = await start([500, 500], BAD_THEN_GOOD);
    expect(await retry(1)).toMatchObject({ status: "sent" });
    await desk.pass(HOUR);
    expect(types()).toEqual(["health.anomaly", ...BAD_THEN_GOOD]);
    expect((await shown())[0]).toMatchObject({
      status: "dead",
      reason: "a Retry sent the later health.recovered first",
    });
  });

  test("a Retry of one incident's end leaves another incident's anomaly alone", async () => {
    const { desk, retry, types, statuses } = await start([500, 500], [], { events: ["*"] });
    await desk.announce("health.anomaly", { data: finding({ incident: "other" }) });
    await desk.announce("incident.resolved", { data: { id: "own" } });
    await desk.pass();
    await retry(1);
    expect([types().slice(2), await statuses()]).toEqual([["incident.resolved"], ["pending", "sent"]]);
  });

  test("an anomaly stays pending if the recovery fails too", async () => {
    const { desk, retry, types } = await start([500, 500, 500], BAD_THEN_GOOD);
    expect(await retry(1)).toMatchObject({ status: "pending", reason: "it answered 500" });
    await desk.pass(5000);
    expect(types().slice(3)).toEqual(BAD_THEN_GOOD);
  });

  test("an anomaly that hangs delays the recovery only by its head start", async () => {
    const receiver = await startReceiver(({ json }) => (json.type === "health.anomaly" ? undefined : 200));
    const desk = await startDesk({ notifications: [{ url: receiver.url }] }, database());
    for (const type of BAD_THEN_GOOD) await desk.announce(type);
    const replica = desk.start({ timeoutMs: HOUR, headStartMs: 50 }, { isMine: () => false, leaseMs: 0 });
    await replica.retry((await desk.deliveries())[1].id);
    expect((await desk.deliveries())[1].status).toBe("sent");
  });

  test("a Retry days later tells Alertmanager the present state", async () => {
    const { desk, retry, requests } = await start([410], ["health.anomaly"], { type: "alertmanager" });
    desk.time += 72 * HOUR;
    await desk.saveAgent({ openAnomalies: [finding({ type: "loop" })], incidents: [{ audible: "f1" }] });
    await retry(0);
    const alerts = requests.at(-1).json.map(({ labels, endsAt }) => [labels.type, Date.parse(endsAt) > desk.time]);
    expect(alerts).toEqual([
      ["stuck", false],
      ["loop", true],
    ]);
  });
}
