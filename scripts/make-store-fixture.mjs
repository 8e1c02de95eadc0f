// Has the built server write a small store, which every later release must open: see test/fixtures/stores.test.ts.
// Run it once for each release. After that, the release's folder must never change.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { installAndBuild, root, setUpSqlite } from "./set-up.mjs";

const NOW = Date.UTC(2026, 0, 1);
const WAIT_MS = 30_000;

installAndBuild();
await setUpSqlite();
const { default: Sqlite } = await import("better-sqlite3");
const { AgentRuntime } = await import("../dist/runtime.js");
const { startServer } = await import("../dist/server.js");

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const target = join(root, "test", "fixtures", "stores", version);
const scratch = mkdtempSync(join(tmpdir(), "telltale-fixture-"));
const database = join(scratch, "telltale.db");
try {
  await writeStore();
  refuseEmptyTables();
  mkdirSync(target, { recursive: true });
  writeFileSync(join(target, "telltale.db.gz"), gzipSync(readFileSync(database), { level: 9 }));
  const command = [join(root, "dist", "telltale.cjs"), "backup", "-", "--database", database];
  writeFileSync(join(target, "telltale.backup"), execFileSync(process.execPath, command, { stdio: "pipe" }));
  console.log(`Wrote ${target}`);
} finally {
  rmSync(scratch, { recursive: true });
}

async function writeStore() {
  const failingHook = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
  await once(failingHook.unref(), "listening");
  const runtime = new AgentRuntime();
  runtime.addProcess({ name: "digest", handler: async () => "The digest has three stories." });
  const server = await startServer({
    server: { port: 0, database },
    notifications: [
      { name: "team", url: `http://127.0.0.1:${failingHook.address().port}`, events: ["health.anomaly"] },
    ],
    runtime,
    now: () => NOW,
    logger: null,
    env: {},
  });
  try {
    await useServer(server.url);
  } finally {
    await server.close();
  }
}

async function useServer(url) {
  const ask = async (method, path, body) => {
    const headers = { "content-type": "application/json" };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  };
  const send = (agent, run, events) =>
    ask(
      "POST",
      "/api/v1/events",
      events.map((event, index) => ({ ...event, agent, run, id: `${run}-${index}` })),
    );
  const call = [
    { type: "tool_call", tool: "search", args: { q: "blue mug" } },
    { type: "tool_result", output: "3 mugs" },
  ];

  await send("shop", "ended", [
    { type: "run_start" },
    ...call,
    ...call,
    ...call,
    { type: "run_end", reply: "There are three mugs." },
  ]);
  await ask("PATCH", "/api/v1/processes/shop/health", { stuck_threshold: 5 });
  // In two batches, so that the second is not in the agent's snapshot. One more call makes it stuck.
  await send("orders", "open", [{ type: "run_start" }, ...call]);
  await send("orders", "open", [{ type: "run_start" }, ...call, ...call]);
  await ask("POST", "/api/v1/processes/digest/suspend", { reason: "upgrading" });
  await ask("POST", "/api/v1/processes/digest/trigger", { trigger_id: "queued", payload: "Any news?" });
  await ask("POST", "/api/v1/silences", { agent: "drill", for: "1d", reason: "a drill" });
  const { findings } = await send("drill", "false", [{ type: "run_start" }, ...call, ...call, ...call]);
  await ask("POST", `/api/v1/incidents/${findings[0].incident}/false-alarm`, { by: "ada" });
  await ask("POST", "/v1/traces", heldTrace());

  const deadline = Date.now() + WAIT_MS;
  while (!(await ask("GET", "/api/v1/notifications?status=pending")).items[0]?.deliveries[0].reason) {
    if (Date.now() > deadline) throw new Error("The notification was not tried.");
    await sleep(50);
  }
}

/** The clock stands still, so its hold never ends. */
function heldTrace() {
  const attributes = (pairs) => Object.entries(pairs).map(([key, stringValue]) => ({ key, value: { stringValue } }));
  const span = {
    traceId: "1".repeat(32),
    spanId: "2".repeat(16),
    name: "invoke_agent greenhouse",
    startTimeUnixNano: `${NOW - 1000}000000`,
    endTimeUnixNano: `${NOW}000000`,
    attributes: attributes({ "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "greenhouse" }),
  };
  return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
}

function refuseEmptyTables() {
  const store = new Sqlite(database);
  const tables = store.prepare("select name from sqlite_schema where type = 'table'").pluck().all();
  const empty = tables.filter((table) => store.prepare(`select 1 from "${table}"`).get() === undefined);
  store.close();
  if (empty.length > 0)
    throw new Error(`Nothing was written to ${empty.join(", ")}. Have this script fill every table.`);
}
