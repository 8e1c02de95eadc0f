import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Forwarder } from "../../src/guard/client/forwarder.js";
import { IS_FULL } from "../faults/form.js";
import { DOORS } from "./bodies.js";
import { cappedServer, expectServed, LIMIT_MS, MIB, PATIENTLY, range } from "./capped.js";

/** Writes the opening, and then `drip` every second, until the server closes the connection. */
async function slowSender(url: string, opening: string, drip = "") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  const sender = { answer: "", isClosed: false, status: () => Number(sender.answer.split(" ")[1] ?? 0), socket };
  const timer = setInterval(() => drip && socket.write(drip), 1000);
  socket.on("data", (chunk) => (sender.answer += chunk)).on("error", () => {});
  socket.on("close", () => {
    sender.isClosed = true;
    clearInterval(timer);
  });
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  socket.write(opening);
  return sender;
}

const head = (method: string, path: string, length: number) =>
  `${method} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;

test("senders that stall are cut off, on every route, and keep nobody waiting", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  const { url } = server;
  const [silent, inHeaders, inBody] = [[], [], []];
  for (const _ of range(IS_FULL ? 100 : 10)) {
    for (const { method, path } of DOORS) {
      silent.push(await slowSender(url, ""));
      inHeaders.push(await slowSender(url, `${method} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Slow: `, "a"));
      inBody.push(await slowSender(url, `${head(method, path, 1000)}{`));
    }
  }
  // The time for a whole body is a minute, which only the long form waits for.
  const trickling = await slowSender(url, `${head("POST", "/api/v1/events", 1000)}{`, " ");
  await expectServed(server, "during");
  expect(trickling.isClosed).toBe(false);

  const all = [...silent, ...inHeaders, ...inBody, ...(IS_FULL ? [trickling] : [])];
  await expect.poll(() => all.filter(({ isClosed }) => !isClosed).length, PATIENTLY).toBe(0);
  expect(new Set(inBody.map(({ status }) => status()))).toEqual(new Set([408]));
  await server.checkMemory();
});

test("senders that fill the memory and then trickle make way for a quick one", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  const hoarders = [];
  // Ever smaller ones, so that no gap is left.
  for (const size of [MIB / 2, MIB / 64, 1000]) {
    const opening = head("POST", "/api/v1/events", MIB) + " ".repeat(size);
    hoarders.push(...(await Promise.all(range(40).map(() => slowSender(server.url, opening, " ")))));
  }
  await expect.poll(() => hoarders.some(({ status }) => status() === 429), PATIENTLY).toBe(true);
  await expectServed(server, "during");
  // It did not have to wait until their time was up.
  expect(new Set(hoarders.map(({ status }) => status()))).toEqual(new Set([0, 429]));
  await server.checkMemory();
});

test("forwarders that find no room back off, and lose nothing", { timeout: LIMIT_MS }, async () => {
  const { url, client, send, checkMemory } = await cappedServer();
  const text = "word ".repeat(MIB / 2);
  const hoarder = await slowSender(url, head("POST", "/api/v1/events", 9 * MIB), " ");
  await expect.poll(async () => (await send("POST", "/api/v1/events", text)).status, PATIENTLY).toBe(429);
  const forwarders = range(IS_FULL ? 30 : 3).map((n) => {
    const forwarder = new Forwarder({ url, timeoutMs: PATIENTLY.timeout });
    for (const step of range(5)) {
      forwarder.send({ type: "note", agent: `sender-${n}`, run: "r", step, text: step === 2 ? text : "" });
    }
    return forwarder;
  });
  const closed = Promise.all(forwarders.map((forwarder) => forwarder.close()));
  await expect.poll(() => forwarders.every(({ failure }) => failure?.retryAfterMs === 1000), PATIENTLY).toBe(true);
  hoarder.socket.destroy();
  await closed;
  for (const [n, { stats }] of forwarders.entries()) {
    expect(stats).toEqual({ delivered: 5, buffered: 0, dropped: 0, rejected: 0 });
    const { timeline } = await client.getRun(`sender-${n}`, "r");
    expect(timeline.map(({ event }) => event.step)).toEqual(range(5));
  }
  await checkMemory();
});
