import type { IncomingMessage } from "node:http";
import { PassThrough } from "node:stream";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { BodyReader } from "./body-reader.js";
import { COST, RequestMemory } from "./request-memory.js";

const MIB = 2 ** 20;

afterEach(() => void vi.useRealTimers());

function incoming(headers = {}) {
  return Object.assign(new PassThrough(), { headers }) as PassThrough & IncomingMessage;
}

/** Memory for bodies of 16 MiB in all, of which large ones may take 12. */
const readerOf16 = () => new BodyReader(64 * MIB, new RequestMemory(16 * MIB * COST.byte));
const statusOf = (reader: BodyReader, request: IncomingMessage) =>
  reader.read(request).then(
    () => 200,
    ({ status }) => status,
  );
const whole = (mebibytes: number) => incoming().end(Buffer.alloc(mebibytes * MIB));

test("large bodies leave room for small ones, and one that could never fit is not told to come back", async () => {
  const reader = readerOf16();
  expect(await statusOf(reader, whole(13))).toBe(413);
  expect(await statusOf(reader, incoming({ "content-length": String(13 * MIB) }))).toBe(413);
  const statuses = [];
  for (const size of [10, 3, 1.9, 1.9, 1.9, 1.9]) statuses.push(await statusOf(reader, whole(size)));
  expect(statuses).toEqual([200, 429, 200, 200, 200, 429]);
});

test("a large body that is let in has its room from the start, and a small one has none", async () => {
  const reader = readerOf16();
  const announcing = (mebibytes: number) => incoming({ "content-length": String(mebibytes * MIB) });
  const waiting = [...Array(20).fill(1), 10].map(announcing);
  const statuses = waiting.map((request) => statusOf(reader, request));
  expect(await statusOf(reader, announcing(3))).toBe(429);
  for (const request of waiting) request.end("{}");
  expect(new Set(await Promise.all(statuses))).toEqual(new Set([200]));
});

test.each(["is taken", "is not taken in time", "has nobody to go to"])(
  "a body's memory is free again when its answer %s",
  async (fate) => {
    vi.useFakeTimers();
    const reader = readerOf16();
    const [first, answer] = [whole(10), new PassThrough()];
    await reader.read(first);
    if (fate === "has nobody to go to") answer.destroyed = true;
    reader.release(first, answer);
    if (!answer.destroyed) expect(await statusOf(reader, whole(10))).toBe(429);
    if (fate === "is taken") answer.emit("close");
    if (fate === "is not taken in time") vi.advanceTimersByTime(30_000);
    expect(answer.destroyed).toBe(fate !== "is taken");
    expect(await statusOf(reader, whole(10))).toBe(200);
  },
);

test("when memory is short, the slowest body makes way for a small one, and no more do", async () => {
  vi.useFakeTimers();
  const reader = readerOf16();
  const slow = Array.from({ length: 8 }, () => incoming());
  const statuses = slow.map((request) => statusOf(reader, request));
  for (const request of slow) request.write(Buffer.alloc(1.9 * MIB));
  await vi.advanceTimersByTimeAsync(1000);
  expect(await statusOf(reader, whole(1))).toBe(429);
  await vi.advanceTimersByTimeAsync(1000);
  expect(await statusOf(reader, whole(1))).toBe(200);
  for (const request of slow) request.end();
  expect(await Promise.all(statuses)).toEqual([429, 200, 200, 200, 200, 200, 200, 200]);
});

test("a body that is too large is refused before it ends", async () => {
  const endless = incoming();
  endless.write(Buffer.alloc(101));
  expect(await statusOf(new BodyReader(100), endless)).toBe(413);
  expect(await statusOf(new BodyReader(100), incoming({ "content-length": "101" }))).toBe(413);
});

test.each([
  ["trickles", 9000, "within 60 s"],
  ["falls silent", 11_000, "for 10 s"],
])("a sender that %s is timed out", async (_, gapMs, reason) => {
  vi.useFakeTimers();
  const slow = incoming();
  const refusal = new BodyReader(100).read(slow).catch((error) => error);
  for (let round = 0; round < 7; round++) {
    slow.write("x");
    await vi.advanceTimersByTimeAsync(gapMs);
  }
  expect(await refusal).toMatchObject({
    status: 408,
    message: expect.stringContaining(reason),
    headers: { connection: "close" },
  });
});

test("a body that the server is too busy to decompress in time is told to come back", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const reader = readerOf16();
  const claim = vi.spyOn(reader.memory, "claim");
  const status = statusOf(reader, incoming().end(gzipSync(Buffer.alloc(10 * MIB))));
  while (!claim.mock.calls.some(([, bytes]) => bytes === COST.decompression)) await new Promise(setImmediate);
  vi.advanceTimersByTime(60_000);
  expect(await status).toBe(429);
});

test("a body that is cut off is not taken for whole", async () => {
  const cut = incoming();
  const reading = new BodyReader(100).read(cut);
  cut.write("{}");
  cut.destroy(new Error("aborted"));
  await expect(reading).rejects.toThrow("cut off");
});
