import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith } from "../../../../test/e2e/telltale.js";
import { serve, stuckRun } from "../../../../test/serve.js";
import { BUILT_IN_DETECTORS } from "../../../core/detectors/built-in.js";
import { defineDetector } from "../../../core/detectors/detector.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";
import { DashboardFiles } from "../dashboard-files.js";
import { dashboardRoutes } from "./dashboard-routes.js";
import { ROUTES } from "./routes.js";

const TOKENS = { admin: "admin-0123456789", read: "read-0123456789", ingest: "ingest-0123456789" };

describe("the page", () => {
  test("and the assets that it names need no token, and come with their types, caching and policy", async () => {
    const { request } = await serve({ server: { tokens: TOKENS } });
    const page = await request("GET", "/");
    expect([page.status, page.headers.get("content-type")]).toEqual([200, "text/html; charset=utf-8"]);
    expect(page.headers.get("cache-control")).toBe("no-cache");
    expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; .*trusted/);
    expect(page.headers.get("content-security-policy")).not.toContain("unsafe");
    for (const [extension, type] of Object.entries({ js: "text/javascript", css: "text/css" })) {
      const path = `/${new RegExp(`assets/[\\w-]+\\.${extension}`).exec(page.text)[0]}`;
      const packed = await request("GET", path, undefined, { "accept-encoding": "br, gzip;q=0.8" });
      const plain = await request("GET", path, undefined, { "accept-encoding": "gzip;q=0" });
      expect(Object.fromEntries(packed.headers)).toMatchObject({
        "content-type": `${type}; charset=utf-8`,
        "content-encoding": "gzip",
        "cache-control": expect.stringContaining("immutable"),
        "x-content-type-options": "nosniff",
        vary: "accept-encoding",
      });
      expect(plain.headers.has("content-encoding")).toBe(false);
      expect(packed.text).toBe(plain.text);
    }
    const gone = await request("GET", "/assets/main-OLD.js");
    expect([gone.status, gone.headers.get("cache-control")]).toEqual([404, "no-store"]);
  });

  test("serves nothing from outside its folder", async () => {
    const folder = folderWith({ "built/assets/a.js": "inside", "built/b.js": "outside", "c.js": "outside" });
    const files = new DashboardFiles(join(folder, "built"));
    expect(await (await files.asset("a.js", "", {})).text()).toBe("inside");
    for (const name of ["../b.js", "x/../../../c.js", "..\\b.js", join(folder, "c.js"), "a.js\0.js"]) {
      expect(await files.asset(name, "", {}), name).toBeUndefined();
    }
  });

  test("says how to build it if it is missing", async () => {
    const [page] = dashboardRoutes(new DashboardFiles(folderWith()));
    await expect(page.handle({})).rejects.toMatchObject({
      status: 404,
      message: expect.stringMatching(/npm run build/),
    });
  });
});

test("access tells a token's role, and refuses nobody", async () => {
  const { url } = await serve({ server: { tokens: TOKENS } });
  const accessOf = (token?: string) => new OrchestrationClient({ url, token }).getAccess();
  for (const [role, token] of Object.entries(TOKENS)) expect((await accessOf(token)).role).toBe(role);
  for (const token of [undefined, "wrong"]) {
    expect(await accessOf(token)).toEqual({ needsToken: true, demo: false, version: expect.any(String) });
  }
  const open = new OrchestrationClient({ url: (await serve()).url });
  expect(await open.getAccess()).toMatchObject({ needsToken: false, role: "admin" });
});

describe("the fleet's rows", () => {
  test("come worst first, and lead to the step", async () => {
    const client = new OrchestrationClient({ url: (await serve()).url });
    await client.sendEvents(["calm", "paused"].map((agent) => ({ type: "heartbeat", agent })));
    const { findings } = await client.sendEvents(stuckRun("stuck", "r1"));
    await client.sendEvents([
      { type: "memory", agent: "worst", op: "snapshot", entries: 1, stale: 1 },
      { type: "run_end", agent: "worst", status: "error" },
    ]);
    await client.suspendProcess("paused", "a look");
    const { id, description } = findings[0];
    expect((await client.listAgents()).agents).toMatchObject([
      {
        name: "stuck",
        status: "degraded",
        openAnomalies: 1,
        worstAnomalies: [{ id, description, type: "stuck", run: "r1", step: 7 }],
      },
      { name: "worst", status: "degraded", scores: { reliability: 0.4 }, warnings: [{}, {}], trend: [0.635] },
      { name: "paused", kind: "observed", state: "suspended", reason: "a look" },
      { name: "calm", openAnomalies: 0, worstAnomalies: [], lastSeenAt: expect.any(String) },
    ]);
  });

  test("can be narrowed to names, commas and all", async () => {
    const client = new OrchestrationClient({ url: (await serve()).url });
    await client.sendEvents(["a", "b", "a,b"].map((agent) => ({ type: "heartbeat", agent })));
    const namesFor = async (agent) => (await client.listAgents({ agent })).agents.map(({ name }) => name);
    expect(await namesFor("a,b")).toEqual(["a,b"]);
    expect(await namesFor(["b", "nobody", "a", "b"])).toEqual(["a", "b"]);
    await expect(namesFor(Array.from({ length: 101 }, (_, n) => `a${n}`))).rejects.toThrow(/"agent".*at most 100/);
  });
});

test("the detectors come with options whose bounds are those that a change is held to", async () => {
  const own = defineDetector({
    id: "too_slow",
    severity: "low",
    summary: "Slow",
    advice: "Hurry.",
    reads: ["health.nothing"],
    on: {},
    options: { after: { default: 90, unit: "duration", min: 5, description: "How long." } },
  });
  const client = new OrchestrationClient({ url: (await serve({}, { customDetectors: [own] })).url });
  await client.registerProcess("a");
  const { detectors } = await client.listDetectors();
  expect(detectors).toHaveLength(BUILT_IN_DETECTORS.length + 1);
  expect(detectors.at(-1).options).toEqual([
    { key: "detectors.too_slow.after", kind: "duration", min: 5, default: 90, description: "How long." },
  ]);
  const options = detectors.flatMap((detector) => detector.options);
  const keys = BUILT_IN_DETECTORS.flatMap(({ reads = [] }) => reads);
  expect(options.map(({ key }) => key)).toEqual(expect.arrayContaining(keys));
  const preview = (key: string, value: unknown) =>
    client.previewConfig(
      "a",
      key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value),
    );
  for (const { key, min, max, above, default: usual } of options) {
    if (usual !== undefined) await preview(key, usual);
    for (const wrong of [min - 1, max + 1, above].filter(Number.isFinite)) {
      await expect(preview(key, wrong), key).rejects.toMatchObject({ code: "invalid_config" });
    }
  }
});

test("every route about a deleted agent answers 404", async () => {
  const { request } = await serve();
  await request("POST", "/api/v1/events", stuckRun("a", "a"));
  expect((await request("DELETE", "/api/v1/processes/a")).status).toBe(204);
  const routes = ROUTES.filter(({ path }) => /\{(name|agent|id)\}/.test(path));
  expect(routes.length).toBeGreaterThan(15);
  for (const { id, method, path, body } of routes) {
    expect((await request(method, path.replace(/\{\w+\}/g, "a"), body && {})).status, id).toBe(404);
  }
  for (const list of ["findings", "runs", "notifications"]) {
    expect((await request("GET", `/api/v1/${list}?agent=a`)).body).toEqual({ items: [] });
  }
  expect((await request("GET", "/api/v1/agents?agent=a")).body).toEqual({ agents: [] });
});
