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

/** The released fixture has few ids, and all of them end in a digit. */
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
}

test("every id of version 1 stays known with its answer, even beside a damaged entry", async () => {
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
