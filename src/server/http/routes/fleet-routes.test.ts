import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { serve, stuckRun } from "../../../../test/serve.js";

const NOW = Date.parse("2026-03-02T12:00:00Z");
const EVENTS = "/api/v1/events";

/** Agent `a` was stuck two hours ago and now. Agent `b` has one failed run, the child of another. */
async function fleet() {
  const { request } = await serve({}, { now: () => NOW });
  const events = [
    ...stuckRun("a", "old", { time: NOW - 7_200_000 }),
    ...stuckRun("a", "new", { session: "s1" }),
    { type: "run_start", agent: "b", run: "child", parent: "root", time: NOW - 1000 },
    { type: "run_end", agent: "b", run: "child", status: "error", time: NOW - 1000 },
  ];
  await request("POST", EVENTS, events, { "telltale-sent-at": new Date(NOW).toISOString() });
  const get = async (path: string) => (await request("GET", path)).body;
  const runsAt = async (path: string) => (await get(path)).items.map(({ run }) => run);
  return { request, get, runsAt };
}

test("findings are filtered", async () => {
  const { runsAt } = await fleet();
  const cases = {
    "": ["new", "old"],
    "agent=&type=": ["new", "old"],
    "agent=b": [],
    "agent=a&run=old": ["old"],
    "type=loop": [],
    "type=loop,stuck": ["new", "old"],
    "severity=high": [],
    "severity=high&severity=medium": ["new", "old"],
    "since=1h": ["new"],
    "until=1h": ["old"],
    "since=2026-03-02T13:00:00+02:00": ["new"],
    [`until=${NOW / 1000}`]: ["old"],
  };
  for (const [query, runs] of Object.entries(cases)) {
    expect(await runsAt(`/api/v1/findings?${query}`), query).toEqual(runs);
  }
});

test("runs are filtered", async () => {
  const { runsAt } = await fleet();
  const cases = {
    "": ["new", "child", "old"],
    "agent=b": ["child"],
    "session=s1": ["new"],
    "parent=root": ["child"],
    "status=error,open": ["child"],
    "severity=medium": ["new", "old"],
    "since=1h&until=2026-03-02T12:00:00Z": ["child"],
  };
  for (const [query, runs] of Object.entries(cases)) expect(await runsAt(`/api/v1/runs?${query}`), query).toEqual(runs);
});

test.each(["findings", "runs", "notifications"])("the pages of %s add up to the whole", async (list) => {
  const { get } = await fleet();
  const first = await get(`/api/v1/${list}?limit=1`);
  const rest = await get(`/api/v1/${list}?cursor=${first.nextCursor}`);
  expect([first.items.length, rest.nextCursor]).toEqual([1, undefined]);
  expect([...first.items, ...rest.items]).toEqual((await get(`/api/v1/${list}`)).items);
});

test("a run has its timeline in pages, and a report", async () => {
  const { get, request } = await fleet();
  const first = await get("/api/v1/runs/a/new?limit=5");
  const rest = await get(`/api/v1/runs/a/new?cursor=${first.nextCursor}`);
  expect([first, rest].map(({ timeline }) => timeline.map(({ step }) => step).join(""))).toEqual(["12345", "678"]);
  expect(first.findings).toMatchObject([{ type: "stuck" }]);
  const markdown = await request("GET", "/api/v1/runs/a/new/report");
  const html = await request("GET", "/api/v1/runs/a/new/report?format=html");
  expect(markdown.headers.get("content-type")).toBe("text/markdown; charset=utf-8");
  expect(html.headers.get("content-type")).toBe("text/html; charset=utf-8");
  expect(html.headers.get("content-security-policy")).toContain("default-src 'none'");
  expect([markdown.text, html.text]).toEqual([expect.stringMatching(/^# .*stuck/s), expect.stringContaining("<html")]);
});

test("stats count findings and runs, also over time", async () => {
  const { get } = await fleet();
  expect(await get("/api/v1/stats")).toMatchObject({ total: 2, runs: { ok: 2, error: 1 } });
  expect((await get("/api/v1/stats?agent=a&since=1h")).runs).toEqual({ ok: 1 });
  expect(await get("/api/v1/stats?type=loop")).toMatchObject({ total: 0, runs: { ok: 2, error: 1 } });
  const { overTime } = await get("/api/v1/stats?bucket=1h");
  expect(overTime.map(({ time }) => time)).toEqual(["2026-03-02T10:00:00.000Z", "2026-03-02T12:00:00.000Z"]);
});

test("scorecards come worst first, each with a history and progress", async () => {
  const { get } = await fleet();
  const all = await get("/agents/health");
  expect(all.map(({ agentId }) => agentId)).toEqual(["b", "a"]);
  expect(await get("/agents/b/health")).toEqual(all[0]);
  expect((await get("/agents/b/health/history?since=1h&limit=5")).points).toMatchObject([all[0].scores]);
  expect((await get("/agents/b/health/history?until=1h")).points).toEqual([]);
  expect(await get("/agents/a/progress")).toMatchObject({ agentId: "a", toolErrorRate: 0, everGreen: false });
});

test("a bad query is refused, and the parameter is named", async () => {
  const { request } = await fleet();
  for (const [path, query] of [
    ["findings", "limit=0"],
    ["findings", "limit=1001"],
    ["findings", "limit=ten"],
    ["findings", "severity=severe"],
    ["findings", "since=soon"],
    ["findings", "sevrity=high"],
    ["findings", "agent=a&agent=b"],
    ["findings", "cursor=x"],
    ["runs", "status=done"],
    ["runs", "cursor=x"],
    ["runs/a/new", "cursor=x"],
    ["runs/a/new/report", "format=pdf"],
    ["stats", "bucket=1ms"],
    ["notifications", "cursor=x"],
    ["processes/a/journal", "level=all"],
  ]) {
    const { status, body } = await request("GET", `/api/v1/${path}?${query}`);
    const message = expect.stringContaining(`The parameter "${query.split("=")[0]}"`);
    expect([status, body], query).toEqual([400, { error: { code: "bad_request", message } }]);
  }
});

test("a dead delivery is listed, and can be tried again", async () => {
  let status = 400;
  const receiver = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  onTestFinished(() => void receiver.close());
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  const { request } = await serve({ notifications: [{ type: "slack", url, events: ["health.anomaly"] }] });
  const listed = async (wanted: string) =>
    (await request("GET", `/api/v1/notifications?agent=a&type=health.anomaly&status=${wanted}`)).body.items;
  await request("POST", EVENTS, stuckRun("a", "r1"));
  await expect.poll(() => listed("dead"), { timeout: 20_000 }).toHaveLength(1);
  const { id } = (await listed("dead"))[0].deliveries[0];
  status = 200;
  const retry = `/api/v1/notifications/deliveries/${id}/retry`;
  expect((await request("POST", retry)).body).toMatchObject({ id, status: "sent", attempts: 2 });
  expect(await listed("sent")).toHaveLength(1);
  const again = await request("POST", retry);
  expect([again.status, again.body.error.message]).toEqual([409, expect.stringContaining("was sent")]);
  expect((await request("POST", retry.replace(id, "none"))).status).toBe(404);
});
