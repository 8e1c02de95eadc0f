import { expect, test } from "vitest";
import { startReceiver } from "../../../test/receivers.js";
import { serve, stuckRun } from "../../../test/serve.js";
import { OrchestrationClient } from "../client/orchestration-client.js";
import { HealthMonitor } from "../monitor/health-monitor.js";
import { linkTo, viewOf } from "./links.js";

const PATIENTLY = { timeout: 20_000 };

async function linksSent(server: object, agent = "team/orders", run = "r 1|>") {
  const { url, requests } = await startReceiver();
  const notifications = ["webhook", "slack", "alertmanager"].map((type) => ({ type, url: `${url}/${type}` }));
  const client = new OrchestrationClient(await serve({ notifications, server }));
  const { findings } = await client.sendEvents(stuckRun(agent, run));
  const first = (type: string) => requests.find(({ path }) => path.startsWith(`/${type}`))?.json;
  await expect.poll(() => notifications.every(({ type }) => first(type)), PATIENTLY).toBe(true);
  const slack = /^<(.*)\|Open in Telltale>$/.exec(first("slack").blocks.at(-1).elements.at(-1).text)?.[1];
  return {
    client,
    requests,
    id: findings[0].id,
    links: [first("webhook").url, slack, first("alertmanager")[0].generatorURL],
  };
}

test("each kind of destination links an anomaly to its finding, and a pause to its agent", async () => {
  const { client, requests, id, links } = await linksSent({ publicUrl: "https://ops.example.com/telltale" });
  const agent = "https://ops.example.com/telltale/#/agents/team%2Forders";
  expect(links).toEqual(Array(3).fill(`${agent}/runs/r%201%7C%3E?finding=${id}`));
  await client.suspendProcess("team/orders");
  await expect
    .poll(() => requests.find(({ json }) => json.type === "process.suspended")?.json.url, PATIENTLY)
    .toBe(agent);
});

test("without a public URL, a server links to its own address", async () => {
  const { links } = await linksSent({});
  expect(links).toEqual(Array(3).fill(expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/#\/agents\/team/)));
});

test("a link too long for Slack is not cut, but leads to the fleet", async () => {
  const { links } = await linksSent({ publicUrl: "https://ops.example.com" }, "語".repeat(200), "語".repeat(200));
  expect(links[1]).toBe("https://ops.example.com/");
});

test("a library has nowhere to link to", async () => {
  const { url, requests } = await startReceiver();
  const monitor = new HealthMonitor({ agent: "a", notifications: [{ url }], logger: null });
  for (const event of stuckRun("a", "r")) monitor.record(event);
  await monitor.close();
  expect(Object.keys(requests[0].json)).toEqual(["type", "timestamp", "data"]);
});

test("a link holds no password, and any name has one", () => {
  expect(linkTo("https://me:hidden@ops.example.com/a/?b#c", viewOf("\ud800", { id: "f" }))).toBe(
    "https://ops.example.com/a/#/agents/%EF%BF%BD",
  );
});
