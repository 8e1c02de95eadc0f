import { type ColumnDataType, type CreateTableBuilder, sql } from "kysely";
import type { Database } from "./database.js";
import { toText } from "./rows/columns.js";
import type { Queries } from "./tables.js";

// Version 1's records are described here, and not imported, because today's types will move on.

interface EntriesBody {
  run?: string;
  idStart: string;
  entries: [type: string, idEnd: string | null, time: unknown, data: unknown, judged: Judged | null][];
}

interface Judged {
  step?: number;
  verdict?: object;
}

const PAGE_ROWS = 100;
const WITHHELD_REASONS = [
  "the same anomaly was reported within health.cooldown",
  "it came from an import of past runs",
];

/** Gives each event id a row with the answer that its event got, lets a run be found without its agent, and adds incidents and slices. */
export async function toVersion2(queries: Queries, database: Database): Promise<void> {
  await unpackEventIds(queries, database);
  await fillAnswers(queries);
  await rewriteAgents(queries);
  await addRetryState(queries);
  await queries.schema.createIndex("runs_by_run").on("runs").columns(["run", "agent"]).execute();
  await createIncidentTables(queries, database);
  await markWithheld(queries);
  await createReceipts(queries);
  await createSliceTables(queries, database);
}

async function createSliceTables(queries: Queries, { keysOnly }: Database): Promise<void> {
  const createTable = async (name: string, columns: Record<string, ColumnDataType>, key: string[]): Promise<void> => {
    let table: CreateTableBuilder<string, string> = queries.schema.createTable(name);
    for (const [column, type] of Object.entries(columns))
      table = table.addColumn(column, type, (each) => each.notNull());
    await table.addPrimaryKeyConstraint(`${name}_pkey`, key).modifyEnd(keysOnly).execute();
  };
  const time = "double precision";
  const ofValue = { agent: "text", field: "text", value: "text" } as const;
  await createTable("slices", { run_seq: "bigint", list: "text", row_seq: "bigint", ...ofValue, listed_at: time }, [
    "row_seq",
    "list",
    "field",
  ]);
  await createTable("slice_values", { ...ofValue, shown: "text", seen_at: time }, ["agent", "field", "value"]);
  await createTable(
    "feedback",
    { agent: "text", run: "text", score: "double precision", given_at: time, received_at: time },
    ["agent", "run"],
  );
  for (const index of [
    "slices_by_run on slices (run_seq)",
    "slices_by_value on slices (list, field, value, listed_at, row_seq)",
    "slices_by_agent on slices (agent, list, field, value, listed_at, row_seq)",
    "slice_values_by_time on slice_values (agent, field, seen_at, value)",
    "feedback_by_age on feedback (received_at)",
  ]) {
    await sql.raw(`create index ${index}`).execute(queries);
  }
}

async function createIncidentTables(queries: Queries, { sequence }: Database): Promise<void> {
  const createTable = async (name: string, texts: string[], times: string[]): Promise<void> => {
    let table: CreateTableBuilder<string, string> = queries.schema.createTable(name);
    table = table.addColumn("seq", sequence.type, sequence.define);
    for (const column of [...texts, "body"]) table = table.addColumn(column, "text", (each) => each.notNull());
    for (const column of times) table = table.addColumn(column, "double precision", (each) => each.notNull());
    await table.execute();
  };
  await createTable("incidents", ["agent", "id", "state"], ["seen_at", "received_at"]);
  await createTable("labels", ["agent", "run", "incident"], ["marked_at"]);
  await createTable("silences", ["id"], ["kept_until"]);
  await queries.schema.alterTable("findings").addColumn("incident", "text").execute();
  for (const index of [
    "unique index incidents_key on incidents (id, agent)",
    "index incidents_by_time on incidents (seen_at, seq)",
    "index incidents_by_agent on incidents (agent, seen_at, seq)",
    "index incidents_by_state on incidents (state, seen_at, seq)",
    "index incidents_by_agent_state on incidents (agent, state, seen_at, seq)",
    "index silences_by_end on silences (kept_until)",
    "unique index labels_key on labels (agent, run, incident)",
    "index labels_by_time on labels (marked_at, seq)",
    "index labels_by_agent on labels (agent, marked_at, seq)",
    "index findings_by_incident on findings (incident, found_at, seq) where incident is not null",
  ]) {
    await sql.raw(`create ${index}`).execute(queries);
  }
}

/** Version 1 told by the words of its reason whether a notice was kept from the event stream. */
async function markWithheld(queries: Queries): Promise<void> {
  const suppressed = queries.selectFrom("notices").select(["seq", "body"]).where("withheld", "=", 1);
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page = suppressed.where("seq", ">", after).orderBy("seq").limit(PAGE_ROWS);
    const rows: { seq: number; body: string }[] = await page.execute();
    const seqs = rows.flatMap(({ seq, body }) =>
      WITHHELD_REASONS.includes(readBody<{ suppressed: string }>(body)?.suppressed ?? "") ? seq : [],
    );
    const body = sql<string>`'{"isWithheld":true,' || substr(body, 2)`;
    if (seqs.length > 0) await queries.updateTable("notices").set({ body }).where("seq", "in", seqs).execute();
    after = rows.at(-1)?.seq;
  }
}

