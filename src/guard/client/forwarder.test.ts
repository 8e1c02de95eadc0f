import { expect, onTestFinished, test, vi } from "vitest";
import { startRelay } from "../../../test/relay.js";
import { serve } from "../../../test/serve.js";
import { Forwarder } from "./forwarder.js";
import type { ForwarderOptions } from "./forwarder-options.js";
import { OrchestrationClient } from "./orchestration-client.js";

const LONG = { timeout: 30_000 };
const numbers = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

function forwarderTo(url: string, options: Partial<ForwarderOptions> = {}) {
  const faults: string[] = [];
  const forwarder = new Forwarder({ url, timeoutMs: 30_000, onFault: (message) => faults.push(message), ...options });
  onTestFinished(async () => void (await forwarder.close(0)));
  const send = (all: number[], more = {}) =>
    all.map((number) => forwarder.send({ type: "note", agent: "orders", run: "r1", number, ...more }));
  return { forwarder, faults, send };
}

async function behindRelay(interfere?: Parameters<typeof startRelay>[1], options?: Partial<ForwarderOptions>) {
  const { url } = await serve();
  const client = new OrchestrationClient({ url });
  const relay = await startRelay(url, interfere);
  const stored = async () =>
    (await client.getRun("orders", "r1", { limit: 1000 })).timeline.map(({ event }) => event.number ?? event.type);
  return { ...forwarderTo(relay.url, options), requests: relay.requests, client, stored };
}

test("sends in order without being asked, in bounded batches with one in flight", async () => {
  let inFlight = 0;
  let most = 0;
  const { forwarder, send, stored, requests, faults } = await behindRelay((_, response) => {
    most = Math.max(most, ++inFlight);
    response.on("finish", () => inFlight--);
    return "pass";
  });
  send(numbers(900));
  await vi.waitFor(
    () => expect(forwarder.stats).toEqual({ delivered: 900, buffered: 0, dropped: 0, rejected: 0 }),
    LONG,
  );
  expect(await stored()).toEqual(numbers(900));
  expect(requests.map(({ body }) => JSON.parse(body).length)).toEqual([500, 400]);
  expect([most, faults]).toEqual([1, []]);
});

test("a batch whose answer was lost is sent again, and stored once", async () => {
  const { forwarder, send, stored } = await behindRelay(async ({ sendOn }, response, count) =>
    count === 1 ? sendOn().then(() => response.destroy()) : "pass",
  );
  send(numbers(3));
  expect(await forwarder.flush()).toBe(true);
  expect(await stored()).toEqual([0, 1, 2]);
});

test("heeds Retry-After, even when it is flushed", async () => {
  const { forwarder, send, requests } = await behindRelay((_, response) =>
    response.writeHead(429, { "retry-after": "120" }).end(),
  );
  send([0]);
  expect([await forwarder.flush(), await forwarder.flush()]).toEqual([false, false]);
  expect(requests).toHaveLength(1);
});

test.each([
  ["an error", (response) => response.writeHead(500).end()],
  ["a web page", (response) => response.end("<html>")],
  [
    "an answer that counts no event",
    (response) => response.end('{"accepted":0,"duplicate":0,"rejected":[],"warnings":[],"findings":[],"agents":{}}'),
  ],
  ["a proxy's 400", (response) => response.writeHead(400).end("Bad Request")],
])("keeps its events through %s, and tells of it once", async (_, reply) => {
  const { forwarder, send, stored, faults } = await behindRelay((_, response, count) =>
    count < 3 ? reply(response) : "pass",
  );
  send(numbers(2));
  await vi.waitFor(() => expect(forwarder.stats.delivered).toBe(2), LONG);
  expect(await stored()).toEqual([0, 1]);
  expect(faults).toEqual([expect.stringContaining("events are kept for later")]);
});

test("splits a batch that is too large, and gives up only the event that never fits", async () => {
  const { forwarder, send, stored, faults } = await behindRelay(({ body }, response) =>
    body.length > 2000 ? response.writeHead(413).end() : "pass",
  );
  send(numbers(50));
  send([50], { text: "x".repeat(3000) });
  send(numbers(5, 51));
  await forwarder.flush();
  expect(await stored()).toEqual([...numbers(50), "gap", ...numbers(5, 51)]);
  expect(forwarder.stats).toMatchObject({ delivered: 55, rejected: 1 });
  expect(faults).toEqual([expect.stringContaining("too large for the server")]);
});

