import type { IncomingMessage } from "node:http";
import { PassThrough } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { BodyReader } from "./body-reader.js";

const LIMITS = { maxBytes: 100, maxBytesInFlight: 150, timeoutMs: 60_000 };

function incoming(headers = {}) {
  return Object.assign(new PassThrough(), { headers }) as PassThrough & IncomingMessage;
}

test("bodies share one bound until they are released", async () => {
  const reader = new BodyReader(LIMITS);
  const [first, second] = [incoming().end(Buffer.alloc(100)), incoming().end(gzipSync(Buffer.alloc(60)))];
  await reader.read(first);
  await expect(reader.read(second)).rejects.toMatchObject({ status: 429, headers: { "retry-after": "1" } });
  reader.release(first);
  reader.release(second);
  expect(await reader.read(incoming().end(Buffer.alloc(100)))).toHaveLength(100);
  expect(await reader.read(incoming().end(Buffer.alloc(50)))).toHaveLength(50);
});

test("a body that is too large is refused before it ends", async () => {
  const endless = incoming();
  endless.write(Buffer.alloc(101));
  await expect(new BodyReader(LIMITS).read(endless)).rejects.toMatchObject({ status: 413 });
  await expect(new BodyReader(LIMITS).read(incoming({ "content-length": "101" }))).rejects.toMatchObject({
    status: 413,
  });
});

test("a sender that trickles is timed out", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const slow = incoming();
  const refusal = new BodyReader(LIMITS).read(slow).catch((error) => error);
  for (let round = 0; round < 6; round++) {
    slow.write("x");
    await vi.advanceTimersByTimeAsync(10_000);
  }
  expect(await refusal).toMatchObject({ status: 408, headers: { connection: "close" } });
});

test("a body that is cut off is not taken for whole", async () => {
  const cut = incoming();
  const reading = new BodyReader(LIMITS).read(cut);
  cut.write("{}");
  cut.destroy(new Error("aborted"));
  await expect(reading).rejects.toThrow("cut off");
});
