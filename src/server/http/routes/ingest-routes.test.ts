import { deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { serve, stuckRun } from "../../../../test/serve.js";

const EVENTS = "/api/v1/events";
const one = '{"type":"heartbeat","agent":"zoë"}';
const deep = `{"type":"tool_call","tool":"a","args":${"[".repeat(300)}${"]".repeat(300)}}`;
const FORM = { "content-type": "application/x-www-form-urlencoded" };

describe("a body of events", () => {
  test.each<[string, string | Uint8Array, number, Record<string, string>?]>([
    ["one event", one, 1],
    ["one event over several lines", JSON.stringify(JSON.parse(one), null, 2), 1],
    ["an array", `[${one},${one}]`, 2],
    ["lines, with blank ones and CRLF", `${one}\r\n\r\n${one}\r\n`, 2],
    ["lines that curl -d has joined", one + one + one, 3],
    ["events as jq prints them", `${JSON.stringify(JSON.parse(one), null, 2)}\n`.repeat(2), 2],
    ["a byte order mark", `\ufeff${one}`, 1],
    ["UTF-16, as PowerShell writes it", Buffer.from(`\ufeff${one}`, "utf16le"), 1],
    ["gzip", gzipSync(one), 1, { "content-encoding": "gzip" }],
    ["gzip that is not announced", gzipSync(one), 1],
    ["deflate", deflateSync(one), 1, { "content-encoding": "deflate" }],
  ])("may be %s", async (_, body, accepted, headers) => {
    const { request } = await serve();
    const answer = await request("POST", EVENTS, body, { ...FORM, ...headers });
    expect(answer.status).toBe(200);
    expect(answer.body).toMatchObject({ accepted, rejected: [], agents: { zoë: { state: "running" } } });
  });

  test.each([
    ["a broken line", `${one}\n{"type":\n${one}`, /not valid JSON/],
    ["an event without a type", `[${one},{},${one}]`, /needs a "type"/],
    ["a line that is nested too deep", `${one}\n${deep}\n${one}`, /limits.maxDepth/],
    ["an item that is nested too deep", `[${one} , ${deep},{"type":"error","message":"a \\"],{"}]`, /limits.maxDepth/],
  ])("loses only %s", async (_, body, reason) => {
    const { request } = await serve();
    const answer = await request("POST", EVENTS, body);
    expect(answer.body).toMatchObject({ accepted: 2, rejected: [{ index: 1, reason: expect.stringMatching(reason) }] });
  });

  test.each([["[]"], ["{}"], ["7"], [deep]])("gets 200 even if nothing in it is accepted: %#", async (body) => {
    const { request } = await serve();
    expect(await request("POST", EVENTS, body)).toMatchObject({ status: 200, body: { accepted: 0 } });
  });

  test.each<[string, string | Uint8Array, number, RegExp, Record<string, string>?]>([
    ["nothing", "", 400, /empty/],
    ["a form", "type=heartbeat", 400, /not valid JSON/],
    ["an array that is cut off", `[\n${one},\n${one}\n`, 400, /not valid JSON/],
    ["gzip that is cut off", gzipSync(one).subarray(0, 20), 400, /cannot be decompressed/],
    ["text that claims to be gzip", one, 400, /cannot be decompressed/, { "content-encoding": "gzip" }],
    ["zstd", one, 415, /"zstd"/, { "content-encoding": "zstd" }],
    ["too many events", `[${"0,".repeat(100_000)}0]`, 413, /100000 events/],
    ["UTF-16 without a mark", Buffer.from(one, "utf16le"), 400, /without a byte-order mark/],
  ])("is refused if it is %s", async (_, body, status, message, headers) => {
    const { request } = await serve();
    const answer = await request("POST", EVENTS, body, headers);
    expect(answer).toMatchObject({ status, body: { error: { message: expect.stringMatching(message) } } });
    expect((await request("GET", "/api/v1/processes")).body.total).toBe(0);
  });

  test("may have limits.maxLineBytes and no more, however it is sent", async () => {
    const { request, url } = await serve({ limits: { maxLineBytes: 1000 } });
    const sized = (bytes: number): string => '{"type":"heartbeat"}'.padEnd(bytes);
    const chunked = (bytes: number) =>
      fetch(url + EVENTS, { method: "POST", body: new Blob([sized(bytes)]).stream(), duplex: "half" });
    const statuses = async (bytes: number) => [
      (await request("POST", EVENTS, sized(bytes))).status,
      (await request("POST", EVENTS, gzipSync(sized(bytes)))).status,
      (await chunked(bytes)).status,
    ];
    expect(await statuses(1001)).toEqual([413, 413, 413]);
    expect(await statuses(1000)).toEqual([200, 200, 200]);
    expect((await request("POST", EVENTS, sized(1001))).body.error.message).toContain("limits.maxLineBytes");
  });

  test("keeps 64-bit ids apart", async () => {
    const { request } = await serve();
    await request("POST", EVENTS, '{"type":"tool_call","run":"r","tool":"get","args":{"id":9007199254740993}}');
    expect((await request("GET", "/api/v1/runs/default/r")).text).toContain("9007199254740993");
  });
});

test("the answer has the new findings and verdicts, and a retry counts nothing twice", async () => {
  const { request } = await serve();
  const events = stuckRun("worker", "r1");
  const first = await request("POST", EVENTS, events);
  expect(first.body).toMatchObject({ accepted: events.length, findings: [{ type: "stuck", run: "r1" }] });
  expect(first.body.verdicts[0]).toMatchObject({ action: "nudge" });
  const again = await request("POST", EVENTS, events);
  expect(again.body).toMatchObject({ accepted: 0, duplicate: events.length, findings: [] });
  const metrics = (await request("GET", "/metrics")).text;
  expect(metrics).toContain(`telltale_server_events_total{outcome="duplicate"} ${events.length}`);
  expect(metrics).toContain("telltale_server_ingest_duration_seconds_count 2");
});

test("an import is stored, and tells no listener", async () => {
  const { request, server } = await serve();
  const heard: string[] = [];
  server.on("health.anomaly", ({ agent }) => heard.push(agent));
  await request("POST", `${EVENTS}?import=true`, stuckRun("past", "r1"));
  await request("POST", `${EVENTS}?import=false`, stuckRun("live", "r1"));
  expect((await request("GET", "/api/v1/runs/past/r1")).body).toMatchObject({ imported: true, worst: "medium" });
  expect(heard).toEqual(["live"]);
  expect((await request("POST", `${EVENTS}?improt=true`, stuckRun("past", "r2"))).status).toBe(400);
});
