import { expect, test } from "vitest";
import { startRelay } from "../../../test/relay.js";
import { serve, stuckRun } from "../../../test/serve.js";
import { OrchestrationClient } from "./orchestration-client.js";

const STREAM = { "content-type": "text/event-stream" };

test("gives notices as they happen, goes on after a cursor, and ends on its signal", async () => {
  const client = new OrchestrationClient({ url: (await serve()).url });
  const stream = client.streamNotices({ onOpen: () => void client.sendEvents(stuckRun("orders", "r1")) });
  const { value: first } = await stream.next();
  expect(first).toMatchObject({ type: "health.anomaly", agent: "orders", data: { type: "stuck" } });
  await stream.return();

  await client.suspendProcess("orders");
  const controller = new AbortController();
  const types = [];
  for await (const { type } of client.streamNotices({ cursor: first.cursor, signal: controller.signal })) {
    types.push(type);
    if (type === "process.suspended") controller.abort();
  }
  expect(types.at(-1)).toBe("process.suspended");
  expect(types).not.toContain("health.anomaly");
});

test("reconnects from the last whole event, however the bytes are cut", async () => {
  const { url, requests } = await startRelay(undefined, async (_, response, count) => {
    if (count === 2) return response.writeHead(503).end();
    response.writeHead(200, STREAM);
    const text = `id: ${count}\r\nevent: agents\r\ndata: {"agents":["é${count}"]}\r\n\r\n: keep-alive\n\nid: 9\ndata: {"cut`;
    for (const byte of Buffer.from(text)) await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
    response.end();
  });
  const seen = [];
  for await (const event of new OrchestrationClient({ url }).streamNotices()) if (seen.push(event.agents) === 2) break;
  expect(seen).toEqual([["é1"], ["é3"]]);
  expect(requests.map(({ headers }) => headers["last-event-id"])).toEqual([undefined, "1", "1"]);
});

test("fails at once with a wrong token, or with something that is no stream", async () => {
  const { url } = await serve({ server: { tokens: { admin: "admin-0123456789" } } });
  await expect(new OrchestrationClient({ url }).streamNotices().next()).rejects.toMatchObject({ status: 401 });
  const page = await startRelay(undefined, (_, response) => response.end("<html>"));
  await expect(new OrchestrationClient(page).streamNotices().next()).rejects.toMatchObject({ code: "invalid_answer" });
});