/**
 * In version 1, ids that differed only in their last character shared a row: a `stem`, and in `endings` a bit for each
 * digit and small letter that completed it. Bit 36 stood for the stem by itself.
 */
async function unpackEventIds(queries: Queries, { keysOnly }: Database): Promise<void> {
  await queries.schema.alterTable("event_ids").renameTo("packed_event_ids").execute();
  await queries.schema
    .createTable("event_ids")
    .addColumn("agent", "text", (column) => column.notNull())
    .addColumn("id", "text", (column) => column.notNull())
    .addColumn("answer", "text")
    .addPrimaryKeyConstraint("event_ids_by_id", ["agent", "id"])
    .modifyEnd(keysOnly)
    .execute();
  await sql`with recursive bits (place) as (select 0 union all select place + 1 from bits where place < 36)
    insert into event_ids (agent, id)
    select agent, stem || substr('0123456789abcdefghijklmnopqrstuvwxyz', place + 1, 1)
    from packed_event_ids cross join bits where (endings >> place) & 1 = 1`.execute(queries);
  await queries.schema.dropTable("packed_event_ids").execute();
}

async function fillAnswers(queries: Queries): Promise<void> {
  const withVerdicts = queries
    .selectFrom("entries")
    .select(["seq", "agent"])
    .where("body", "like", '%"verdict":{%')
    .orderBy("seq")
    .limit(PAGE_ROWS);
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: { seq: number; agent: string }[] = await withVerdicts.where("seq", ">", after).execute();
    for (const { seq, agent } of rows) {
      // A row may take megabytes, so they are read one by one.
      const { body } = await queries
        .selectFrom("entries")
        .select("body")
        .where("seq", "=", seq)
        .executeTakeFirstOrThrow();
      const { run, idStart = "", entries = [] } = readBody<EntriesBody>(body) ?? {};
      for (const [, idEnd, , , judged] of entries) {
        if (idEnd === null || !judged?.verdict) continue;
        const answer = JSON.stringify({ run, step: judged.step, ...judged.verdict });
        const id = toText(idStart + idEnd);
        await sql`update event_ids set answer = ${answer} where agent = ${agent} and id = ${id}`.execute(queries);
      }
    }
    after = rows.at(-1)?.seq;
  }
}

/**
 * `glance` is now `overview`, and the latest verdicts in `notes` have made way for the answers. Only the engine can
 * tell an agent's incidents and its status with them, so each agent is made due at once.
 */
async function rewriteAgents(queries: Queries): Promise<void> {
  for (const { name } of await queries.selectFrom("agents").select("name").execute()) {
    const { body } = await queries
      .selectFrom("agents")
      .select("body")
      .where("name", "=", name)
      .executeTakeFirstOrThrow();
    const record = readBody<{ glance: unknown; notes: object; reading: object }>(body);
    if (!record) continue;
    const notes = { ...record.notes, verdicts: undefined };
    const changed = { glance: undefined, overview: record.glance, reading: { ...record.reading, incidents: [] } };
    const rewritten = JSON.stringify({ ...record, ...changed, notes, dueAt: 0 });
    await queries.updateTable("agents").set({ body: rewritten, due_at: 0 }).where("name", "=", name).execute();
  }
}

/** Stores what holds a delivery back, so that every replica can show it and a person's Retry can end it. */
async function addRetryState(queries: Queries): Promise<void> {
  for (const name of ["attempts_before_retry", "is_sending"]) {
    const table = queries.schema.alterTable("deliveries");
    await table.addColumn(name, "integer", (column) => column.notNull().defaultTo(0)).execute();
  }
  await queries.schema
    .createTable("rests")
    .addColumn("destination", "text", (column) => column.notNull())
    .addColumn("address", "text", (column) => column.notNull())
    .addColumn("ends_at", "double precision", (column) => column.notNull())
    .addPrimaryKeyConstraint("rests_key", ["destination", "address"])
    .execute();
  await queries.schema.createIndex("rests_by_end").on("rests").column("ends_at").execute();
}

async function createReceipts(queries: Queries): Promise<void> {
  await queries.schema
    .createTable("receipts")
    .addColumn("agent", "text", (column) => column.notNull())
    .addColumn("id", "text", (column) => column.notNull())
    .addColumn("kept_until", "double precision", (column) => column.notNull())
    .addColumn("body", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("receipts_key", ["agent", "id"])
    .execute();
  await queries.schema.createIndex("receipts_by_end").on("receipts").column("kept_until").execute();
}

/** A damaged record is left as it is, so that it does not keep the whole store from opening. */
function readBody<Body>(body: string): Body | undefined {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
