import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { serve, stuckRun } from "../../../test/serve.js";
import { NoticeStream } from "./notice-stream.js";
import { MAX_STREAMS } from "./notice-streams.js";

const EVENTS = "/api/v1/events";

async function connect(url: string, headers = {}) {
  const response = await fetch(`${url}/api/v1/stream`, { headers });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  /** Every event so far, once there is one of this type. Without a type, once the stream has ended. */
  async function until(type?: string) {
    while (!(text.includes(`event: ${type}\n`) && text.endsWith("\n\n"))) {
      const { done, value } = await reader.read();
      if (done) break;
      text += value;
    }
    const events = text.matchAll(/^(?:id: (\d+)\n)?event: (.*)\ndata: (.*)\n\n/gm);
    return [...events].map(([, id, type, data]) => ({ id, type, data: JSON.parse(data) }));
  }
  return { response, until, leave: () => reader.cancel() };
}

test("a client hears what is new, and which agents changed", async () => {
  const { url, request } = await serve();
  await request("POST", EVENTS, stuckRun("earlier", "r1"));
  const { response, until } = await connect(url);
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  await request("POST", EVENTS, [...stuckRun("a\nevent: forged", "r1"), { type: "heartbeat", agent: "b" }]);
  const agent = "a\nevent: forged";
  expect(await until("agents")).toMatchObject([
    { id: expect.any(String), type: "health.anomaly", data: { agent, severity: "medium", data: { type: "stuck" } } },
    { id: expect.any(String), type: "health.degraded", data: { agent } },
    { id: undefined, type: "agents", data: { agents: expect.arrayContaining([agent, "b"]) } },
  ]);
});

test("Last-Event-ID gives what was missed, but not imports or further alarms of an incident", async () => {
  const { url, request } = await serve();
  await request("POST", `${EVENTS}?import=true`, stuckRun("past", "r1"));
  await request("POST", EVENTS, [...stuckRun("a", "r1"), ...stuckRun("a", "r2")]);
  await request("POST", "/api/v1/processes/a/suspend");
  expect((await request("GET", "/api/v1/notifications?type=health.anomaly")).body.items).toHaveLength(3);
  const after = async (id: string) => (await connect(url, { "last-event-id": id })).until("process.suspended");
  const all = await after("0");
  expect(all.map(({ type }) => type)).toEqual(["health.anomaly", "health.degraded", "process.suspended"]);
  expect(await after(all[0].id)).toEqual(all.slice(1));
  expect((await request("GET", "/api/v1/stream", undefined, { "last-event-id": "x" })).status).toBe(400);
});

test("an id from another store silences nothing, and another server's commits are heard", async () => {
  const { url, database } = await serve();
  const other = await serve({ server: { database } });
  const { until } = await connect(url, { "last-event-id": "999999" });
  await other.request("POST", EVENTS, stuckRun("a", "r1"));
  expect(await until("health.anomaly")).toContainEqual(expect.objectContaining({ type: "health.anomaly" }));
});

test("clients are bounded, one that leaves makes room, and closing ends the rest", async () => {
  const { url, server, request } = await serve();
  expect((await request("HEAD", "/api/v1/stream")).status).toBe(200);
  const [first, ...rest] = await Promise.all(Array.from({ length: MAX_STREAMS }, () => connect(url)));
  expect((await request("GET", "/api/v1/stream")).status).toBe(429);
  await first.leave();
  await expect.poll(async () => (await connect(url)).response.status, { timeout: 20_000 }).toBe(200);
  await server.close();
  expect(await Promise.all(rest.map(({ until }) => until()))).toEqual(rest.map(() => []));
});

function backlog(total: number) {
  const notices = Array.from({ length: total }, (_, index) => ({ seq: index + 1, type: "t", createdAt: 0 }));
  return { noticesAfter: async (seq: number, limit: number) => notices.slice(seq, seq + limit) };
}

test("a slow client misses nothing, and is kept alive", async () => {
  let text = "";
  const write = (chunk: Buffer, _: string, done: () => void) => {
    text += chunk;
    setImmediate(done);
  };
  const stream = new NoticeStream(backlog(250), new Writable({ write, highWaterMark: 1 }), 0, 60_000);
  await Promise.all([stream.wake(["b"]), stream.wake(["a", "b"])]);
  stream.keepAlive();
  expect(text.match(/^id: /gm)).toHaveLength(250);
  expect(text).toMatch(/event: agents\ndata: {"agents":\["a","b"\]}\n\n: keep-alive\n\n$/);
});

test("a client that takes nothing is given one page, and dropped", async () => {
  const client = new Writable({ write: () => undefined, highWaterMark: 1 });
  await new NoticeStream(backlog(10_000), client, 0, 1).wake();
  expect(client.destroyed).toBe(true);
  expect(client.writableLength).toBeLessThan(10_000);
});
