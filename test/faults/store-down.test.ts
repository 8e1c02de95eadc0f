import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { describeWithPostgres, describeWithPrograms } from "../programs.js";
import { IS_FULL, LIMIT, report } from "./form.js";
import { LEASE_SECONDS, startTrial, type Trial, until } from "./trial.js";

const SPELLS = IS_FULL ? 6 : 1;

/** Each spell outlasts the leases, so the servers must also take up their duties again. */
async function goThroughSpells(title: string, trial: Trial, begin: (spell: number) => unknown, end: () => unknown) {
  const { servers, senders } = trial;
  for (let spell = 0; spell < SPELLS; spell++) {
    await trial.untilAllWorks();
    const refused = senders.answers[503] ?? 0;
    await begin(spell);
    try {
      await Promise.all([sleep(LEASE_SECONDS * 1000), until(() => senders.answers[503] > refused + 20)]);
      for (const { url } of servers) {
        const refusal = await fetch(`${url}/api/v1/events`, { method: "POST", body: '{"type": "heartbeat"}' });
        expect([refusal.status, refusal.headers.get("retry-after")]).toEqual([503, "3"]);
        expect((await fetch(`${url}/api/v1/health`)).status).toBe(503);
      }
    } finally {
      await end();
    }
  }
  await trial.untilAllWorks();
  for (const { url } of servers) await until(async () => (await fetch(`${url}/api/v1/health`)).ok);
  report(title, { spells: SPELLS, ...(await trial.expectNothingLost(["503"])) });
}

describeWithPrograms(["prlimit"], "on SQLite", () => {
  test("a file that cannot be written gives 503 while that lasts, and loses nothing", LIMIT, async () => {
    const trial = await startTrial(1);
    // Every write to a file then fails, as on a full disk. Permissions would not stop root, nor a file that is open.
    const limitFiles = (bytes) => execFileSync("prlimit", [`--pid=${trial.servers[0].pid}`, `--fsize=${bytes}:`]);
    await goThroughSpells(
      "SQLite, unwritable",
      trial,
      () => limitFiles(0),
      () => limitFiles("unlimited"),
    );
  });
});

describeWithPostgres("on PostgreSQL", (postgres) => {
  test("a crash or a restart of the database gives 503 while it lasts, and loses nothing", LIMIT, async () => {
    const trial = await startTrial(2, await postgres.createDatabase());
    const end = (spell) => (spell % 2 === 0 ? postgres.kill() : postgres.stop());
    await goThroughSpells("PostgreSQL, crashed and restarted in turn", trial, end, postgres.start);
  });

  test("a database that cannot be written gives 503 while that lasts, and loses nothing", LIMIT, async () => {
    const database = await postgres.createDatabase();
    const trial = await startTrial(2, database);
    const setReadOnly = async (value) => {
      await postgres.query(database, `alter system set default_transaction_read_only = ${value}`);
      await postgres.query(database, "select pg_reload_conf()");
    };
    await goThroughSpells(
      "PostgreSQL, read-only",
      trial,
      () => setReadOnly("on"),
      () => setReadOnly("off"),
    );
  });
});
