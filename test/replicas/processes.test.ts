import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../../examples/scripted-model.mjs";
import { Fleet } from "../../src/server/fleet/fleet.js";
import { StoreError } from "../../src/server/store/store.js";
import { describeWithPostgres } from "../programs.js";
import { startTcpRelay } from "../tcp-relay.js";
import { eventually, REPLY, replicaOn } from "./replicas.js";

const results = async ({ client }) =>
  (await client.getJournal("feeds", { type: "invocation_result" })).entries.map(({ data }) => data.status);
const shows = ({ client }, info) =>
  eventually(async () => expect(await client.getProcess("feeds")).toMatchObject(info));

describeWithPostgres("a supervised process among replicas", (postgres) => {
  /** Each replica's handler notes what it runs. */
  async function pair(definition = {}, isGivenToBoth = true) {
    const database = await postgres.createDatabase();
    const ran = [];
    const feeds = (name) => ({ handler: ({ payload }) => ran.push(`${payload} by ${name}`) && REPLY, ...definition });
    const owner = await replicaOn(database, { feeds: feeds("owner") });
    const other = await replicaOn(database, isGivenToBoth ? { feeds: feeds("other") } : {});
    return { owner, other, ran };
  }

  describe.each([
    ["stands by", true],
    ["was not given it", false],
  ])("through a replica that %s", (_, isGivenToBoth) => {
    test("it takes triggers in order, and is paused, stopped, started and deleted", async () => {
      const { owner, other, ran } = await pair({}, isGivenToBoth);
      const { client } = other;
      expect(await client.getProcess("feeds")).toMatchObject({ state: "running" });
      await client.suspendProcess("feeds");
      for (const [payload, through] of [other, owner, other].entries()) {
        expect(await through.client.triggerProcess("feeds", { payload })).toMatchObject({ queue_size: payload + 1 });
      }
      await owner.process.idle();
      expect(ran).toEqual([]);
      await client.resumeProcess("feeds");
      await shows(other, { invocation_count: 3, queue_size: 0 });
      expect(ran).toEqual(["0 by owner", "1 by owner", "2 by owner"]);

      await expect(client.startProcess("feeds")).rejects.toThrow("from running to starting");
      expect(await client.stopProcess("feeds")).toEqual({ name: "feeds", state: "stopped" });
      await expect(client.triggerProcess("feeds")).rejects.toMatchObject({ status: 409 });
      expect(await client.startProcess("feeds")).toEqual({ name: "feeds", state: "running" });
      expect(await client.restartProcess("feeds")).toEqual({ name: "feeds", state: "running" });
      const { items } = await client.listNotifications();
      expect(items.map(({ type }) => type.replace("process.", "")).reverse()).toEqual([
        "started",
        "suspended",
        "resumed",
        "stopped",
        "started",
        "restarted",
      ]);

      await client.deleteProcess("feeds");
      await eventually(() => expect(owner.runtime.status()).toEqual([]));
      expect((await owner.client.listProcesses()).total).toBe(0);
    });
  });

  test("its guard follows a config change that came through another replica", async () => {
    const handler = (_, run) => run.toolCall("search", { q: "a" }) && run.toolCall("search", { q: "b" }).verdict.action;
    const { other } = await pair({ handler });
    await other.process.configure({ budget: { maxToolCallsPerRun: 1 } });
    await other.process.inject();
    await other.process.idle();
    expect(await results(other)).toEqual(["stopped"]);
  });

  test("its schedule fires on the owner alone, and on the other once the owner has shut down", async () => {
    const database = await postgres.createDatabase();
    const ran = [];
    const start = (name) => {
      const handler = ({ payload }) => ran.push(`${payload} by ${name}`) && REPLY;
      return replicaOn(database, { feeds: { handler, triggers: [{ interval: "1s", payload: name }] } });
    };
    const owner = await start("owner");
    await start("other");
    await eventually(() => expect(ran.length).toBeGreaterThan(2));
    expect(new Set(ran)).toEqual(new Set(["owner by owner"]));
    await owner.server.close();
    await eventually(() => expect(ran).toContain("other by other"));
  });

  test("an owner that is cut off from the store ends its run, and can save nothing once another has taken over", async () => {
    const database = await postgres.createDatabase();
    const relay = await startTcpRelay(postgres.port);
    const server = { lease: 3 };
    let isCutOff = false;
    const cancelled = vi.fn();
    async function handler(_trigger, run, signal) {
      await eventually(() => expect(isCutOff).toBe(true));
      run.error("This comes too late.");
      if (!signal.aborted) await once(signal, "abort");
      cancelled();
    }
    const owner = await replicaOn(database.replace(`:${postgres.port}`, `:${relay.port}`), {
      feeds: { handler },
      server,
    });
    await owner.client.triggerProcess("feeds");
    await shows(owner, { open_runs: 1 });
    const other = await replicaOn(database, { feeds: { handler: () => REPLY }, server });
    relay.stall();
    isCutOff = true;
    await eventually(() => expect(cancelled).toHaveBeenCalled());
    await shows(other, { invocation_count: 1, queue_size: 0 });
    const journal = () => other.client.getJournal("feeds", { level: "full" });
    const before = await journal();

    relay.flow();
    await eventually(() => expect(owner.process.status().invocationCount).toBe(1));
    await eventually(() => owner.client.getProcess("feeds"));
    await owner.server.close();
    expect(await journal()).toEqual(before);
    expect(before.entries.map(({ entry_type }) => entry_type)).not.toContain("error");
  });

  test("a run whose end was committed, though the answer was lost, counts once", async () => {
    const { edit } = Fleet.prototype;
    onTestFinished(() => void vi.restoreAllMocks());
    async function loseAnswer(...given) {
      await edit.apply(this, given);
      throw new StoreError("The connection was lost.");
    }
    const handler = vi.fn(() => vi.spyOn(Fleet.prototype, "edit").mockImplementationOnce(loseAnswer) && REPLY);
    const owner = await replicaOn(await postgres.createDatabase(), { feeds: { handler } });
    await owner.process.inject();
    await owner.process.idle();
    expect(await owner.client.getProcess("feeds")).toMatchObject({ invocation_count: 1, queue_size: 0 });
    expect([await results(owner), handler.mock.calls.length]).toEqual([["ok"], 1]);
  });

  test("one that was deployed through a replica outlives that replica, and can be deleted and deployed again", async () => {
    const model = await startScriptedModel([REPLY]);
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await model.close();
    });
    vi.stubEnv("OPENAI_BASE_URL", model.baseUrl);
    vi.stubEnv("OPENAI_API_KEY", "scripted");
    const database = await postgres.createDatabase();
    const [one, other] = [await replicaOn(database), await replicaOn(database)];
    const definition = { name: "feeds", model: "openai:gpt-5-mini" };
    for (const [deploying, deleting] of [
      [other, one],
      [one, other],
    ]) {
      expect(await deploying.client.deployProcess(definition)).toMatchObject({ state: "running" });
      await expect(deleting.client.deployProcess(definition)).rejects.toMatchObject({ status: 409 });
      await deleting.client.deleteProcess("feeds");
    }
    await one.client.deployProcess({ ...definition, name: "digest" });
    await one.client.suspendProcess("digest");
    await one.client.triggerProcess("digest");
    await one.server.close();
    await other.client.resumeProcess("digest");
    await eventually(async () =>
      expect(await other.client.getProcess("digest")).toMatchObject({ invocation_count: 1 }),
    );
    expect([model.requests.length, (await other.client.listProcesses()).total]).toEqual([1, 1]);
  });
});
