import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { startPgBouncer } from "../../../../test/pgbouncer.js";
import { describeWithPostgres, describeWithPrograms } from "../../../../test/programs.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { saveAgent, times } from "../../../../test/store-rows.js";
import { backUp } from "../backup/back-up.js";
import { restore } from "../backup/restore.js";
import { openStore } from "../open-store.js";
import { openPostgres } from "./postgres.js";

const LIMIT = { timeout: 120_000 };
const eventually = (check) => vi.waitFor(check, 60_000);
const SESSION_STATE = `select
  (select string_agg(name || '=' || setting, ', ') from pg_settings where source = 'session' and setting <> reset_val) as settings,
  (select count(*)::int from pg_prepared_statements) as prepared,
  (select count(*)::int from pg_listening_channels()) as channels,
  (select count(*)::int from pg_cursors) as cursors,
  (select count(*)::int from pg_locks where locktype = 'advisory') as locks`;

describeWithPrograms(["pgbouncer"], "PgBouncer in transaction mode", () => {
  describeWithPostgres("before PostgreSQL", (postgres) => {
    test("replicas judge a run together, and a backup restores", LIMIT, async () => {
      const through = await startPgBouncer(postgres, 6);
      const [database, copy] = [through(postgres.newStoreUrl()), through(postgres.newStoreUrl())];
      const replicas = await Promise.all(times(2, () => serve({ server: { database } })));
      for (const [index, event] of stuckRun("shop", "r1").entries()) {
        await eventually(async () =>
          expect((await replicas[index % 2].request("POST", "/api/v1/events", [event])).status).toBe(200),
        );
      }
      let bytes: Buffer;
      await backUp(database, async (stream) => {
        bytes = await buffer(stream);
      });
      await expect(restore(database, Readable.from([bytes]), { replace: true })).rejects.toThrow("is in use");
      await restore(copy, Readable.from([bytes]));
      const { request } = await serve({ server: { database: copy } });
      expect((await request("GET", "/api/v1/findings")).body.items).toMatchObject([{ type: "stuck", run: "r1" }]);
    });

    test("a replica hears of another's commits, and nothing stays on the pooled connection", LIMIT, async () => {
      const direct = await postgres.createDatabase();
      const pooled = (await startPgBouncer(postgres, 1))(direct);
      const [one, other] = [await openStore(`${pooled}?schema=fleet`), await openStore(`${pooled}?schema=fleet`)];
      const heard = [];
      other.subscribe((agents) => heard.push(...agents));
      await eventually(() => saveAgent(one, "a"));
      await eventually(() => expect(heard).toContain("a"));
      await one.prune(0);
      await expect(one.transaction((tx) => tx.lockAgent("a").then(() => Promise.reject(Error("no"))))).rejects.toThrow(
        "no",
      );
      const state = await postgres
        .query(pooled, SESSION_STATE)
        .finally(() => Promise.all([one.close(), other.close()]));
      expect(state).toEqual([{ settings: null, prepared: 0, channels: 0, cursors: 0, locks: 0 }]);
      expect(await postgres.query(direct, "select 1 from fleet.leases where ends_at > 0")).toEqual([]);
    });

    test("commits are synchronous, and a slow statement is not taken for a server that hangs", LIMIT, async () => {
      const direct = await postgres.createDatabase();
      await postgres.query(direct, `alter database ${new URL(direct).pathname.slice(1)} set synchronous_commit = off`);
      const url = (await startPgBouncer(postgres, 4))(direct);
      const database = await eventually(() => openPostgres(url, { timeouts: { waitMs: 600, idleMs: 10_000 } }));
      onTestFinished(() => database.close());
      const slow = sql`select pg_sleep(0.7), current_setting('synchronous_commit') as commits`;
      expect((await eventually(() => slow.execute(database.autocommit))).rows).toMatchObject([{ commits: "on" }]);
      await expect(openStore(`${url}?options=-c jit=off`)).rejects.toThrow(/pooler.*options/);
    });
  });
});
