import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { CompiledQuery, sql } from "kysely";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { POSTGRES_PASSWORD } from "../../../../test/postgres.js";
import { describeWithPostgres } from "../../../../test/programs.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { storeContract } from "../../../../test/store-contract.js";
import {
  agentRecord,
  delivery,
  entry,
  finding,
  notice,
  runRow,
  saveAgent,
  times,
} from "../../../../test/store-rows.js";
import { startTcpRelay } from "../../../../test/tcp-relay.js";
import { migrate } from "../migrate.js";
import { MIGRATIONS } from "../migrations.js";
import { openStore } from "../open-store.js";
import { knownEvents } from "../rows/event-id-rows.js";
import { sqlStore } from "../sql-store.js";
import { StoreError } from "../store.js";
import { openPostgres } from "./postgres.js";

const HASTY = { waitMs: 600, idleMs: 1000 };
const PATIENT = { waitMs: 60_000, idleMs: 60_000 };
const storeError = (message) => ({ name: "StoreError", message: expect.stringContaining(message) });
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const names = async (store) => (await store.listAgents()).map(({ name }) => name);

/** On a busy machine a hasty store may give up too soon, so this tries until the work has called `reach`. */
function reaching(work) {
  const attempt = (resolve, reject) => {
    const ending = work(() => resolve({ ending }));
    ending.catch(reject);
  };
  return eventually(() => new Promise(attempt));
}

async function open(url, timeouts?) {
  const opening = () => openPostgres(url, { timeouts });
  const database = await (timeouts ? eventually(opening) : opening());
  onTestFinished(() => database.close());
  return Object.assign(sqlStore(database), { database });
}

async function expectRefusal(url, message) {
  const error = await openStore(url).catch((thrown) => thrown);
  expect(error).toMatchObject(storeError(message));
  expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`hunter|${POSTGRES_PASSWORD}`));
}

