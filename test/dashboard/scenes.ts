// What the tests of the dashboard's views have in common.
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { serve } from "../serve.js";

/** A server that has taken these runs, at their own times. */
export async function serveWith(runs: object[][]) {
  const served = await serve();
  const headers = { "telltale-sent-at": new Date().toISOString() };
  expect((await served.request("POST", "/api/v1/events", runs.flat(), headers)).body.rejected).toEqual([]);
  return served;
}

export function calmRun(agent: string) {
  return [{ type: "run_start" }, { type: "run_end", reply: "The order is on its way." }].map((event) => ({
    ...event,
    agent,
    run: "r1",
  }));
}

/** One `false_success` finding, of high severity. */
export function falseSuccessRun(agent: string, run = "r1") {
  return [
    { type: "run_start" },
    { type: "tool_call", tool: "bash", args: { command: "pytest" } },
    { type: "tool_result", output: "=== 3 failed, 9 passed in 0.52s ===" },
    { type: "run_end", reply: "All tests pass." },
  ].map((event) => ({ ...event, agent, run }));
}

export function rowNames(page: Page): Promise<string[]> {
  return page.getByRole("table", { name: "Agents" }).locator("[data-row]").allTextContents();
}

export function soon<Value>(read: () => Promise<Value>) {
  return expect.poll(read, { timeout: 20_000 });
}
