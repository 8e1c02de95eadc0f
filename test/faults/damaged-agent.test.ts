import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { AgentRuntime } from "../../src/runtime.js";
import { fleetWith } from "../fleet.js";
import { call, START, start } from "../scenario.js";
import { serve, stuckRun } from "../serve.js";

function damage(database: string, table: string, body: string) {
  new Sqlite(database).exec(`update ${table} set body = ${body} where agent = 'bot'`).close();
}

describe.each([
  ["has a wrong checksum", "replace(body, 'checksum\":\"', 'checksum\":\"x')"],
  ["is no JSON", "substr(body, 2)"],
])("an agent whose snapshot %s", (_how, body) => {
  async function restartedWithDamage() {
    const { send, store, database, another } = await fleetWith();
    for (const agent of ["bot", "other"]) {
      await send(agent, [start({ run: "r" })]);
      await send(agent, [call("search", { q: "tea" }, ["green"]), { type: "run_end", run: "r" }]);
    }
    await store.close();
    damage(database, "snapshots", body);
    return another();
  }

  test("holds back neither the clock nor retention for others", async () => {
    const { fleet, views, pass, errors } = await restartedWithDamage();
    await pass(31 * 86_400);
    await fleet.prune();
    expect((await views.runs({ limit: 9 })).items).toMatchObject([{ agent: "bot" }]);
    expect(await views.journal("other", { type: "tool_call" })).toEqual([]);
    expect(errors).toEqual(["the clock could not judge an agent"]);
  });

  test("holds back no other agent's spans", async () => {
    const { spans, views, clock, pass } = await restartedWithDamage();
    for (const [index, service] of ["bot", "shop"].entries()) {
      const place = { traceId: `${index + 1}`.repeat(32), spanId: "1".repeat(16), start: START, end: START + 50 };
      const attributes = { "gen_ai.operation.name": "invoke_agent" };
      await spans.accept([{ ...place, name: "work", status: "unset", attributes, events: [], service }]);
      clock.now += 1000;
    }
    await pass(10);
    expect((await views.runs({ agent: "shop", limit: 9 })).items).toHaveLength(1);
  });

  test.each(["expected", "supervised"])(
    "lets the server start though it is %s, is named, and can be deleted",
    async (role) => {
      const causes = [];
      const logger = { debug() {}, info() {}, warn() {}, error: (...said) => causes.push(JSON.stringify(said)) };
      const launch = (server = {}) => {
        const runtime = new AgentRuntime({ stopTimeout: 0 });
        if (role === "supervised") runtime.addProcess({ name: "bot", handler: () => "Nothing is new." });
        return serve(
          { server, agents: role === "expected" ? { bot: { expectEvery: "1h" } } : {} },
          { runtime, logger },
        );
      };
      const { server, database } = await launch();
      await server.close();
      damage(database, "snapshots", body);
      const { request } = await launch({ database });
      expect(causes.join()).toMatch(/The state of the agent .+bot.+ cannot be read/);
      const send = async (agent) => (await request("POST", "/api/v1/events", stuckRun(agent, "r"))).status;
      expect([await send("other"), await send("bot")]).toEqual([200, 503]);
      expect((await request("DELETE", "/api/v1/processes/bot")).status).toBeLessThan(300);
      expect(await send("bot")).toBe(200);
    },
  );
});

test("a batch that meets a damaged record fails none of those that waited behind it", async () => {
  const { fleet, send, database } = await fleetWith();
  for (const agent of ["bot", "shop", "mail"]) await send(agent, [start({ run: "r" })]);
  damage(database, "runs", "substr(body, 2)");
  const batchOf = (...agents) => fleet.ingest(agents.map((agent) => ({ agent, type: "compaction", run: "r" })));
  const ends = await Promise.allSettled([batchOf("bot", "shop"), batchOf("shop", "mail"), batchOf("mail")]);
  expect(ends.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
});