describeWithPostgres("PostgreSQL", (postgres) => {
  async function openThroughRelay(url, timeouts) {
    const relay = await startTcpRelay(postgres.port);
    const store = await open(url.replace(`:${postgres.port}/`, `:${relay.port}/`), timeouts);
    onTestFinished(relay.flow);
    return { relay, store };
  }

  describe("keeps the contract", () => {
    storeContract(() => {
      const url = postgres.newStoreUrl();
      return Promise.all([openStore(url), openStore(url)]);
    });
  });

  describe("opening", () => {
    const withPassword = (password) => postgres.newStoreUrl().replace(POSTGRES_PASSWORD, password);

    test.each([
      ["a wrong password", () => withPassword("hunter2"), "refused the login"],
      ["a password with a stray %", () => withPassword("hunter%2"), "refused the login"],
      ["a password with a slash", () => withPassword("hunter/2"), "write / as %2F"],
      ["a password with a #", () => withPassword("hunter#2"), "# as %23"],
      ["a password as a parameter", () => `${withPassword("")}&password=hunter2`, "refused the login"],
      ["an unknown parameter", () => `${postgres.newStoreUrl()}&hunter=2`, "unknown parameter"],
      ["a schema that is no plain name", () => `${postgres.newStoreUrl()}%22`, "must have a schema"],
      ["a pool of none", () => `${postgres.newStoreUrl()}&pool_size=0`, "pool_size from 1"],
      ["TLS that is not offered", () => `${postgres.newStoreUrl()}&sslmode=require`, "offers no TLS"],
    ])("%s is refused, and no password is shown", (_, url, message) => expectRefusal(url(), message));

    test("a missing database and a wrong encoding each say what to do", async () => {
      await expectRefusal(postgres.newStoreUrl().replace("/postgres?", "/none?"), "Create it with CREATE DATABASE");
      await expectRefusal(await postgres.createDatabase("encoding 'LATIN1' template template0"), "ENCODING 'UTF8'");
    });

    test("a newer store and another program's schema are left as they are", async () => {
      const url = postgres.newStoreUrl();
      const store = await open(url);
      await postgres.query(url, "update telltale_schema set version = 99");
      await expectRefusal(url, "newer Telltale: it has schema version 99");
      await expect(store.ping()).rejects.toMatchObject(storeError("newer Telltale"));
      await postgres.query(url, "drop table telltale_schema");
      await expectRefusal(url, "some other program");
      expect(await store.database.tableNames(store.database.reader)).not.toContain("telltale_schema");
    });

    test("a user who owns only the schema can use it, and one who does not is told what it needs", async () => {
      const url = postgres.newStoreUrl();
      const theirs = url.replace("//telltale:", "//guest:");
      await postgres.query(url, `create user guest password '${POSTGRES_PASSWORD}'`);
      await expectRefusal(theirs, "does not allow this user enough");
      await postgres.query(url, `create schema ${new URL(url).searchParams.get("schema")} authorization guest`);
      await saveAgent(await open(theirs), "a");
      expect(await names(await open(url))).toEqual(["a"]);
    });

    test("a migration runs once among all replicas", async () => {
      const url = postgres.newStoreUrl();
      const stores = await Promise.all(times(3, () => open(url)));
      const next = vi.fn((queries) => sql`create table later (x integer)`.execute(queries));
      await Promise.all(stores.map(({ database }) => migrate(database, [...MIGRATIONS, next])));
      expect(next).toHaveBeenCalledOnce();
    });

    test("text is compared by its bytes, whatever the database's locale", async () => {
      const url = postgres.newStoreUrl();
      await open(url);
      const collations = `select distinct collation_name from information_schema.columns
        where table_schema = current_schema() and data_type = 'text'`;
      expect(await postgres.query(url, collations)).toEqual([{ collation_name: "C" }]);
    });

    test("commits are synchronous whatever the user's default, and fsync off is warned of", async () => {
      const warn = vi.fn();
      const database = await openPostgres(`${postgres.newStoreUrl()}&options=-c synchronous_commit=off`, { warn });
      onTestFinished(() => database.close());
      const { rows } = await database.write((queries) => sql`show synchronous_commit`.execute(queries));
      expect(rows).toEqual([{ synchronous_commit: "on" }]);
      expect(warn.mock.calls).toEqual([[expect.stringContaining("fsync off")]]);
    });
  });

  describe("replicas", () => {
    test("one agent's lock holds up no other agent, no notice, and no other store's agent of that name", async () => {
      const url = postgres.newStoreUrl();
      const [store, replica, other] = [await open(url), await open(url), await open(postgres.newStoreUrl())];
      await store.transaction(async (tx) => {
        await tx.lockAgent("a");
        await tx.addNotices([notice("later")], []);
        await other.transaction((theirs) => theirs.lockAgent("a"));
        await replica.transaction((theirs) =>
          theirs.lockAgent("b").then(() => theirs.addNotices([notice("sooner")], [])),
        );
      });
      expect((await store.noticesAfter(0, 9)).map(({ id }) => id)).toEqual(["sooner", "later"]);
    });

    test("a claim passes over a delivery that another is claiming", async () => {
      const store = await open(postgres.newStoreUrl());
      await store.transaction((tx) => tx.addNotices([notice("n")], [delivery("1", "n"), delivery("2", "n")]));
      const claimed = await store.database.write(async (queries) => {
        await sql`select 1 from deliveries where id = '1' for update`.execute(queries);
        return store.claimDeliveries({ now: 10, leaseUntil: 20, perDestination: 1, except: [] });
      });
      expect(claimed).toMatchObject([{ delivery: { id: "2" } }]);
    });

    test("one transaction can lock as many agents as a server takes by default", async () => {
      const { database } = await open(postgres.newStoreUrl());
      const held = sql`select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()`;
      const { rows } = await database.write((queries) =>
        database.lock(queries, ...times(10_000, String)).then(() => held.execute(queries)),
      );
      expect(rows).toEqual([{ count: 10_000 }]);
    });

    test("looking up event ids reads no others of the agent, even before the table has statistics", async () => {
      const store = await open(postgres.newStoreUrl());
      await store.transaction((tx) => tx.addEntries(times(2000, (n) => entry({ eventId: `${n}` }))));
      const read = sql`select pg_stat_get_xact_tuples_returned('event_ids_by_id'::regclass) as count`;
      const { rows } = await store.database.write(async (queries) => {
        await knownEvents(
          queries,
          "a",
          times(100, (n) => `new ${n}`),
        );
        return read.execute(queries);
      });
      expect(rows).toEqual([{ count: 0 }]);
    });

    test("the writes of a batch wait for no answer", async () => {
      const { relay, store } = await openThroughRelay(postgres.newStoreUrl(), PATIENT);
      await store.transaction(async (tx) => {
        await tx.lockAgent("a");
        relay.stall({ answers: 0 });
        await tx.addEntries(times(100, (n) => entry({ eventId: `${n}` })));
        await tx.saveAgent(agentRecord("a"));
        await tx.saveRuns([runRow("r")]);
        await tx.saveFindings([finding("f")], 10);
        relay.flow();
      });
      expect(await names(store)).toEqual(["a"]);
    });

    test("a listener that was cut off hears of what it missed, and then of what follows", async () => {
      const url = postgres.newStoreUrl();
      const [{ relay, store }, writer] = [await openThroughRelay(url, PATIENT), await open(url)];
      const heard = [];
      store.subscribe((agents) => heard.push(...agents));
      relay.stall();
      relay.drop();
      await saveAgent(writer, "missed");
      await sleep(100);
      relay.flow();
      await eventually(() => expect(heard).toEqual(["missed"]));
      await saveAgent(writer, "next");
      await eventually(() => expect(heard).toEqual(["missed", "next"]));
    });

    const LONG_STATEMENT = `select length($1::text) /* ${"x".repeat(20_000)} */`;
    test.each([
      ["between two statements", 0],
      ["in the middle of a statement", 30_000],
    ])("one that freezes %s loses its lock, and keeps nothing", async (_, bytes) => {
      const url = postgres.newStoreUrl();
      const { relay, store } = await openThroughRelay(url, { ...PATIENT, idleMs: HASTY.idleMs });
      const replica = await open(url, HASTY);
      const { ending } = await reaching((reach) =>
        store.database.write(async (queries) => {
          await store.database.lock(queries, "agent a");
          await sql`insert into marks values ('frozen', '') returning name`.execute(queries);
          relay.stall({ requests: bytes });
          reach();
          await queries.executeQuery(CompiledQuery.raw(LONG_STATEMENT, ["x".repeat(50_000)]));
        }),
      );
      await eventually(() => replica.transaction((tx) => tx.lockAgent("a")));
      await expect(ending).rejects.toThrow(StoreError);
      expect(await postgres.query(url, "select 1 from marks where name = 'frozen'")).toEqual([]);
    });
  });

  describe("trouble", () => {
    test("a server that hangs is a StoreError for every kind of call, until it answers again", async () => {
      const { relay, store } = await openThroughRelay(postgres.newStoreUrl(), HASTY);
      const calls = [() => store.ping(), () => store.listAgents(), () => store.takeLeases("one", ["x"], 1000)];
      for (const call of calls) await eventually(call);
      relay.stall();
      const errors = await Promise.all([...calls, ...calls].map((call) => call().catch((error) => error)));
      expect(errors).toMatchObject(times(6, () => storeError("cannot be reached")));
      relay.flow();
      for (const call of calls) await eventually(call);
    });

    test("a slow statement is not taken for a server that hangs", async () => {
      const { database } = await open(postgres.newStoreUrl(), HASTY);
      await eventually(() => sql`select pg_sleep(1)`.execute(database.reader));
    });

    test("a commit whose answer is lost is said to be in doubt", async () => {
      const { relay, store } = await openThroughRelay(postgres.newStoreUrl(), HASTY);
      const { ending } = await reaching((reach) =>
        store.transaction((tx) => tx.lockAgent("a").then(() => reach(relay.stall({ answers: 0 })))),
      );
      await expect(ending).rejects.toMatchObject(storeError("either all of that transaction was kept or none"));
    });

    test("a store that turns read-only can be read, and is written again once it may be", async () => {
      const url = await postgres.createDatabase();
      const store = await open(url);
      const setReadOnly = async (value) => {
        const [admin, name] = [postgres.newStoreUrl(), new URL(url).pathname.slice(1)];
        await postgres.query(admin, `alter database ${name} set default_transaction_read_only = ${value}`);
        return () =>
          postgres.query(admin, "select pg_terminate_backend(pid) from pg_stat_activity where datname = $1", [name]);
      };
      await (await setReadOnly("on"))();
      await eventually(() => expect(store.ping()).rejects.toMatchObject(storeError("is read-only")));
      await eventually(() => store.listAgents());
      await expectRefusal(url, "is read-only");
      await setReadOnly("off");
      await eventually(() => saveAgent(store, "a"));
    });

    test("through a crash of the database, a server answers 503, recovers, and shows no password", async () => {
      const lines = [];
      const log = (...said) => lines.push(inspect(said, { depth: 9 }));
      const logger = { debug: log, info: log, warn: log, error: log };
      const { request } = await serve({ server: { database: postgres.newStoreUrl() } }, { logger });
      const send = (run) => request("POST", "/api/v1/events", stuckRun("shop", run));
      expect((await send("before")).body.accepted).toBe(8);
      await postgres.kill();
      const whileDown = [send("during"), expectRefusal(postgres.newStoreUrl(), "cannot be reached")];
      const [refused] = await Promise.all(whileDown).finally(postgres.start);
      expect(refused.status).toBe(503);
      await eventually(async () => expect((await send("after")).status).toBe(200));
      const { body } = await request("GET", "/api/v1/findings?type=stuck");
      expect(body.items.map(({ run }) => run)).toEqual(["after", "before"]);
      expect(lines.join()).toContain(`postgres://telltale@127.0.0.1:${postgres.port}`);
      expect(lines.join() + refused.text).not.toContain(POSTGRES_PASSWORD);
    });
  });
});
