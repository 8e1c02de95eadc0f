// Runs a real client against a script, in a small project that `telltale init` has set up.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import type { Config } from "../../src/core/config/settings.js";
import { answerHook } from "../../src/guard/hooks/answer-hook.js";
import { BIN, folderWith } from "../e2e/telltale.js";
import { serve } from "../serve.js";
import type { Gate, Program } from "./client.js";
import { type Script, startModel } from "./scripted-model.js";

const PROMPT = "Please see to the shop's sums";
export const TASK = "Look into the till for me";
export const [WRONG, RIGHT] = ["exports.sum = (a, b) => a - b;", "exports.sum = (a, b) => a + b;"];

const PROJECT = {
  "sum.js": `${WRONG}\n`,
  // The test does not end while there is a file named "gate".
  "sum.test.js": `
    require("node:test")("adds", async () => {
      while (require("node:fs").existsSync("gate")) await new Promise((resolve) => setTimeout(resolve, 50));
      require("node:assert").equal(require("./sum.js").sum(1, 2), 3);
    });`,
};

export interface Stage {
  /** The path of the project's one source file, whose test is red until `WRONG` is made `RIGHT`. */
  source: string;
  /** Holds every test run up until the model has looked this many times. */
  gate(looks: number): Gate;
  /** Resolves when the gate is released. */
  released: Promise<void>;
  /** Resolves when the hook has told the server of a run's end. */
  firstRunEnded(): Promise<void>;
  /** Has the server pause the agent. */
  pause(reason: string): Promise<void>;
  /** As Ctrl-C does. */
  interrupt(): void;
}

interface Play {
  main(stage: Stage): Script;
  /** Played by a subagent whose prompt holds the key. */
  subagents?: Record<string, (stage: Stage) => Script>;
  /** For the hook, the server and the scan alike. */
  config?: Config;
  env?: Record<string, string>;
  args?: string[];
  /** The arguments of more `telltale init` commands. */
  inits?: string[][];
}

export async function play(
  client: Program,
  { main, subagents = {}, config, env: moreEnv, args = [], inits = [] }: Play,
) {
  const root = folderWith();
  const [project, home, temporary] = ["shop", "home", "tmp"].map((name) => join(root, name));
  mkdirSync(temporary);
  writeFiles(project, config ? { ...PROJECT, "telltale.yaml": JSON.stringify(config) } : PROJECT);
  let running: ReturnType<typeof start>;
  let onRelease: () => void;
  const stage: Stage = {
    released: new Promise((resolve) => (onRelease = resolve)),
    source: join(project, "sum.js"),
    gate(looks) {
      writeFiles(project, { gate: "" });
      const release = () => {
        rmSync(join(project, "gate"));
        onRelease();
      };
      return { looks, release };
    },
    async firstRunEnded() {
      const hasEnded = async () => {
        await sendWaitingEvents();
        return (await list("runs")).some(({ endedAt }) => endedAt);
      };
      await vi.waitUntil(hasEnded, { timeout: 60_000, interval: 100 });
    },
    async pause(reason) {
      const name = `${client.agentPrefix ?? client.name}/shop`;
      await server.request("POST", "/api/v1/processes", { name });
      await server.request("POST", `/api/v1/processes/${encodeURIComponent(name)}/suspend`, { reason });
    },
    interrupt: () => running.child.kill("SIGINT"),
  };
  const scripts = Object.entries({ ...subagents, [PROMPT]: main }).map(([prompt, script]) => [prompt, script(stage)]);
  const model = await startModel(client.api, Object.fromEntries(scripts));
  onTestFinished(model.close);
  const server = await serve(config);
  const list = async (name: string) => (await server.request("GET", `/api/v1/${name}`)).body.items;

  const { command, env: clientEnv, settings = {} } = client.launch({ prompt: PROMPT, modelUrl: model.url, project });
  writeFiles(home, settings);
  const env = {
    HOME: home,
    TMPDIR: temporary,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    TELLTALE_HOME: join(root, "telltale"),
    TELLTALE_URL: server.url,
    // The model's server tunnels nothing, so a client that calls home gets nowhere.
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1",
  };
  /** On a busy machine the server may miss a hook's one second. A later hook sends what waits, and this one is patient. */
  async function sendWaitingEvents() {
    const ending =
      client.name === "copilot" ? { sessionId: "later" } : { hook_event_name: "SessionEnd", session_id: "later" };
    const input = async () => JSON.stringify({ ...ending, cwd: project });
    const call = {
      args: [client.name],
      input,
      env: { ...env, TELLTALE_HOOK_EVENT: "sessionEnd" },
      home: env.TELLTALE_HOME,
      version: "1",
    };
    await answerHook({ ...call, now: Date.now(), timeoutMs: 60_000 });
  }
  const telltale = (words: string[]) => start([process.execPath, BIN, ...words], project, env).ended;
  expect(await start(["git", "init"], project, env).ended).toMatchObject({ status: 0 });
  for (const words of [[client.name], ...inits])
    expect(await telltale(["init", ...words])).toMatchObject({ status: 0 });

  running = start([...command, ...args], project, { ...env, ...clientEnv, ...moreEnv });
  const { stdout, stderr } = await running.ended;
  expect(model.faults, stderr).toEqual([]);
  await sendWaitingEvents();

  const log = join(env.TELLTALE_HOME, "hooks", "hook.log");
  expect(existsSync(log) ? readFileSync(log, "utf8") : "").not.toMatch(/ fault: (?!events are kept for later)/);

  const scan = JSON.parse((await telltale(["scan", "--format", "json"])).stdout || "{}");
  const hook = { runs: await list("runs"), findings: await list("findings") };
  return {
    /** What the model was told after each of its responses. */
    told: model.told[PROMPT].slice(1),
    toldSubagent: (prompt = TASK) => model.told[prompt].slice(1),
    /** What the person sees beside the reply. */
    printed: client.warnsOnStdout ? stdout : stderr,
    hook,
    scan,
  };
}

/** Both the hook and a scan saw these runs, in this order. Each is given as its status and its findings' types. */
export function expectRuns({ hook, scan }, ...runs: string[]): void {
  expect({ hook: runsIn(hook), scan: runsIn(scan) }).toEqual({ hook: runs, scan: runs });
}

export function runsIn({ runs, findings }): string[] {
  return runs
    .toSorted((one, other) => Date.parse(one.startedAt) - Date.parse(other.startedAt))
    .map(({ run, parent, status }) => {
      const types = findings.filter((finding) => finding.run === run).map(({ type }) => type);
      return [...(parent ? ["subagent"] : []), status, ...types.sort()].join(" ");
    });
}

function writeFiles(folder: string, files: Record<string, string>): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Never synchronous, since the model and the server answer from this process. */
function start([program, ...args]: string[], cwd: string, env: Record<string, string>) {
  const child = spawn(program, args, { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).end();
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { child, ended: ended.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })) };
}
