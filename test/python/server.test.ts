import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../serve.js";
import { describeWithPython, startPython } from "./environment.js";

/** It never flushes, so all that the server learns comes from the background. */
const AGENT = `
import time
from agent_telltale import HealthMonitor

monitor = HealthMonitor(agent="orders", forwarding={"poll_interval_ms": 50})
with monitor.start_run() as run:
    for _ in range(3):
        run.tool_call("search", {"q": "mug"}).result([])
while monitor.start_run(run=str(time.time())).verdict.action != "stop":
    time.sleep(0.1)
print("paused", flush=True)
while monitor.state != "running":
    time.sleep(0.05)
print(monitor.start_run().verdict.action)
`;

describeWithPython("a Python agent with a server", () => {
  test("forwards in the background, and obeys a pause and a resume", async () => {
    const { url, request } = await serve();
    const agent = startPython(["-c", AGENT], { env: { TELLTALE_URL: url } });
    onTestFinished(() => void agent.kill());
    const lines = createInterface(agent.stdout)[Symbol.asyncIterator]();
    const findings = async () => (await request("GET", "/api/v1/findings")).body.items;
    await expect.poll(findings, { timeout: 50_000 }).toMatchObject([{ agent: "orders", type: "stuck" }]);
    await request("POST", "/api/v1/processes/orders/suspend", {});
    expect((await lines.next()).value).toBe("paused");
    await request("POST", "/api/v1/processes/orders/resume", {});
    expect((await lines.next()).value).toBe("allow");
  });
});
