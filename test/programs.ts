// Outside programs that tests run against, such as Prometheus and Alertmanager.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, onTestFinished, test } from "vitest";

/** Programs that come in a Debian package of another name. */
const PACKAGE_OF: Record<string, string> = { promtool: "prometheus", amtool: "prometheus-alertmanager" };
const START_LIMIT_MS = 45_000;

/** A suite that needs programs on the PATH. Where one is missing it skips and says so; with CI=true it fails. */
export function describeWithPrograms(programs: string[], title: string, body: () => void): void {
  const missing = programs.filter((program) => spawnSync(program, ["--version"]).error);
  if (missing.length === 0) {
    describe(title, body);
    return;
  }
  const packages = new Set(missing.map((program) => PACKAGE_OF[program] ?? program));
  const command = `sudo apt-get install --no-install-recommends ${[...packages].join(" ")}`;
  const reason = `"${title}" needs ${missing.join(" and ")}. To install: ${command}`;
  if (process.env.CI === "true") {
    test(title, () => {
      throw new Error(reason);
    });
    return;
  }
  // Not console.warn: Vitest may hide the console of a file in which nothing ran.
  process.stderr.write(`SKIPPED: ${reason}\n`);
  describe.skip(title, body);
}

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export interface StartedProgram {
  /** All that it has printed so far. */
  output(): string;
  /** Ends it before the test does. */
  stop(): Promise<void>;
}

/** Call it inside a test. Resolves once `readyUrl` answers 2xx; the program is ended when the test finishes. */
export async function startProgram(program: string, args: string[], readyUrl: string): Promise<StartedProgram> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let running = true;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  child.on("error", (error) => (output += error.message));
  const closed = new Promise((resolve) => child.on("close", resolve)).then(() => (running = false));
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await closed;
  };
  onTestFinished(stop);

  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await answers(readyUrl))) {
    if (!running) throw new Error(`${program} ended before it was ready:\n${output}`);
    if (Date.now() > deadline) throw new Error(`${program} did not answer at ${readyUrl}:\n${output}`);
    await sleep(50);
  }
  return { output: () => output, stop };
}

async function answers(url: string): Promise<boolean> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(2000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
