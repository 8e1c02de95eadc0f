// What every delivery queue must do, by itself and under the delivery loop.
import { describe, expect, onTestFinished, test } from "vitest";
import { DeliveryLoop } from "../src/guard/notify/delivery-loop.js";
import type { DeliveryQueue } from "../src/guard/notify/delivery-queue.js";
import { planDeliveries } from "../src/guard/notify/plan.js";
import type { Delivery, NoticeRecord } from "../src/guard/notify/records.js";
import { LIBRARY_RETRIES, SERVER_RETRIES } from "../src/guard/notify/retry.js";
import { Sender } from "../src/guard/notify/sender.js";
import { notice, settingsWith } from "./notices.js";
import { startReceiver } from "./receivers.js";

const HOUR = 3_600_000;

interface OpenedQueue {
  queue: DeliveryQueue;
  add(notice: NoticeRecord, deliveries: Delivery[]): unknown;
}

export function deliveryContract(open: () => Promise<OpenedQueue>): void {
  /** A queue, and a loop whose clock moves only in `pass`. Each answer is a status, or a status and a `Retry-After`. */
  async function start({ answers = [], names = ["ops"], policy = SERVER_RETRIES } = {}) {
    const { queue, add } = await open();
    const receiver = await startReceiver((_, response) => {
      const [status, retryAfter] = [answers.shift() ?? 200].flat();
      if (retryAfter) response.setHeader("retry-after", retryAfter);
      return status;
    });
    const settings = settingsWith({ notifications: names.map((name) => ({ name, url: receiver.url, events: ["*"] })) });
    const [memory, latest, errors] = [{}, new Map(), []];
    let time = 0;
    const now = () => time;
    const context = { read: () => ({ settings }) };
    const loop = new DeliveryLoop({
      ...{ queue, policy, now, sender: new Sender({ now }), random: () => 0.5 },
      contextOf: () => context.read(),
      onChange: ({ delivery }, { status, reason }) => latest.set(delivery.id, { status, reason }),
      onError: (reason) => errors.push(reason),
    });
    onTestFinished(() => expect(errors).toEqual([]));
    return {
      ...receiver,
      queue,
      context,
      /** What has become of each delivery, in the order of their first tries. */
      outcomes: () => [...latest.values()],
      async announce(type: string, agent = "orders") {
        const record = notice(type, { agent, createdAt: time });
        await add(record, planDeliveries(record, settings, memory).deliveries);
        return record.id;
      },
      async pass(...steps: number[]) {
        for (const milliseconds of [0, ...steps]) {
          time += milliseconds;
          loop.wake();
          await loop.idle();
        }
      },
    };
  }

  const idsOf = (queued) => queued.map(({ notice, delivery }) => [notice.id, delivery.destination]);

  describe("the queue", () => {
    test("gives each destination's oldest due delivery once, and counts the attempt", async () => {
      const { queue, announce } = await start({ names: ["a", "b"] });
      const [first, second] = [await announce("health.anomaly"), await announce("health.anomaly")];
      const claimed = await queue.claim(0, []);
      expect(idsOf(claimed)).toEqual([
        [first, "a"],
        [first, "b"],
      ]);
      expect(idsOf(await queue.claim(0, ["b"]))).toEqual([[second, "a"]]);
      await queue.update(claimed[0].delivery, { status: "pending", reason: "busy", dueAt: 10 }, 0);
      await queue.update(claimed[1].delivery, { status: "sent", dueAt: 0 }, 0);
      expect(await queue.claim(9, ["b"])).toEqual([]);
      expect(await queue.claim(10, [])).toMatchObject([
        { notice: { id: first }, delivery: { destination: "a", attempts: 2, reason: "busy" } },
        { notice: { id: second }, delivery: { destination: "b", attempts: 1 } },
      ]);
    });

    test("relates only the deliveries of one agent to one destination, newest first", async () => {
      const { queue, announce } = await start({ names: ["a", "b"] });
      const types = ["health.anomaly"];
      const [first, second] = [await announce("health.anomaly"), await announce("health.anomaly")];
      await announce("health.anomaly", "billing");
      await announce("process.suspended");
      await announce("health.recovered");
      const last = await announce("health.anomaly");
      const claimed = [];
      for (let count = 0; count < 5; count++) claimed.push(...(await queue.claim(0, ["b"])));
      await queue.update(claimed[0].delivery, { status: "sent", dueAt: 0 }, 0);
      const related = async (filter) => idsOf(await queue.related(claimed[4], { types, ...filter }));
      expect(await related({ side: "earlier" })).toEqual([
        [second, "a"],
        [first, "a"],
      ]);
      expect(await related({ side: "earlier", status: "sent" })).toEqual([[first, "a"]]);
      expect(await related({ side: "later", status: "pending" })).toEqual([[last, "a"]]);
    });

    test("finds a pending delivery behind a long backlog, be it later or for another destination", async () => {
      const { queue, announce } = await start({ names: ["a", "b"] });
      const first = await announce("health.anomaly");
      await queue.claim(0, ["b"]);
      for (let count = 0; count < 201; count++) {
        await announce("health.anomaly");
        const [{ delivery }] = await queue.claim(0, ["b"]);
        await queue.update(delivery, { status: "sent", dueAt: 0 }, 0);
      }
      await announce("health.recovered");
      const [recovery] = await queue.claim(0, ["b"]);
      for (let count = 0; count < 201; count++) await announce("health.anomaly");
      const filter = { side: "earlier", types: ["health.anomaly"], status: "pending" };
      expect(idsOf(await queue.related(recovery, filter))).toEqual([[first, "a"]]);
    });

    test("passes over a destination that rests, and bans only the address that it was given", async () => {
      const { queue, announce } = await start({ names: ["a", "b"] });
      const id = await announce("health.anomaly");
      await queue.rest({ destination: "a", until: 99 });
      await queue.rest({ destination: "a", until: 10 });
      await queue.rest({ destination: "b", address: "one", until: 10 });
      expect(idsOf(await queue.claim(9, []))).toEqual([[id, "b"]]);
      const asked = [
        ["b", "one", 9],
        ["b", "two", 9],
        ["a", "one", 9],
        ["b", "one", 10],
      ];
      expect(await Promise.all(asked.map((each) => queue.isBanned(...each)))).toEqual([true, false, false, false]);
      expect(idsOf(await queue.claim(10, []))).toEqual([[id, "a"]]);
    });

    test("hastens all of a destination's deliveries or the untried ones, but none that is being tried", async () => {
      const { queue, announce } = await start();
      const [tried, held] = [await announce("health.anomaly"), await announce("health.recovered")];
      await announce("health.anomaly");
      for (const isUntried of [false, true]) {
        const [{ delivery }] = await queue.claim(0, []);
        await queue.update(delivery, { status: "pending", dueAt: HOUR, isUntried }, 0);
      }
      await queue.claim(0, []);
      const dueAfter = async (destination, which) => {
        await queue.hasten(destination, which, 1);
        return [...(await queue.claim(1, [])), ...(await queue.claim(1, []))].map(({ notice }) => notice.id);
      };
      expect(await dueAfter("other", "all")).toEqual([]);
      expect(await dueAfter("ops", "untried")).toEqual([held]);
      expect(await dueAfter("ops", "all")).toEqual([tried]);
    });
  });

  describe("retries", () => {
    test.each([
      [429, 1],
      [502, 1],
      [504, 1],
      [500, 2],
    ])("after %i without Retry-After, the first five seconds see %i requests", async (status, count) => {
      const { announce, pass, requests, outcomes } = await start({ answers: [status] });
      for (const agent of ["a", "b"]) await announce("health.anomaly", agent);
      await pass(4999);
      expect(requests).toHaveLength(count);
      await pass(1);
      expect(outcomes()).toEqual([{ status: "sent" }, { status: "sent" }]);
    });

    test("a 410 also ends the deliveries that wait for a retry", async () => {
      const { announce, pass, requests, outcomes } = await start({ answers: [500, 410] });
      for (const agent of ["a", "b"]) await announce("health.anomaly", agent);
      await pass();
      expect([requests.length, outcomes().map(({ status }) => status)]).toEqual([2, ["dead", "dead"]]);
    });

    test.each([
      ["server", SERVER_RETRIES, 500, 32, "it answered 500; gave up after 32 tries"],
      ["server", SERVER_RETRIES, 404, 32, "it answered 404; gave up after 32 tries"],
      ["library", LIBRARY_RETRIES, 500, 3, "it answered 500; gave up after 3 tries"],
      ["library", LIBRARY_RETRIES, 404, 1, "it answered 404"],
    ])("end, by the %s's policy (%#)", async (_, policy, status, tries, reason) => {
      const { announce, pass, requests, outcomes } = await start({ policy, answers: Array(40).fill(status) });
      await announce("health.anomaly");
      await pass(...Array(34).fill(3 * HOUR));
      expect([requests.length, outcomes()]).toEqual([tries, [{ status: "dead", reason }]]);
    });

    test.each([
      ["90", 90_000, SERVER_RETRIES],
      ["999999", HOUR, SERVER_RETRIES],
      ["90", 30_000, LIBRARY_RETRIES],
    ])("Retry-After: %s holds back all that is for the destination for %i ms", async (retryAfter, rest, policy) => {
      const { announce, pass, requests, outcomes } = await start({ policy, answers: [[429, retryAfter]] });
      for (const agent of ["a", "b"]) await announce("health.anomaly", agent);
      await pass(rest - 1);
      expect(requests).toHaveLength(1);
      await pass(1);
      expect(outcomes()).toEqual([{ status: "sent" }, { status: "sent" }]);
    });

    test("after 410 the destination is not called for an hour", async () => {
      const { announce, pass, requests, outcomes } = await start({ answers: [410] });
      for (const agent of ["a", "b"]) await announce("health.anomaly", agent);
      await pass(HOUR);
      await announce("health.anomaly");
      await pass();
      expect(outcomes()).toEqual([
        { status: "dead", reason: "it answered 410" },
        { status: "dead", reason: expect.stringMatching(/410 to an earlier message/) },
        { status: "sent" },
      ]);
      expect(requests).toHaveLength(2);
    });

    test("a try that throws counts as one that failed", async () => {
      const { announce, pass, context, outcomes } = await start({ policy: LIBRARY_RETRIES });
      context.read = () => {
        throw new Error("the record is damaged");
      };
      await announce("health.anomaly");
      await pass(HOUR, HOUR);
      expect(outcomes()).toEqual([{ status: "dead", reason: "the record is damaged; gave up after 3 tries" }]);
    });
  });

  describe("retries leave a receiver with the present state", () => {
    test.each([
      ["health.anomaly", "health.recovered"],
      ["health.critical", "health.healthy"],
      ["process.suspended", "process.resumed"],
    ])("a delayed %s is not overtaken by %s", async (bad, good) => {
      const { announce, pass, types, outcomes } = await start({ answers: [503] });
      await announce(bad);
      await announce(good);
      await pass();
      expect(outcomes()[1].reason).toBe(`it waits for the ${bad} before it`);
      await pass(6000);
      expect(types()).toEqual([bad, bad, good]);
    });

    test("a recovery that has waited for days still has all its tries", async () => {
      const { announce, pass, types, outcomes } = await start({ answers: Array(99).fill(500) });
      await announce("health.anomaly");
      await announce("health.recovered");
      await pass(...Array(70).fill(3 * HOUR));
      expect(types()).toEqual([...Array(32).fill("health.anomaly"), ...Array(32).fill("health.recovered")]);
      expect(outcomes()[1].reason).toBe("it answered 500; gave up after 32 tries");
    });

    test("bad news does not wait, and supersedes the good news that it passed", async () => {
      const { announce, pass, types, outcomes } = await start({ answers: [503] });
      await announce("health.recovered");
      await announce("health.anomaly");
      await pass(HOUR);
      expect(types()).toEqual(["health.recovered", "health.anomaly"]);
      const reason = "a later health.anomaly arrived first";
      expect(outcomes()).toEqual([{ status: "suppressed", reason }, { status: "sent" }]);
    });

    test("another agent's delayed anomaly holds nothing up", async () => {
      const { announce, pass, types } = await start({ answers: [503] });
      await announce("health.anomaly", "billing");
      await announce("health.recovered");
      await pass();
      expect(types()).toEqual(["health.anomaly", "health.recovered"]);
    });

    test("by the library's policy, nothing overtakes a retry", async () => {
      const { announce, pass, types } = await start({ policy: LIBRARY_RETRIES, answers: [503] });
      await announce("health.recovered");
      await announce("health.anomaly");
      await pass(500);
      expect(types()).toEqual(["health.recovered", "health.recovered", "health.anomaly"]);
    });
  });
}
