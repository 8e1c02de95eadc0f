import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { deadUrl, startRelay } from "../relay.js";
import { serve } from "../serve.js";
import { runNode } from "./running-node.js";
import { ROOT } from "./telltale.js";

/** A script that records and simply ends. Its timers would never be over in time, if they kept it alive. */
function script(url: string, more = "", timeoutMs = 20_000) {
  const code = `
    import { HealthMonitor } from "${pathToFileURL(join(ROOT, "dist", "index.js"))}";
    const forwarding = { batchDelayMs: 3_600_000, pollIntervalMs: 3_600_000, timeoutMs: ${timeoutMs} };
    const monitor = new HealthMonitor({ agent: "nightly", url: "${url}", forwarding });
    monitor.startRun().end({ reply: "The report is written." });
    ${more}`;
  return runNode(["--input-type=module", "-e", code]);
}

test("a script that simply ends gets all of its events out", async () => {
  const { url, request } = await serve();
  const more = "for (let run = 0; run < 600; run++) monitor.startRun().end();";
  expect(await script(url, more)).toEqual({ status: 0, stdout: "", stderr: "" });
  expect((await request("GET", "/api/v1/processes/nightly")).body.invocation_count).toBe(601);
});

test("polling for a resume keeps no script alive", async () => {
  const { url, request } = await serve();
  await request("POST", "/api/v1/processes", { name: "nightly" });
  await request("POST", "/api/v1/processes/nightly/suspend");
  const result = await script(url, "await monitor.flush(); console.log(monitor.state);");
  expect(result).toMatchObject({ status: 0, stdout: "suspended\n" });
});

test("a script ends, and says what was lost, if the server is down or hangs", async () => {
  const hanging = await startRelay(undefined, () => undefined);
  const recordsFaults = 'monitor.on("fault", ({ message }) => monitor.record({ type: "error", message }));';
  for (const url of [await deadUrl(), hanging.url]) {
    const { status, stderr } = await script(url, recordsFaults, 500);
    expect(status).toBe(0);
    expect(stderr).toMatch(/the process is ending, and \d events did not reach the server/);
  }
});
