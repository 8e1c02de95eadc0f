// A real PgBouncer in transaction mode, in front of a PostgreSQL that the test has started.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { freePort } from "./free-port.js";
import { POSTGRES_PASSWORD, type Postgres, unprivilegedUser } from "./postgres.js";

/** Call it inside a test. Gives the function that turns a direct URL into one through the pooler. */
export async function startPgBouncer(postgres: Postgres, connections: number): Promise<(url: string) => string> {
  const folder = mkdtempSync(join(tmpdir(), "telltale-pgbouncer-"));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const settings = [
    "[databases]",
    `* = host=127.0.0.1 port=${postgres.port}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users.txt",
    "pool_mode = transaction",
    `default_pool_size = ${connections}`,
    // Otherwise a client would mostly get the connection that it had last.
    "server_round_robin = 1",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), settings.join("\n"));
  writeFileSync(join(folder, "users.txt"), `"telltale" "${POSTGRES_PASSWORD}"\n`);
  const child = spawn("pgbouncer", ["pgbouncer.ini"], { ...unprivilegedUser(), cwd: folder, stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true });
  });
  const through = (url: string): string => url.replace(`:${postgres.port}/`, `:${port}/`);
  await vi.waitFor(() => postgres.query(through(postgres.newStoreUrl()).split("?")[0], "select 1"), 45_000);
  return through;
}
