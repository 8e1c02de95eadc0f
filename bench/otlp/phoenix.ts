import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../test/free-port.js";
import { ask } from "../ingest/sending.js";

/** The version that requirements.txt pins. */
export const PHOENIX_VERSION = "20.26.1";

const START_LIMIT_MS = 600_000;
/** Everything by which this version of Phoenix reaches, or is reached from, another machine. Check them on an upgrade. */
const LOOPBACK_ONLY = {
  PHOENIX_HOST: "127.0.0.1",
  PHOENIX_TELEMETRY_ENABLED: "false",
  PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
  PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
  PHOENIX_ENABLE_MCP_SERVER: "false",
  PHOENIX_ENABLE_PROMETHEUS: "false",
};

/** Installs Phoenix into a virtual environment of its own, unless it is there. Gives that environment's Python. */
export function installPhoenix(root: string): string {
  const folder = join(root, "node_modules", ".cache", "telltale-bench", `phoenix-${PHOENIX_VERSION}`);
  const python = join(folder, "bin", "python");
  const install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
  console.error(`Making sure that Phoenix ${PHOENIX_VERSION} is installed. It needs Python 3.11 to 3.14.`);
  execFileSync("python3", ["-m", "venv", folder], { stdio: "inherit" });
  execFileSync(python, [...install, "--requirement", join(root, "bench", "otlp", "requirements.txt")], {
    stdio: "inherit",
  });
  return python;
}

/** Does the work with a Phoenix server on a fresh SQLite store, whose queue has room for all the spans. */
export async function withPhoenix<Result>(
  { root, python, spans }: { root: string; python: string; spans: number },
  work: (url: string) => Promise<Result>,
): Promise<Result> {
  const home = mkdtempSync(join(tmpdir(), "telltale-bench-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...LOOPBACK_ONLY,
    HOME: home,
    PHOENIX_WORKING_DIR: home,
    PHOENIX_PORT: String(port),
    PHOENIX_MAX_SPANS_QUEUE_SIZE: String(spans),
  };
  const args = [join(root, "bench", "otlp", "serve-phoenix.py"), "serve"];
  const child = spawn(python, args, { cwd: home, env, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => (log = `${log}${chunk}`.slice(-2000)));
  try {
    const deadline = Date.now() + START_LIMIT_MS;
    while ((await ask(`${url}/healthz`).catch(() => undefined)) === undefined) {
      if (child.exitCode !== null || Date.now() > deadline) throw new Error(`Phoenix did not start: ${log}`);
      await sleep(250);
    }
    return await work(url);
  } finally {
    if (child.kill()) await once(child, "exit");
    rmSync(home, { recursive: true, force: true });
  }
}

/** The spans that Phoenix's own API counts. */
export async function phoenixSpanCount(url: string): Promise<number> {
  const query = "{ projects { edges { node { recordCount } } } }";
  const answer = JSON.parse(await ask(`${url}/graphql`, Buffer.from(JSON.stringify({ query }))));
  const projects: { node: { recordCount: number } }[] = answer.data.projects.edges;
  return projects.reduce((count, { node }) => count + node.recordCount, 0);
}
