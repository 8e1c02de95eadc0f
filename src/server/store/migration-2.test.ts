import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { describeWithPostgres } from "../../../test/programs.js";
import { times } from "../../../test/store-rows.js";
import { migrate } from "./migrate.js";
import { MIGRATIONS } from "./migrations.js";
import { openStore } from "./open-store.js";
import { connectPostgres, createSchema, postgresDatabase } from "./postgres/postgres.js";
import { openSqlite } from "./sqlite/sqlite.js";

const verdict = { action: "stop", message: "Enough." };
const REASONS = [
  undefined,
  "no destination is configured; add one to notifications",
  "it came from an import of past runs",
  ...Array(150).fill("the same anomaly was reported within health.cooldown"),
];

/** The released fixture has few ids, all of which end in a digit, and no notice that was kept from the stream. */
async function expectIdsToSurvive(database, location) {
  await migrate(database, MIGRATIONS.slice(0, 1));
  await database.write(async (queries) => {
    const stopped = (idStart, idEnd) =>
      JSON.stringify({ run: "r", idStart, entries: [["tool_call", idEnd, 1, {}, { step: 2, verdict }]] });
    const bodies = [stopped("e", "0").slice(0, -1), ...times(250, (n) => stopped(`${n}\0`, "a"))];
    for (const body of bodies) {
      await sql`insert into entries (agent, received_at, body) values ('a', 1, ${body})`.execute(queries);
    }
    const packed = [["e", 2 ** 0 + 2 ** 35], ["E-", 2 ** 36], ...times(250, (n) => [`${n}\\u0000`, 2 ** 10])];
    for (const [stem, endings] of packed)
      await sql`insert into event_ids values ('a', ${stem}, ${endings})`.execute(queries);
    for (const [id, suppressed] of REASONS.entries()) {
      const body = JSON.stringify({ id, suppressed });
      await sql`insert into notices (id, agent, type, created_at, withheld, body)
        values (${String(id)}, 'a', 'health.anomaly', 1, ${suppressed ? 1 : 0}, ${body})`.execute(queries);
    }
  });
  await database.close();

  const store = await openStore(location);
  onTestFinished(() => store.close());
  const expected = new Map([
    ...["e0", "ez", "E-"].map((id) => [id, undefined]),
    ...times(250, (n) => [`${n}\0a`, { ...verdict, run: "r", step: 2 }]),
  ]);
  const asked = [...expected.keys(), "e", "e1", "ey", "E-0"];
  expect(await store.transaction((tx) => tx.knownEvents("a", asked))).toEqual(expected);
  const notices = await store.noticesAfter(0, 1000);
  expect(notices.map(({ isWithheld }) => isWithheld)).toEqual([undefined, undefined, ...Array(151).fill(true)]);
}

test("every id of version 1 stays known with its answer, even beside a damaged entry, and withheld notices stay so", async () => {
  const path = join(folderWith(), "store.db");
  await expectIdsToSurvive(await openSqlite(path), path);
});

describeWithPostgres("in PostgreSQL", (postgres) => {
  test("they do too", async () => {
    const url = postgres.newStoreUrl();
    const { connections, autocommit } = await connectPostgres(url);
    const database = postgresDatabase(connections, autocommit);
    await database.write((queries) => createSchema(connections, queries));
    await expectIdsToSurvive(database, url);
  });
});
