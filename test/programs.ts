// Outside programs that tests run against, such as Prometheus and Alertmanager.
import { spawn, spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, onTestFinished, test } from "vitest";
import { findPostgres, type Postgres, type PostgresOptions, startPostgres } from "./postgres.js";

export { freePort } from "./free-port.js";

/** Programs that come in a Debian package of another name. */
const PACKAGE_OF: Record<string, string> = {
  promtool: "prometheus",
  amtool: "prometheus-alertmanager",
  prlimit: "util-linux",
};
const START_LIMIT_MS = 45_000;

/** A suite that needs programs on the PATH. Where one is missing it skips and says so; with CI=true it fails. */
export function describeWithPrograms(programs: string[], title: string, body: () => void): void {
  const missing = programs.filter((program) => spawnSync(program, ["--version"]).error);
  describeUnlessMissing(missing, aptCommand(missing), title, body);
}

/** A suite with a PostgreSQL of its own. `postgres` can be used once the suite's hooks and tests run. */
export function describeWithPostgres(
  title: string,
  body: (postgres: Postgres) => void,
  options?: PostgresOptions,
): void {
  describeUnlessMissing(findPostgres() ? [] : ["postgresql"], aptCommand(["postgresql"]), title, () => {
    const postgres = {} as Postgres;
    beforeAll(async () => void Object.assign(postgres, await startPostgres(options)), 2 * START_LIMIT_MS);
    afterAll(() => postgres.close?.(), START_LIMIT_MS);
    body(postgres);
  });
}

function aptCommand(programs: string[]): string {
  const packages = new Set(programs.map((program) => PACKAGE_OF[program] ?? program));
  return `sudo apt-get install --no-install-recommends ${[...packages].join(" ")}`;
}

/** `command` installs what is missing. */
export function describeUnlessMissing(missing: string[], command: string, title: string, body: () => void): void {
  if (missing.length === 0) {
    describe(title, body);
    return;
  }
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

interface StartedProgram {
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
