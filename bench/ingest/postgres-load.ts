import { readFileSync } from "node:fs";
import pg from "pg";
import { BATCH_SIZE } from "./measure-store.js";
import { inParallel, prepare, sendBatch } from "./sending.js";
import type { Server } from "./server.js";
import type { AgentTraffic } from "./traffic.js";

const WARM_UP_ROUNDS = 2;
const ROUNDS = 8;
const ROUND_MS = 60_000;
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

/** What an event takes of a replica and of PostgreSQL, as the cells under `LOAD_HEADER`. It needs Linux's /proc. */
export async function measureLoad(server: Server, database: string, agents: AgentTraffic[]): Promise<string[]> {
  const client = new pg.Client({ connectionString: database, ssl: false });
  await client.connect();
  try {
    const postmaster = statOf((await client.query("select pg_backend_pid() as pid")).rows[0].pid).parent;
    let time = Date.now() - (WARM_UP_ROUNDS + ROUNDS) * ROUND_MS;
    let sent = 0;
    const totalsAfter = async (rounds: number): Promise<number[]> => {
      for (let round = 0; round < rounds; round++, time += ROUND_MS) {
        const batches = agents.map((agent) => prepare(agent.nextBatch(BATCH_SIZE, time)));
        for (const { body } of batches) sent += body.length;
        await inParallel(batches, (batch) => sendBatch(server.url, batch));
      }
      const { disk, wal } = (await client.query(SIZES)).rows[0];
      return [sent, cpuMicrosOf(server.pid), cpuMicrosOf(postmaster), Number(disk), Number(wal)];
    };
    const before = await totalsAfter(WARM_UP_ROUNDS);
    const after = await totalsAfter(ROUNDS);
    const events = ROUNDS * agents.length * BATCH_SIZE;
    return ["bytes", "µs", "µs", "bytes", "bytes"].map(
      (unit, index) =>
        `${Math.round(((after[index] ?? 0) - (before[index] ?? 0)) / events).toLocaleString("en")} ${unit}`,
    );
  } finally {
    await client.end();
  }
}

/** Of a process and its children, ended or not. */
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
