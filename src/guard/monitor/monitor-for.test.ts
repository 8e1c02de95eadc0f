import { afterEach, expect, test, vi } from "vitest";
import { Attachment } from "../frameworks/attachment.js";
import { HealthMonitor } from "./health-monitor.js";
import { monitorFor } from "./monitor-for.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

async function requestOf(options) {
  const fetch = vi.fn(async () => Response.json({ accepted: 1, duplicates: 0, rejected: [], agents: {} }));
  vi.stubGlobal("fetch", fetch);
  vi.stubEnv("TELLTALE_URL", "http://127.0.0.1:7001");
  vi.stubEnv("TELLTALE_TOKEN", "from-the-environment");
  const monitor = monitorFor({ logger: null, ...options });
  monitor.startRun();
  await monitor.close();
  const [url, { headers }] = fetch.mock.calls[0];
  return [new URL(url).port, new Headers(headers).get("authorization")];
}

test("gives back a monitor that it is given", () => {
  const monitor = new HealthMonitor();
  expect(monitorFor({ monitor })).toBe(monitor);
});

test("keeps one monitor for each name, so that a rule can span runs", () => {
  for (let runs = 0; runs < 3; runs++)
    new Attachment({ agent: "mute", logger: null }).start("Hello").end({ reply: "" });
  expect(monitorFor({ agent: "mute" }).latestAnomaly?.type).toBe("empty_response");
  expect(monitorFor({ agent: "other" }).latestAnomaly).toBeNull();
});

test("applies a later config, and refuses a wrong one", () => {
  const monitor = monitorFor({ agent: "tuned" });
  monitorFor({ agent: "tuned", guard: { mode: "observe" } });
  expect(() => monitorFor({ agent: "tuned", gaurd: {} })).toThrow("gaurd");
  expect(monitor.settings.guard.mode).toBe("observe");
});

test("forwards to the environment's server, with its token", async () => {
  expect(await requestOf({ agent: "forwarded" })).toEqual(["7001", "Bearer from-the-environment"]);
});

test("sends the environment's token to no other server", async () => {
  expect(await requestOf({ agent: "elsewhere", url: "http://127.0.0.1:7002" })).toEqual(["7002", null]);
});

test("works where there is no process", () => {
  vi.stubEnv("TELLTALE_URL", "http://127.0.0.1:7001");
  vi.stubGlobal("process", undefined);
  const monitor = monitorFor({ agent: "edge" });
  vi.unstubAllGlobals();
  expect(monitor.forwarding).toBeUndefined();
});

test("logs a fault of an adapter once, and lets the agent go on", () => {
  const logger = { warn: vi.fn(), error: vi.fn() };
  const attachment = new Attachment({ agent: "faulty", logger });
  const translate = () => attachment.safely(() => JSON.parse("{"));
  expect([translate(), translate(), logger.error.mock.calls.length]).toEqual([undefined, undefined, 1]);
});
