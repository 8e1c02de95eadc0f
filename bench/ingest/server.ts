import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../test/free-port.js";
import { type Postgres, startPostgres } from "../../test/postgres.js";
import { binOf } from "../speed/processes.js";
import { ask } from "./sending.js";

const START_LIMIT_MS = 30_000;

export interface Server {
  url: string;
  pid: number;
  /** A path or a URL. */
  database: string;
  stop(): Promise<void>;
}

export type StoreName = "SQLite" | "PostgreSQL";

/** Does the work with a server of the build in `root`, on a fresh store that syncs each commit to the disk. */
export async function withServer<Result>(
  root: string,
  store: StoreName,
  work: (server: Server) => Promise<Result>,
  config?: object,
): Promise<Result> {
  const home = mkdtempSync(join(tmpdir(), "telltale-bench-"));
  let postgres: Postgres | undefined;
  let server: Server | undefined;
  try {
    if (config) writeFileSync(join(home, "telltale.json"), JSON.stringify(config));
    if (store === "PostgreSQL") postgres = await startPostgres({ fsync: true });
    const database = (await postgres?.createDatabase()) ?? join(home, "telltale.db");
    server = await startServer(binOf({ root }), home, database);
    return await work(server);
  } finally {
    await server?.stop();
    await postgres?.close();
    rmSync(home, { recursive: true, force: true });
  }
}

/** `telltale serve` with its defaults, as a process of its own. It gets Node's flags, so that it can be profiled. */
async function startServer(bin: string, home: string, database: string): Promise<Server> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = [...process.execArgv, bin, "serve", "--port", String(port), "--log-level", "error"];
  const env = { HOME: home, TELLTALE_DATABASE_URL: database };
  const child = spawn(process.execPath, args, { cwd: home, env, stdio: ["ignore", "ignore", "inherit"] });
  const stop = async (): Promise<void> => {
    if (child.kill()) await once(child, "exit");
  };
  const deadline = Date.now() + START_LIMIT_MS;
  while ((await ask(`${url}/api/v1/health`).catch(() => undefined)) === undefined) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error("the server did not start");
    }
    await sleep(50);
  }
  return { url, pid: child.pid ?? 0, database, stop };
}
