// A real PostgreSQL in a temporary folder. It needs no test runner; in Vitest, use `describeWithPostgres` of programs.ts.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { freePort } from "./free-port.js";

export const POSTGRES_PASSWORD = "not-to-be-shown";
const USER = "telltale";
const DEBIAN_FOLDER = "/usr/lib/postgresql";
const START_LIMIT_MS = 45_000;

export interface Postgres {
  port: number;
  /** Its data directory. */
  folder: string;
  /** The URL of a new, empty database. `options` is the end of a CREATE DATABASE statement. */
  createDatabase(options?: string): Promise<string>;
  /** The URL of a new, empty store in a schema of its own, which is quicker to make than a database. */
  newStoreUrl(): string;
  /** Runs SQL on a connection of its own, and gives the rows. */
  query(url: string, text: string, values?: unknown[]): Promise<Record<string, unknown>[]>;
  /** Shuts down in good order. */
  stop(): Promise<void>;
  /** Ends at once and writes nothing more, so the next start recovers from the log. */
  kill(): Promise<void>;
  /** After `stop` or `kill`: the same data on the same port. Resolves once it takes connections. */
  start(): Promise<void>;
  restart(): Promise<void>;
  /** Ends it and deletes its folder. */
  close(): Promise<void>;
}

export interface PostgresOptions {
  /** Sync every commit to the disk, as a benchmark must. Without it, only a crash of the machine loses data. */
  fsync?: boolean;
  /** Any of the server's settings, such as `{ max_connections: 20 }`. */
  settings?: Record<string, string | number>;
}

/** The folder of PostgreSQL's programs: on the PATH, or the newest of Debian's. */
export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions.map((v) => join(DEBIAN_FOLDER, v, "bin"))];
  return folders.find((folder) => ["initdb", "postgres"].every((program) => existsSync(join(folder, program))));
}

export async function startPostgres({ fsync = false, settings = {} }: PostgresOptions = {}): Promise<Postgres> {
  const programs = findPostgres();
  if (!programs) throw new Error("PostgreSQL is not installed. To install: sudo apt-get install postgresql");
  const owner = unprivilegedUser();
  const home = mkdtempSync(join(tmpdir(), "telltale-postgres-"));
  const folder = join(home, "data");
  createCluster(programs, home, owner);
  const port = await freePort();
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", fsync, ...settings };
  const args = ["-D", folder, ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  const urlOf = (database: string): string => `postgres://${USER}:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${database}`;

  let child: ChildProcess | undefined;
  let databases = 0;
  const end = async (signal: NodeJS.Signals): Promise<void> => {
    if (child?.kill(signal)) await once(child, "exit");
  };
  const abandon = (): void => void child?.kill("SIGQUIT");
  process.on("exit", abandon);

  const postgres: Postgres = {
    port,
    folder,
    query,
    async createDatabase(options = ""): Promise<string> {
      const name = `test_${++databases}`;
      await query(urlOf("postgres"), `create database ${name} ${options}`);
      return urlOf(name);
    },
    newStoreUrl: () => `${urlOf("postgres")}?schema=test_${++databases}`,
    stop: () => end("SIGINT"),
    kill: () => end("SIGQUIT"),
    async start(): Promise<void> {
      child = spawn(join(programs, "postgres"), args, { ...owner, cwd: home, stdio: ["ignore", "ignore", "pipe"] });
      await untilReady(child, urlOf("postgres"));
    },
    restart: () => postgres.stop().then(postgres.start),
    async close(): Promise<void> {
      await postgres.kill();
      process.off("exit", abandon);
      rmSync(home, { recursive: true, force: true });
    },
  };
  await postgres.start().catch(async (error) => {
    await postgres.close();
    throw error;
  });
  return postgres;
}

async function query(url: string, text: string, values?: unknown[]): Promise<Record<string, unknown>[]> {
  // By default the path holds the user's name, which is that of the default schema too.
  const schema = new URL(url).searchParams.get("schema");
  const options = schema ? `-c search_path=${schema}` : undefined;
  const client = new pg.Client({ connectionString: url, ssl: false, options }).on("error", () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

async function untilReady(child: ChildProcess, url: string): Promise<void> {
  let output = "";
  child.stderr?.on("data", (chunk) => (output = (output + chunk).slice(-4000)));
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await query(url, "select 1").catch(() => undefined))) {
    if (child.exitCode !== null || Date.now() > deadline) throw new Error(`PostgreSQL did not start:\n${output}`);
    await sleep(25);
  }
}

type Owner = { uid: number; gid: number } | undefined;

/** PostgreSQL refuses to run as root. */
export function unprivilegedUser(): Owner {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** initdb takes seconds, so its result is kept among the installed packages, and copied. */
function createCluster(programs: string, home: string, owner: Owner): void {
  const version = String(execFileSync(join(programs, "postgres"), ["--version"])).replace(/\W+/g, "-");
  const packages = dirname(dirname(createRequire(import.meta.url).resolve("pg/package.json")));
  const kept = join(packages, ".cache", `${version}cluster`);
  const [folder, passwordFile] = [join(home, "data"), join(home, "password")];
  const isKept = existsSync(kept);
  if (isKept) {
    cpSync(kept, folder, { recursive: true });
    // Node 22 does not copy a folder's mode, and PostgreSQL refuses one that others can read.
    chmodSync(folder, 0o700);
  } else {
    writeFileSync(passwordFile, POSTGRES_PASSWORD);
  }
  if (owner) execFileSync("chown", ["-R", `${owner.uid}:${owner.gid}`, home]);
  if (isKept) return;

  const access = [`--username=${USER}`, `--pwfile=${passwordFile}`, "--auth=scram-sha-256"];
  const args = [folder, ...access, "--encoding=UTF8", "--locale=C", "--no-sync"];
  execFileSync(join(programs, "initdb"), args, { ...owner, cwd: home, stdio: "pipe" });
  const draft = `${kept}-${process.pid}`;
  mkdirSync(dirname(kept), { recursive: true });
  cpSync(folder, draft, { recursive: true });
  try {
    renameSync(draft, kept);
  } catch {
    // Another process was quicker.
    rmSync(draft, { recursive: true });
  }
}
