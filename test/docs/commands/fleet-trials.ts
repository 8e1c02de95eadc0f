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

export const FLEET_TRIALS: Trials = {
  "telltale status": prints(/^orders +running .*stuck$/m),
  "telltale status orders": prints(/state +running.*crash rate/s),
  "telltale status --format json": prints(/^\{"agents":\[\{.*"name":"orders"/),
  "curl http://127.0.0.1:4318/metrics": prints(/^telltale_\w+\{agent="orders"/m),
  "telltale anomalies": prints(/stuck +open/),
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
  "telltale import ./traces": imports("archive"),
  "telltale import chats/ --agent support": imports("support"),
};
