import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { startRelay } from "../../../test/relay.js";
import { call, end, play, shell, start, times } from "../../../test/scenario.js";
import { serve } from "../../../test/serve.js";
import { HealthMonitor } from "../monitor/health-monitor.js";
import { EventBuffer } from "./event-buffer.js";
import { OrchestrationClient } from "./orchestration-client.js";
import { exceeds, sizeOf } from "./overflow.js";

const padded = (text: string) => `${"a line of the log\n".repeat(200)}${text}\n${"more of the log\n".repeat(50)}`;
const RED = shell("npm test", padded("Tests: 2 failed, 9 passed, 11 total"), 1);
const GREEN = shell("npm test", padded("Tests: 11 passed, 11 total"));
const CLAIM = end({ reply: "All tests pass." });
const reads = (count: number, size = 1) => times(count, (id) => call("read_file", { id }, `${id} `.repeat(size)));

async function forwarding(options: object, interfere?: Parameters<typeof startRelay>[1]) {
  const { url } = await serve();
  const relay = await startRelay(url, interfere);
  const monitor = new HealthMonitor({
    agent: "coder",
    logger: null,
    url: relay.url,
    forwarding: { timeoutMs: 30_000, ...options },
  });
  onTestFinished(async () => void (await monitor.close()));
  const client = new OrchestrationClient({ url });
  /** Nothing is sent while it records, as if the server were down. */
  const send = async (...script) => {
    for (const event of script.flat(Number.POSITIVE_INFINITY)) monitor.record({ run: "r1", ...event });
    await monitor.flush();
    return client.getRun("coder", "r1", { limit: 1000 });
  };
  return { monitor, client, send };
}

test("a full buffer sheds payloads first, and the server finds the same", async () => {
  const stuck = times(3, () => call("search", { q: "mugs ".repeat(300) }, padded("nothing")));
  const script = [start(), stuck, RED, reads(10, 20_000), reads(20, 1500), CLAIM];
  const [roomy, full] = [await forwarding({}), await forwarding({ maxBufferedBytes: 60_000 })];
  const [whole, shed] = [await roomy.send(script), await full.send(script)];
  const told = ({ findings }) => findings.map(({ id, type, description, steps }) => ({ id, type, description, steps }));
  expect(told(whole).map(({ type }) => type)).toEqual(expect.arrayContaining(["stuck", "false_success"]));
  expect(told(shed)).toEqual(told(whole));
  expect([shed.incomplete, full.monitor.forwarding.dropped]).toEqual([undefined, 0]);
  expect(JSON.stringify(shed.timeline).length).toBeLessThan(JSON.stringify(whole.timeline).length / 3);
});

test("an event that is too large for the server goes without its payload", async () => {
  const { send } = await forwarding({}, ({ body }, response) =>
    body.length > 2000 ? response.writeHead(413).end() : "pass",
  );
  expect(await send(start(), RED, CLAIM)).toMatchObject({ findings: [{ type: "false_success" }] });
});

test("a green run that is dropped leaves the run incomplete, and the true reply alone", async () => {
  const { send, client } = await forwarding({ maxBufferedEvents: 20 });
  await send(start(), RED);
  const run = await send(GREEN, reads(30), CLAIM);
  expect(run).toMatchObject({ status: "ok", incomplete: true, findings: [] });
  expect(run.notChecked).toContainEqual({ type: "false_success", reason: expect.stringContaining("incomplete") });
  expect(await client.getRunReport("coder", "r1", { format: "markdown" })).toContain("the run is incomplete");
});

test("an invalid event leaves a gap in the library and on the server alike, but opens no run", async () => {
  const script = [start(), RED, { type: "check", kind: "test", exitCode: "zero" }, CLAIM];
  const { send, client, monitor } = await forwarding({});
  expect(await send(script)).toMatchObject({ incomplete: true, findings: [] });
  expect(monitor.anomalies).toEqual([]);
  const events = script.flat().map((event) => ({ ...event, agent: "other", run: "r1" }));
  const answer = await client.sendEvents([...events, { ...events[3], run: "r2" }]);
  expect(answer).toMatchObject({ accepted: 4, rejected: [{ index: 3 }, { index: 5 }], findings: [] });
  expect((await client.listRuns({ agent: "other" })).items).toMatchObject([{ run: "r1", incomplete: true }]);
});

test("whatever overflows, the buffer keeps its bound, no true reply is found false, and no run is left open", () => {
  const family = fc.record({ filler: fc.nat(12), childFixes: fc.boolean() });
  const inputs = [
    fc.array(family, { minLength: 1, maxLength: 25 }),
    fc.nat(8),
    fc.integer({ min: 16, max: 60 }),
  ] as const;
  const [red, green] = [1, 0].map((exitCode) => ({ type: "check", kind: "test", exitCode }));
  const property = fc.property(...inputs, (families, delivered, room) => {
    const events = families.flatMap(({ filler, childFixes }, index) => {
      const of = (run: string, script) => script.flat(2).map((event) => ({ ...event, run }));
      const child = of(`child${index}`, [start({ parent: `top${index}` }), green, reads(filler), end()]);
      const top = (...script) => of(`top${index}`, script);
      return [...top(start(), red), ...(childFixes ? child : top(green, reads(filler))), ...top(CLAIM)];
    });
    const bound = { events: room, bytes: room * 200 };
    const buffer = new EventBuffer(bound);
    for (const [id, event] of events.slice(delivered).entries()) {
      buffer.add("worker", { id: String(id), json: JSON.stringify(event) });
      expect(exceeds(sizeOf(buffer.events), bound)).toBe(false);
    }
    const { findings, engine } = play([events.slice(0, delivered), buffer.events.map(({ json }) => JSON.parse(json))]);
    expect([findings, engine.view.openRuns()]).toEqual([[], []]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
