import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { freePort } from "../../../test/programs.js";
import { serve, stuckRun } from "../../../test/serve.js";
import { ConfigError, defineDetector } from "../../index.js";
import { ServerStartError } from "../../server.js";

const EVENTS = "/api/v1/events";

test("listeners hear their events, and one that throws harms nothing", async () => {
  const { server, request } = await serve({ health: { onAnomaly: "escalate", escalation: { eventType: "page.me" } } });
  const heard: string[] = [];
  server.on("health.anomaly", () => Promise.reject(new Error("broken")));
  server.on("health.anomaly", () => heard.push("stopped listening"))();
  server.on("process.suspended", ({ agent }) => heard.push(agent));
  server.on("page.me", ({ type }) => heard.push(type));
  expect((await request("POST", EVENTS, stuckRun("a", "r1"))).status).toBe(200);
  await expect.poll(() => heard.toSorted()).toEqual(["a", "stuck"]);
});

test("custom detectors run, and the clock is the one given", async () => {
  const handedOff = defineDetector({
    id: "handed_off",
    severity: "medium",
    summary: "A handoff.",
    on: { handoff: (_, { report }) => report({ description: "It handed off." }) },
  });
  const { request } = await serve({}, { customDetectors: [handedOff], now: () => 1_800_000_000_000 });
  const { findings } = (await request("POST", EVENTS, { type: "handoff", to: "b" })).body;
  expect(findings).toMatchObject([{ type: "handed_off", time: "2027-01-15T08:00:00.000Z" }]);
});

test("the metrics listener serves metrics alone, under the same tokens", async () => {
  const { server } = await serve({ server: { metricsAddr: "127.0.0.1:0", tokens: { admin: "all" } } });
  const headers = { authorization: "Bearer all" };
  const scrape = await fetch(server.metricsUrl, { headers });
  expect(scrape.headers.get("content-type")).toContain("version=0.0.4");
  expect(await scrape.text()).toContain("telltale_server_store_up 1");
  expect((await fetch(server.metricsUrl)).status).toBe(401);
  expect((await fetch(new URL("/agents/health", server.metricsUrl), { headers })).status).toBe(404);
});

test("the store is TELLTALE_DATABASE_URL, else under TELLTALE_HOME", async () => {
  const folder = folderWith();
  const env = { TELLTALE_HOME: join(folder, "home") };
  await serve({ server: { database: null } }, { env: { ...env, TELLTALE_DATABASE_URL: join(folder, "named.db") } });
  expect([existsSync(join(folder, "named.db")), existsSync(env.TELLTALE_HOME)]).toEqual([true, false]);
  await serve({ server: { database: null } }, { env });
  expect(existsSync(join(env.TELLTALE_HOME, "telltale.db"))).toBe(true);
});

test("a start that fails says why, and leaves no port open", async () => {
  const taken = new URL((await serve()).url);
  const port = await freePort();
  await expect(serve({ server: { port, metricsAddr: taken.host } })).rejects.toThrow(/already in use.*--metrics-addr/);
  await expect(serve({ server: { metricsAddr: "nine" } })).rejects.toThrow("must be host:port");
  await expect(serve({ server: { host: "" } })).rejects.toThrow("is no address");
  await expect(serve({ server: { port: -1 } })).rejects.toThrow(ConfigError);
  const database = join(folderWith({ "notes.txt": "Not a database, but worth keeping." }), "notes.txt");
  await expect(serve({ server: { port, database } })).rejects.toThrow(ServerStartError);
  expect(readFileSync(database, "utf8")).toBe("Not a database, but worth keeping.");
  expect((await serve({ server: { port } })).url).toBe(`http://127.0.0.1:${port}`);
});

test("closing finishes a request in flight, whose events are there after a restart", async () => {
  const { server, url, database } = await serve();
  const idle = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => undefined);
  const sending = httpRequest(url + EVENTS, { method: "POST", headers: { expect: "100-continue" } });
  await once(sending, "continue");
  const closed = Promise.all([server.close(), server.close(), once(idle.resume(), "close")]);
  await expect(fetch(url)).rejects.toThrow();
  const [response] = await once(sending.end(JSON.stringify(stuckRun("a", "r1"))), "response");
  expect(response.resume().statusCode).toBe(200);
  await closed;
  const { request } = await serve({ server: { database } });
  expect((await request("GET", "/api/v1/findings")).body.items).toMatchObject([{ type: "stuck" }]);
});

test("the application's own Request and Response are left alone", async () => {
  const { url } = await serve();
  expect(Object.getPrototypeOf(await fetch(url))).toBe(Response.prototype);
});
