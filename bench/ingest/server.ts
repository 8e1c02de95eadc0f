import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../test/free-port.js";
import { ask } from "./sending.js";

const START_LIMIT_MS = 30_000;

export interface Server {
  url: string;
  pid: number;
  stop(): Promise<void>;
}

/** `telltale serve` with its defaults, as a process of its own. It gets Node's flags, so that it can be profiled. */
export async function startServer(bin: string, home: string, database: string): Promise<Server> {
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
  return { url, pid: child.pid ?? 0, stop };
}
