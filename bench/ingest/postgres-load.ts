import { readFileSync } from "node:fs";
import pg from "pg";
import type { Session } from "../sessions.js";
import { timeSending } from "./sending.js";
import type { Server } from "./server.js";
import { sessionBatches } from "./session-batches.js";

const MICROS_A_TICK = 10_000;
const SIZES = "select pg_database_size(current_database()) as disk, pg_current_wal_lsn() - '0/0' as wal";

export const LOAD_HEADER = [
  "Event ids",
  "Sent",
  "The replica's CPU",
  "PostgreSQL's CPU",
  "Stored",
  "Written to the WAL",
];

/** What an event takes of a replica and of PostgreSQL, as a row under `LOAD_HEADER`. It needs Linux's /proc. */
export async function measureLoad(
  server: Server,
  sessions: readonly Session[],
  ids: "In order" | "Random",
): Promise<string[]> {
  const client = new pg.Client({ connectionString: server.database, ssl: false });
  await client.connect();
  try {
    const postmaster = statOf((await client.query("select pg_backend_pid() as pid")).rows[0].pid).parent;
    let sent = 0;
    const totalsAfter = async (round: number): Promise<number[]> => {
      const batches = sessionBatches(sessions, round, ids === "Random");
      for (const { body } of batches.flat()) sent += body.length;
      await timeSending(server.url, batches);
      const { disk, wal } = (await client.query(SIZES)).rows[0];
      return [sent, cpuMicrosOf(server.pid), cpuMicrosOf(postmaster), Number(disk), Number(wal)];
    };
    // The first round only warms the server up.
    const before = await totalsAfter(0);
    const after = await totalsAfter(1);
    const events = sessions.flat().length;
    const cells = ["bytes", "µs", "µs", "bytes", "bytes"].map(
      (unit, index) =>
        `${Math.round(((after[index] ?? 0) - (before[index] ?? 0)) / events).toLocaleString("en")} ${unit}`,
    );
    return [ids, ...cells];
  } finally {
    await client.end();
  }
}

/** The CPU time of a process and its children, ended or not. */
function cpuMicrosOf(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
  return [pid, ...children].reduce((sum, each) => sum + statOf(each).ticks, 0) * MICROS_A_TICK;
}

function statOf(pid: number): { parent: number; ticks: number } {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The name comes before these, and may hold spaces.
  const fields = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
  return { parent: fields[1] ?? 0, ticks: fields.slice(11, 15).reduce((sum, ticks) => sum + ticks, 0) };
}