test("a batch that the server refuses leaves a gap, and a gap that it refuses holds nothing up", async () => {
  const refusal = JSON.stringify({ error: { code: "bad_request", message: "No." } });
  const { forwarder, send, stored } = await behindRelay((_, response, count) =>
    [1, 3, 4].includes(count) ? response.writeHead(400, { "content-type": "application/json" }).end(refusal) : "pass",
  );
  for (const batch of [[0, 1], [2], [3]]) {
    send(batch);
    await forwarder.flush();
  }
  expect(await stored()).toEqual(["gap", 3]);
  expect(forwarder.stats).toEqual({ delivered: 1, buffered: 0, dropped: 0, rejected: 3 });
});

test("reports a rejected event with its reason, and does not send it again", async () => {
  const onRejected = vi.fn(() => expect.unreachable("a listener may throw"));
  const { forwarder, send, faults, requests } = await behindRelay(undefined, { onRejected });
  const [, bad] = [...send([0]), ...send([1], { type: "tool_call" })];
  await forwarder.flush();
  expect(onRejected.mock.calls).toEqual([[bad, 'tool_call: "tool" is missing']]);
  expect(faults).toEqual(['the server rejected 1 event: tool_call: "tool" is missing']);
  expect([requests.length, forwarder.stats.buffered]).toEqual([1, 0]);
});

test.each([{ maxBufferedEvents: 5 }, { maxBufferedBytes: 1600 }])(
  "beyond %j the oldest leave a gap, and are counted",
  async (bound) => {
    const { forwarder, send, stored, faults } = await behindRelay(undefined, bound);
    send(numbers(20, 10), { text: "é".repeat(100) });
    await forwarder.flush();
    expect(await stored()).toEqual(["gap", ...numbers(4, 26)]);
    expect(forwarder.stats).toMatchObject({ delivered: 4, dropped: 16 });
    expect(faults).toEqual([
      expect.stringMatching(/^2 events dropped.*full/),
      expect.stringMatching(/^14 events dropped \(16 in all\)/),
    ]);
  },
);

test("with a wrong token, a flush gives up at once and says why", async () => {
  const { url } = await serve({ server: { tokens: { ingest: "ingest-0123456789" } } });
  const { forwarder, send, faults } = forwarderTo(url, { token: "wrong-0123456789" });
  send([0]);
  expect(await forwarder.flush(3_600_000)).toBe(false);
  expect(faults).toEqual([expect.stringContaining("does not know the token")]);
  expect(forwarder.stats.buffered).toBe(1);
});

test("closing does not wait for a server that hangs, and counts what is lost", async () => {
  const { url } = await startRelay(undefined, () => undefined);
  const { forwarder, send, faults } = forwarderTo(url, { timeoutMs: 3_600_000 });
  send(numbers(3));
  expect(await forwarder.close(50)).toBe(false);
  send([3]);
  expect(forwarder.stats).toEqual({ delivered: 0, buffered: 0, dropped: 4, rejected: 0 });
  expect(faults[0]).toBe("3 events dropped (3 in all): forwarding has been closed");
});

test("hears of one agent's resume while only another sends", async () => {
  const states: string[] = [];
  const onState = (agent, { state }) => states.push(`${agent} ${state}`);
  const { forwarder, send, client } = await behindRelay(undefined, { onState, pollIntervalMs: 1 });
  await client.registerProcess("orders");
  await client.suspendProcess("orders");
  send([0]);
  await forwarder.flush();
  await client.resumeProcess("orders");
  await vi.waitFor(() => {
    send([1], { agent: "billing" });
    expect(states).toEqual(["orders suspended", "orders running"]);
  }, LONG);
});

test("refuses a setting that makes no sense", () => {
  expect(() => new Forwarder({ url: "http://127.0.0.1", maxBufferedEvents: 0 })).toThrow('"maxBufferedEvents" must be');
});
