import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { IS_FULL } from "../faults/form.js";
import {
  attribute,
  callWith,
  DOORS,
  emptyFields,
  emptyObjects,
  field,
  JSON_TYPE,
  nested,
  PROTOBUF_TYPE,
  protobufSpan,
  spanWith,
} from "./bodies.js";
import { cappedServer, expectServed, LIMIT_MS, MIB, PATIENTLY, range } from "./capped.js";

const EVENTS = "/api/v1/events";
const TRACES = "/v1/traces";
/** A gigabyte of spaces in a megabyte. */
const BOMB = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB, " "))));

test("every route refuses a body that is too large, too compressed or too deep", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  expect(DOORS.length).toBeGreaterThan(9);
  for (const { method, path, intake } of DOORS) {
    const statusOf = async (body, headers = {}) =>
      (await server.send(method, path, body, { ...JSON_TYPE, ...headers })).status;
    // The rest never comes, so the answer cannot have waited for it.
    expect(await statusOf("{", { "content-length": 100 * MIB }), path).toBe(413);
    expect(await statusOf(Buffer.alloc(11 * MIB, " "), { "transfer-encoding": "chunked" }), path).toBe(413);
    expect(await statusOf(BOMB.subarray(0, MIB), { "content-encoding": "gzip" }), path).toBe(413);
    if (intake === undefined) expect(await statusOf(nested(50_000)), path).toBe(400);
  }
  await expectServed(server, "after");
  await server.checkMemory();
});

test("a small body that would unfold into a large one is refused", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  const many = 1_200_000;
  const inText = emptyObjects(2 * many);
  const deepList = range(2000).reduce((inner) => field([5, 1], inner), Buffer.alloc(0));
  const cases: [string, string, string | Uint8Array, number, RegExp][] = [
    ["empty objects", EVENTS, callWith(emptyObjects(many)), 413, /memory/],
    ["empty objects in a string", EVENTS, callWith(JSON.stringify(inText)), 413, /memory/],
    ["empty objects over many lines", EVENTS, `${callWith(emptyObjects(many / 100))}\n`.repeat(100), 413, /memory/],
    ["tiny events", EVENTS, '{"type":"x"}\n'.repeat(99_000), 413, /memory/],
    ["broken lines", EVENTS, `{}\n${"x\n".repeat(99_000)}`, 413, /memory/],
    ["too many lines", EVENTS, "1\n".repeat(3 * many), 413, /100000 events/],
    [
      "new agents",
      EVENTS,
      range(9000)
        .map((n) => `{"type":"x","agent":"${n}"}`)
        .join("\n"),
      413,
      /memory/,
    ],
    ["open brackets", EVENTS, "[".repeat(3 * many), 413, /memory/],
    ["a deep event", EVENTS, callWith(nested(50_000)), 200, /"accepted":0.*maxDepth/],
    ["a deep line", EVENTS, `${callWith("1")}\n${callWith(nested(50_000))}`, 200, /"accepted":1.*maxDepth/],
    ["empty resources", TRACES, `{"resourceSpans":${emptyObjects(many)}}`, 413, /memory/],
    ["empty objects in an attribute", TRACES, spanWith(inText), 413, /memory/],
    ["a deep export", TRACES, `{"resourceSpans":[${nested(50_000)}]}`, 400, /maxDepth/],
    ["empty messages", TRACES, emptyFields(1, 3 * many), 413, /memory/],
    ["empty spans", TRACES, field([1, 2], emptyFields(2, 3 * many)), 413, /memory/],
    ["empty span events", TRACES, protobufSpan(emptyFields(11, 3 * many)), 413, /memory/],
    ["empty objects in a protobuf string", TRACES, protobufSpan(attribute("a", field([1], inText))), 413, /memory/],
    ["deep messages", TRACES, protobufSpan(attribute("a", deepList)), 400, /depth/],
  ];
  for (const [name, path, body, status, reason] of cases) {
    const answer = await server.send("POST", path, body, typeof body === "string" ? JSON_TYPE : PROTOBUF_TYPE);
    expect(answer, name).toMatchObject({ status, text: expect.stringMatching(reason) });
  }
  await expectServed(server, "after");
  await server.checkMemory();
});

test("the largest body of each shape that is let in fits in memory", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer({ server: { spanHold: 0 } });
  const lines = (line) => (count) => range(count).map(line).join("\n");
  const shapes: [string, number, (count: number) => string | Uint8Array][] = [
    [EVENTS, 400_000, (count) => callWith(emptyObjects(count))],
    [EVENTS, 400_000, (count) => callWith(JSON.stringify(emptyObjects(count)))],
    [EVENTS, 600_000, (count) => callWith(`{${range(count).map((n) => `"${n.toString(36)}_":1`)}}`)],
    [EVENTS, 11 * MIB, (count) => callWith(`"語${"word ".repeat(count / 5)}"`)],
    [EVENTS, 20_000, lines((n) => `{"type":"tool_call","run":"${n}","tool":"t${n}"}`)],
    [EVENTS, 2500, lines((n) => `{"type":"tool_call","agent":"${n}","tool":"t"}`)],
    [TRACES, 400_000, (count) => spanWith(emptyObjects(count))],
    [TRACES, 500_000, (count) => protobufSpan(emptyFields(11, count))],
  ];
  for (const [path, tooMany, bodyOf] of shapes.filter((_, index) => IS_FULL || [1, 3, 7].includes(index))) {
    const statuses = [];
    for (let count = tooMany; statuses.at(-1) === 413 || statuses.length === 0; count = Math.floor(count * 0.85)) {
      const body = bodyOf(count);
      const headers = typeof body === "string" ? JSON_TYPE : PROTOBUF_TYPE;
      statuses.push((await server.send("POST", path, gzipSync(body, { level: 1 }), headers)).status);
    }
    expect([statuses[0], statuses.at(-1)], String(bodyOf)).toEqual([413, 200]);
  }
  await expectServed(server, "after");
  await server.checkMemory();
});

test("a flood is told to come back, and a well-behaved sender is served during it", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  const legal = Buffer.from(callWith("1").padEnd(6 * MIB));
  const answers = [];
  let isOver = false;
  const floodWith = (path: string, body: Buffer) =>
    range(IS_FULL ? 100 : 8).map(async (n) => {
      while (!isOver) {
        answers.push(await server.send("POST", path, body, JSON_TYPE));
        await sleep(n * 50);
      }
    });
  const flood = floodWith(EVENTS, legal);
  const hasSeen = (wanted: number) => () => answers.some(({ status }) => status === wanted);
  try {
    await expect.poll(hasSeen(429), PATIENTLY).toBe(true);
    await expect.poll(hasSeen(200), PATIENTLY).toBe(true);
    for (const path of [EVENTS, TRACES]) flood.push(...floodWith(path, BOMB.subarray(0, 100_000)));
    for (const n of range(IS_FULL ? 10 : 1)) await expectServed(server, `during-${n}`);
  } finally {
    isOver = true;
    await Promise.all(flood);
  }
  // A sender that is still writing half a second after its refusal is cut off, and may not have read it.
  // On a busy machine one may also stall until its time is up.
  expect(answers.filter(({ status }) => ![0, 200, 408, 413, 429].includes(status))).toEqual([]);
  expect(answers.filter(({ status, retryAfter }) => status === 429 && retryAfter !== "1")).toEqual([]);
  // All memory is free again.
  await expect.poll(async () => (await server.send("POST", EVENTS, legal)).status, PATIENTLY).toBe(200);
  await server.checkMemory();
});
