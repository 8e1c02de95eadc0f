import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { BIN } from "../e2e/telltale.js";
import { PATIENCE } from "./form.js";

const TOOK_OVER = "this replica now runs a process";
const STEPPED_DOWN = "this replica no longer runs a process";

/** The built `telltale serve`, in a folder that has its `telltale.yaml` and `jobs.agent`. Its programs see `$REPLICA`. */
export async function startServerProcess(cwd: string, database: string, name: string, nodeFlags: string[] = []) {
  const env = { HOME: cwd, PATH: process.env.PATH, TELLTALE_DATABASE_URL: database, REPLICA: name };
  const child = spawn(process.execPath, [...nodeFlags, BIN, "serve", "jobs.agent", "--port", "0"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const closed = once(child, "close");
  const log = [];
  let complaints = "";
  createInterface(child.stdout).on("line", (line) => line.endsWith("}") && log.push(JSON.parse(line)));
  child.stderr.on("data", (chunk) => (complaints += chunk));
  const server = {
    name,
    log,
    pid: child.pid,
    url: "",
    client: undefined as unknown as OrchestrationClient,
    /** As a load balancer would have it. Once a server has gone, its port may be anyone's. */
    isInService: false,
    /** The signal is sent before this returns. Gives the exit code. */
    async end(signal: NodeJS.Signals = "SIGKILL") {
      server.isInService = false;
      child.kill(signal);
      return (await closed)[0];
    },
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    /** It needs test/overload/memory-probe.mjs among the `nodeFlags`. */
    async memory() {
      child.send("memory", () => {});
      return (await Promise.race([once(child, "message"), crashed]))[0];
    },
    timesSteppedDown: () => log.filter(({ msg }) => msg === STEPPED_DOWN).length,
    /** It has become the process's owner since its start, and still is. */
    hasTakenOver: () => log.findLast(({ msg }) => msg === TOOK_OVER || msg === STEPPED_DOWN)?.msg === TOOK_OVER,
  };
  onTestFinished(async () => void (await server.end()));
  const crashed = closed.then(() => Promise.reject(new Error(`The server ${name} has ended: ${complaints}`)));
  crashed.catch(() => (server.isInService = false));
  const listening = vi.waitFor(() => log.find(({ msg }) => msg === "listening").url, PATIENCE);
  const url = await Promise.race([listening, crashed]);
  return Object.assign(server, { url, client: new OrchestrationClient({ url }), isInService: true });
}

export type ServerProcess = Awaited<ReturnType<typeof startServerProcess>>;
