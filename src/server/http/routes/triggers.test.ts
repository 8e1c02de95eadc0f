import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findPostgres, startPostgres } from "../../../../test/postgres.js";
import { serve } from "../../../../test/serve.js";
import { storedText } from "../../../../test/stored-text.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";
import { AgentRuntime } from "../../../runtime.js";

const REPLY = "The three feeds hold nothing that is new.";
const TRIGGER = "/api/v1/processes/feeds/trigger";
const HOUR = 3_600_000;
const WAIT = { timeout: 50_000, interval: 10 };

async function replica(definition: object | undefined, database?: string, options: object = {}) {
  const runtime = new AgentRuntime({ stopTimeout: 0 });
  const process = definition && runtime.addProcess({ name: "feeds", ...definition });
  const served = await serve({ server: database ? { database } : {} }, { runtime, ...options });
  const send = async (key: string, body: unknown = { payload: 1 }) => {
    const { status, body: answer } = await served.request("POST", TRIGGER, body, { "idempotency-key": key });
    return { status, ...answer };
  };
  return { ...served, process, send, client: new OrchestrationClient({ url: served.url }) };
}

describe("an Idempotency-Key", () => {
  async function sentTogetherRunsOnce(database?: string) {
    const handler = vi.fn(() => REPLY);
    const one = await replica({ handler }, database);
    const other = await replica({ handler }, one.database);
    const answers = await Promise.all([one, other, one, other].map(({ send }) => send("order-7")));
    expect(answers[0]).toMatchObject({ status: 202, queue_size: 1 });
    expect(answers).toEqual(Array(4).fill(answers[0]));
    await other.process.idle();
    expect(await other.send('"order-7"')).toEqual(answers[0]);
    expect(await one.client.getProcess("feeds")).toMatchObject({ invocation_count: 1, queue_size: 0 });
    expect(handler).toHaveBeenCalledOnce();
  }

  test("that two replicas get together runs once, and gets one answer", () => sentTogetherRunsOnce());

  test.skipIf(!findPostgres())("does so on PostgreSQL too", async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    await sentTogetherRunsOnce(await postgres.createDatabase());
  });

  test("outlasts a stop, a restart and the manifest, but not 24 hours", async () => {
    const handler = vi.fn(() => REPLY);
    const first = await replica({ handler });
    const answer = await first.send("a", { trigger_type: "user", payload: 1 });
    await first.process.idle();
    await first.server.close();
    const without = await replica(undefined, first.database, { now: () => Date.now() + 23 * HOUR });
    expect(await without.send("a", { payload: 1, trigger_type: "user" })).toEqual(answer);
    await without.server.close();
    const later = await replica({ handler }, first.database, { now: () => Date.now() + 24 * HOUR });
    const again = await later.send("a");
    await later.process.idle();
    await later.process.stop();
    expect(await later.send("a")).toEqual(again);
    expect(handler).toHaveBeenCalledTimes(2);
  });

  test("is refused with another body, and is not used up by a refusal", async () => {
    const { send, process } = await replica({ handler: () => REPLY });
    await process.stop();
    expect((await send("a")).status).toBe(409);
    await process.start();
    expect((await send("a")).status).toBe(202);
    expect(await send("a", { payload: 2 })).toMatchObject({ status: 422, error: { code: "key_reused" } });
    for (const key of ["", "k".repeat(256)]) expect((await send(key)).status).toBe(400);
    await process.idle();
    expect(process.status().invocationCount).toBe(1);
  });

  test("comes from the client: a new one for each call, or the caller's", async () => {
    const { client, send, process } = await replica({ handler: () => REPLY });
    const fetched = vi.spyOn(globalThis, "fetch");
    onTestFinished(() => fetched.mockRestore());
    const first = await client.triggerProcess("feeds", { payload: 1 });
    expect(await send(fetched.mock.calls[0][1].headers["idempotency-key"])).toMatchObject(first);
    await client.triggerProcess("feeds", { payload: 1 });
    const withKey = (idempotencyKey) => client.triggerProcess("feeds", {}, { idempotencyKey });
    expect(await withKey("a")).toEqual(await withKey("a"));
    await expect(withKey("a\nb")).rejects.toMatchObject({ code: "invalid_argument" });
    await process.idle();
    expect(process.status().invocationCount).toBe(3);
  });
});

test.each([
  { capture: undefined, hidden: ["zebra"] },
  { capture: "none", hidden: ["zebra", "giraffe"] },
])("a payload is in no log or answer unmasked, and leaves the store with its run: %o", async ({ capture, hidden }) => {
  const shown = [];
  const log = (...line) => void shown.push(line);
  const logger = { debug: log, info: log, warn: log, error: log };
  const handler = ({ payload }) => Promise.reject(new Error(`Cannot use ${JSON.stringify(payload)}`));
  const definition = { handler, journal: "full", maxConsecutiveFailures: 1, ...(capture && { capture }) };
  const { client, process, request, send, database } = await replica(definition, undefined, { logger });
  const look = async () => {
    const { items } = await client.listRuns();
    shown.push(...(await Promise.all(items.map(({ run }) => client.getRun("feeds", run)))));
    shown.push(await client.getJournal("feeds"), await client.getProcess("feeds"), await client.listNotifications());
  };
  await process.suspend();
  await send("a", { trigger_type: "user", payload: { ask: "Feed the giraffe", password: "zebra-1234" } });
  shown.push((await request("POST", TRIGGER, '{"payload": {"password": zebra}}')).text);
  await look();
  expect(storedText(database)).toContain("zebra-1234");
  await process.resume();
  await vi.waitFor(() => expect(process.status().state).toBe("failed"), WAIT);
  await look();
  for (const word of hidden) expect(JSON.stringify(shown) + storedText(database)).not.toContain(word);
  expect(JSON.stringify(shown).includes("giraffe")).toBe(capture === undefined);
});

test("a schedule goes on across a restart, and the times that the server missed fire once", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const handler = vi.fn(() => REPLY);
  let database: string | undefined;
  async function runsAfter(hours: number) {
    vi.setSystemTime(Date.now() + hours * HOUR);
    const served = await replica({ handler, triggers: [{ interval: "6h" }] }, database);
    database = served.database;
    // A schedule that is due has set its timer before this one.
    await new Promise((resolve) => setTimeout(resolve, 1));
    await served.process.inject();
    await served.process.idle();
    await served.server.close();
    return handler.mock.calls.filter(([{ trigger_type }]) => trigger_type === "interval").length;
  }
  expect([await runsAfter(0), await runsAfter(4), await runsAfter(4)]).toEqual([0, 0, 1]);
  expect([await runsAfter(60), await runsAfter(0)]).toEqual([2, 2]);
});
