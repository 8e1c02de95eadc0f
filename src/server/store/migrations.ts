import { type ColumnDataType, type CreateTableBuilder, type SqlBool, sql } from "kysely";
import type { Database } from "./database.js";
import { toVersion2 } from "./migration-2.js";
import type { Queries } from "./tables.js";

export type Migration = (queries: Queries, database: Database) => Promise<void>;

/** A store's version is the number of these that it has been through. Append only: never change a released one. */
export const MIGRATIONS: readonly Migration[] = [createTables, toVersion2];

/** Times may have fractions of a millisecond, and every driver gives this type back as a number. */
const TIME = "double precision";

type Columns = Record<string, ColumnDataType>;

async function createTables(queries: Queries, { sequence, keysOnly }: Database): Promise<void> {
  const table = async (name: string, key: string, required: Columns, nullable: Columns = {}): Promise<void> => {
    let builder: CreateTableBuilder<string, string> = queries.schema.createTable(name);
    builder =
      key === "seq"
        ? builder.addColumn(key, sequence.type, sequence.define)
        : builder.addColumn(key, "text", (column) => column.primaryKey().notNull());
    for (const [column, type] of Object.entries(nullable)) builder = builder.addColumn(column, type);
    for (const [column, type] of Object.entries(required)) {
      builder = builder.addColumn(column, type, (definition) => definition.notNull());
    }
    await builder.execute();
  };
  const index = async (on: string, name: string, columns: string, where?: string): Promise<void> => {
    let builder = queries.schema.createIndex(`${on}_${name}`).on(on).columns(columns.split(" "));
    if (name === "key") builder = builder.unique();
    if (where) builder = builder.where(sql.raw<SqlBool>(where));
    await builder.execute();
  };

  await table("agents", "name", { revision: "text", due_at: TIME, body: "text" }, { tail_since: TIME });
  await index("agents", "by_due", "due_at name");
  await table("snapshots", "agent", { body: "text" });

  await table("entries", "seq", { agent: "text", received_at: TIME, body: "text" }, { run: "text", milestone: "text" });
  await index("entries", "by_agent", "agent seq");
  await index("entries", "by_run", "agent run seq");
  await index("entries", "by_milestone", "agent milestone seq", "milestone is not null");
  await index("entries", "by_age", "received_at seq");
  await queries.schema
    .createTable("event_ids")
    .addColumn("agent", "text", (column) => column.notNull())
    .addColumn("stem", "text", (column) => column.notNull())
    .addColumn("endings", "integer", (column) => column.notNull())
    .addPrimaryKeyConstraint("event_ids_key", ["agent", "stem"])
    .modifyEnd(keysOnly)
    .execute();

  await table(
    "runs",
    "seq",
    { agent: "text", run: "text", status: "text", started_at: TIME, received_at: TIME, body: "text" },
    { session: "text", parent: "text", worst: "text" },
  );
  await index("runs", "key", "agent run");
  await index("runs", "by_start", "started_at seq");
  await index("runs", "by_agent", "agent started_at seq");
  await index("runs", "by_status", "status started_at seq");
  await index("runs", "by_agent_status", "agent status started_at seq");
  await index("runs", "by_agent_worst", "agent worst started_at seq", "worst is not null");
  await index("runs", "by_status_worst", "status worst started_at seq", "worst is not null");
  for (const column of ["worst", "session", "parent"]) {
    await index("runs", `by_${column}`, `${column} started_at seq`, `${column} is not null`);
  }
  await index("runs", "by_age", "received_at");

  await table(
    "findings",
    "seq",
    { agent: "text", id: "text", type: "text", severity: "text", found_at: TIME, received_at: TIME, body: "text" },
    { run: "text" },
  );
  await index("findings", "key", "agent id");
  await index("findings", "by_time", "found_at seq type severity");
  await index("findings", "by_agent", "agent found_at seq type severity");
  await index("findings", "by_run", "run agent found_at seq");
  for (const column of ["type", "severity"]) {
    await index("findings", `by_${column}`, `${column} found_at seq`);
    await index("findings", `by_agent_${column}`, `agent ${column} found_at seq`);
  }
  await index("findings", "by_type_severity", "type severity found_at seq");
  await index("findings", "by_age", "received_at seq");

  await table("scores", "seq", { agent: "text", scored_at: TIME, body: "text" });
  await index("scores", "key", "agent scored_at");
  await index("scores", "by_age", "scored_at");

  await table("triggers", "seq", { agent: "text", id: "text", body: "text" });
  await index("triggers", "key", "agent id");
  await index("triggers", "by_agent", "agent seq");

  const flags = ["has_pending", "has_sent", "has_suppressed", "has_dead"];
  await table(
    "notices",
    "seq",
    { id: "text", agent: "text", type: "text", created_at: TIME, withheld: "integer", body: "text" },
    Object.fromEntries(flags.map((flag) => [flag, "integer"])),
  );
  await index("notices", "key", "id");
  await index("notices", "by_time", "created_at seq");
  await index("notices", "by_agent", "agent created_at seq");
  await index("notices", "by_type", "type created_at seq");
  await index("notices", "by_agent_type", "agent type created_at seq");
  for (const flag of flags) {
    await index("notices", flag, `${flag} created_at seq`, `${flag} = 1`);
    await index("notices", `by_agent_${flag}`, `agent ${flag} created_at seq`, `${flag} = 1`);
  }

  await table(
    "deliveries",
    "seq",
    {
      id: "text",
      notice_id: "text",
      destination: "text",
      status: "text",
      attempts: "integer",
      due_at: TIME,
      updated_at: TIME,
    },
    { reason: "text" },
  );
  await index("deliveries", "key", "id");
  await index("deliveries", "by_notice", "notice_id status");
  await index("deliveries", "by_status", "status destination seq due_at");

  await table("marks", "name", { body: "text" });
  await table("leases", "name", { holder: "text", ends_at: TIME });

  await table("traces", "trace_id", { updated_at: TIME }, { due_at: TIME, body: "text" });
  await index("traces", "by_due", "due_at updated_at trace_id");
  await table("spans", "seq", { trace_id: "text", span_id: "text", received_at: TIME, body: "text" });
  await index("spans", "key", "trace_id span_id");
}
