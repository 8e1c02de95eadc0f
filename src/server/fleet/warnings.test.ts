import { expect, test, vi } from "vitest";
import { fleetWith } from "../../../test/fleet.js";

test("a missing price is logged once an hour for each agent and model", async () => {
  const { fleet, send, clock } = await fleetWith({ budget: { maxCostPerRun: 1 } });
  const warn = vi.spyOn(fleet.log, "warn");
  let runs = 0;
  const respond = (agent: string, model: string) =>
    send(agent, [{ type: "model_response", run: `r${++runs}`, model, inputTokens: 10 }]);
  for (const agent of ["orders", "orders", "refunds"]) await respond(agent, "ours");
  await respond("orders", "theirs");
  clock.now += 3_600_000;
  await respond("orders", "ours");
  const warned = warn.mock.calls.map(([{ agent }, message]) => `${agent} ${/"(\w+)", whose price/.exec(message)?.[1]}`);
  expect(warned).toEqual(["orders ours", "refunds ours", "orders theirs", "orders ours"]);
});
