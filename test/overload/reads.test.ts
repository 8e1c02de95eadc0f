import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { IS_FULL } from "../faults/form.js";
import { cappedServer, expectServed, LIMIT_MS, MIB, PATIENTLY, range } from "./capped.js";

const CHILDREN = IS_FULL ? 80 : 15;
/** One character beyond Latin-1 doubles the memory that a text takes. */
const PAGE = `→ ${"The quick brown fox jumps over the lazy dog. ".repeat(350)}`;

function step(run: string, n: number, query = `page ${n}`) {
  return [
    { agent: "shop", run, type: "tool_call", tool: "read", args: { query } },
    { agent: "shop", run, type: "tool_result", output: `${query} ${PAGE}` },
  ];
}

/** One family: a long run that gets stuck at its end, and its subagents. In the full form, they have 5,000 results. */
function* batches() {
  yield [{ agent: "shop", run: "long", type: "run_start" }];
  for (const child of range(CHILDREN)) {
    const run = `child-${child}`;
    yield [{ agent: "shop", run, type: "run_start", parent: "long" }, ...range(50).flatMap((n) => step(run, n))];
  }
  for (let n = 0; n < 1000; n += 50) yield range(50, n).flatMap((each) => step("long", each));
  yield range(3).flatMap((n) => step("long", n, "again"));
}

test("a store of many results of 16 KB can be read by many at once", { timeout: LIMIT_MS }, async () => {
  const server = await cappedServer();
  const { client } = server;
  for (const batch of batches()) {
    expect((await server.send("POST", "/api/v1/events", JSON.stringify(batch))).status).toBe(200);
  }
  const [incident] = (await client.listIncidents({ agent: "shop" })).items;
  /** A busy machine may make a read wait so long for its turn that it is refused. */
  async function ask(path: string, body = "") {
    const answer = await server.send(body ? "POST" : "GET", `/api/v1${path}`, body);
    if (answer.status === 429) return ask(path, body);
    expect(answer.status, answer.text.slice(0, 500)).toBe(200);
    return path.endsWith("report") ? answer.text : JSON.parse(answer.text);
  }

  const [previews, suggestion, report, journals] = await Promise.all([
    Promise.all(range(3).map(() => ask("/processes/shop/config/preview", '{"health": {"stuckThreshold": 9}}'))),
    ask(`/incidents/${incident.id}/suggestion`),
    ask("/runs/shop/long/report"),
    Promise.all(range(10).map(() => ask("/processes/shop/journal?level=full&limit=1000"))),
    Promise.all(range(10).map(() => ask("/runs/shop/long?limit=1000"))),
    expectServed(server, "meanwhile"),
  ]);
  for (const preview of previews) expect(preview).toMatchObject({ truncated: true, removed: [{ type: "stuck" }] });
  expect(suggestion.reason).toContain("too large to replay whole");
  expect(report).toContain("too large to show whole");
  expect(journals[0].truncated).toBe(true);
  expect(journals[0].entries.at(-1).data.output).toMatch(/^again/);

  const steps = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const page = await ask(`/runs/shop/long?limit=1000&cursor=${cursor}`);
    expect(JSON.stringify(page).length).toBeLessThan(3 * MIB);
    steps.push(...page.timeline.map(({ step }) => step));
    cursor = page.nextCursor;
  }
  expect(steps).toEqual(range(2007, 1));

  // Clients that ask and never read make the server hold their answers.
  const { port } = new URL(server.url);
  const request = "GET /api/v1/runs/shop/long HTTP/1.1\r\nHost: localhost\r\n\r\n";
  const idlers = range(10).map(() => connect(Number(port), "127.0.0.1").on("error", () => {}));
  const hangUp = () => idlers.map((socket) => socket.destroy());
  onTestFinished(() => void hangUp());
  for (const socket of idlers) socket.pause().write(request.repeat(10));
  const status = async () => (await server.send("GET", "/api/v1/runs", "")).status;
  await expect.poll(status, PATIENTLY).toBe(429);
  hangUp();
  await expect.poll(status, PATIENTLY).toBe(200);
  await server.checkMemory();
});
