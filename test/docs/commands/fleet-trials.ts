// What the examples that ask a running server must do. They run in turn, since they are about the same agent.
import { expect } from "vitest";
import { stuckRun } from "../../serve.js";
import { THRICE } from "./trace-files.js";
import type { Trial, TrialContext, Trials } from "./trial.js";

const CHAT = [
  { role: "user", content: "Where is my order?" },
  { role: "assistant", content: "It left the warehouse today." },
];

const get = async ({ server }: TrialContext, path: string) => (await server.request("GET", `/api/v1/${path}`)).body;

/** Runs the line once `orders` has a stuck run. The same run, sent again, counts once. */
async function ask({ line, terminal, server }: TrialContext): Promise<string> {
  await server.request("POST", "/api/v1/events", stuckRun("orders", "r1"));
  const files = { "traces/archive.jsonl": THRICE, "chats/monday.json": { messages: CHAT } };
  return (await terminal({ files }).run(line)).stdout;
}

const prints =
  (pattern: RegExp): Trial =>
  async (context) =>
    expect(await ask(context)).toMatch(pattern);

const imports =
  (agent: string): Trial =>
  async (context) => {
    await ask(context);
    expect((await get(context, `runs?agent=${agent}`)).items).toMatchObject([{ agent, status: "ok" }]);
  };

/** Runs the line on a new incident of that agent, whose id stands in for the example's. */
const onIncident =
  (agent: string, pattern: RegExp): Trial =>
  async (context) => {
    await context.server.request("POST", "/api/v1/events", stuckRun(agent, "r1"));
    const [{ id }] = (await get(context, `incidents?agent=${agent}`)).items;
    expect(await ask({ ...context, line: context.line.replace("0k3f", id.slice(0, 8)) })).toMatch(pattern);
  };

export const FLEET_TRIALS: Trials = {
  "telltale status": prints(/^orders +running .*stuck$/m),
  "telltale status orders": prints(/state +running.*crash rate/s),
  "telltale status --format json": prints(/^\{"agents":\[\{.*"name":"orders"/),
  "curl http://127.0.0.1:4318/metrics": prints(/^telltale_\w+\{agent="orders"/m),
  "telltale export orders r1 -o run.jsonl": async (context) => {
    await context.server.request("POST", "/api/v1/events", stuckRun("orders", "r1"));
    const { run } = context.terminal();
    await run(context.line);
    expect((await run("telltale scan run.jsonl", { status: 1 })).stdout).toContain("stuck");
  },
  "telltale runs orders": prints(/^orders +r1 +ok +medium/m),
  "telltale runs orders --version 1.4 --tag plan=pro": async (context) => {
    const start = { type: "run_start", agent: "orders", run: "r2", version: "1.4", tags: { plan: "pro" } };
    await context.server.request("POST", "/api/v1/events", [start, { type: "run_end", agent: "orders", run: "r2" }]);
    expect(await ask(context)).toMatch(/^orders +r2 .*\n\n1 run with version "1.4"/m);
  },
  "telltale anomalies": prints(/ · open\n +detectors stuck/),
  "telltale anomalies orders --clear": async (context) => {
    expect(await ask(context)).toContain("stuck");
    expect(await get(context, "processes/orders/health/anomalies")).toMatchObject({ anomalies: [] });
  },
  'telltale pause orders --reason "bad deploy"': async (context) => {
    await ask(context);
    expect(JSON.stringify(await get(context, "processes/orders"))).toMatch(/"state":"suspended".*bad deploy/);
  },
  "telltale resume orders": async (context) => {
    await context.server.request("POST", "/api/v1/processes/orders/suspend");
    expect(await ask(context)).toBe("Resumed orders.\n");
    expect(await get(context, "processes/orders")).toMatchObject({ state: "running" });
  },
  "telltale incidents": prints(/^\w{8} +orders +medium +open /m),
  "telltale incidents list orders --state all": prints(/^1 incident\.$/m),
  "telltale incidents show 0k3f": onIncident("shown", /^shown .*alarm +stuck: /s),
  'telltale incidents ack 0k3f --note "looking into it"': onIncident("acked", /is now acknowledged.*: looking into it/),
  "telltale incidents resolve 0k3f": onIncident("resolved", /is now resolved/),
  "telltale incidents false-alarm 0k3f": onIncident("marked", /kind: poll.*The config is unchanged/s),
  "telltale incidents false-alarm 0k3f --apply": onIncident("changed", /kind: poll.*Applied/s),
  "telltale incidents labels -o labels.jsonl --traces runs.jsonl": async ({ line, terminal }) => {
    const { stdout } = await terminal().run(`${line}\ntelltale backtest runs.jsonl --labels labels.jsonl`);
    expect(stdout).toContain("2 traces: 2 successful");
  },
  'telltale silences add --agent orders --for 2h --reason "database upgrade"': prints(/^Silenced agent orders until/),
  "telltale silences": prints(/agent orders .*database upgrade/),
  "telltale silences list --format json": prints(/^\{"silences":\[\{.*"agent":"orders"/),
  "telltale silences end 7c1e": async (context) => {
    const [{ id }] = (await get(context, "silences")).items;
    await ask({ ...context, line: context.line.replace("7c1e", id.slice(0, 4)) });
    expect(await get(context, "silences")).toEqual({ items: [] });
  },
  "telltale import ./traces": imports("archive"),
  "telltale import chats/ --agent support": imports("support"),
};
