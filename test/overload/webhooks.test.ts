import { expect, test } from "vitest";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { IS_FULL, LIMIT, PATIENCE } from "../faults/form.js";
import { startReceiver } from "../receivers.js";
import { serve, stuckRun } from "../serve.js";
import { range } from "./capped.js";

const AGENTS = IS_FULL ? 1000 : 20;

test("webhooks that hang, fail or answer 429 delay neither ingest nor another destination", LIMIT, async () => {
  const held = [];
  let isMended = false;
  const receivers = {
    hanging: await startReceiver((_, response) => (isMended ? 200 : void held.push(response))),
    failing: await startReceiver(() => (isMended ? 200 : 500)),
    limiting: await startReceiver((_, response) => void response.writeHead(429, { "retry-after": "3600" }).end()),
    sound: await startReceiver(),
  };
  const { hanging, failing, limiting, sound } = receivers;
  const notifications = Object.entries(receivers).map(([name, { url }]) => ({ name, url, events: ["health.anomaly"] }));
  const client = new OrchestrationClient({ url: (await serve({ notifications })).url, timeoutMs: PATIENCE.timeout });
  const idsAt = ({ requests }) => new Set(requests.map(({ headers }) => headers["webhook-id"]));
  const ingest = async (n: number) =>
    expect(await client.sendEvents(stuckRun(`agent-${n}`, "r"))).toMatchObject({ accepted: 8, findings: [{}] });

  await ingest(0);
  await expect.poll(() => Object.values(receivers).every((each) => idsAt(each).size === 1), PATIENCE).toBe(true);
  for (const n of range(AGENTS - 1, 1)) await ingest(n);
  await expect.poll(() => idsAt(sound).size, PATIENCE).toBe(AGENTS);
  // Had anything waited for the hanging one, each message would have cost it a try that ran out.
  expect(hanging.requests.length).toBeLessThan(AGENTS / 2);
  expect(held.filter(({ destroyed }) => !destroyed).length).toBeLessThanOrEqual(1);
  // A message that fails does not hold up those behind it.
  await expect.poll(() => idsAt(failing).size, PATIENCE).toBe(AGENTS);
  expect([sound.requests.length, limiting.requests.length]).toEqual([AGENTS, 1]);

  isMended = true;
  for (const response of held) response.end();
  const deliveriesTo = async (name: string) => {
    const { items } = await client.listNotifications({ type: "health.anomaly", limit: 1000 });
    return items.flatMap(({ deliveries }) => deliveries.filter(({ destination }) => destination === name));
  };
  for (const name of ["hanging", "failing"]) {
    const sentIds = async () =>
      (await deliveriesTo(name)).filter(({ status }) => status === "sent").map(({ id }) => id);
    await expect.poll(sentIds, { ...PATIENCE, interval: 250 }).toHaveLength(AGENTS);
    expect(idsAt(receivers[name])).toEqual(new Set(await sentIds()));
  }
  const waiting = await deliveriesTo("limiting");
  expect(waiting.map(({ status }) => status)).toEqual(Array(AGENTS).fill("pending"));
  expect(waiting.at(-1)).toMatchObject({ attempts: 1, reason: "it answered 429" });
  expect(limiting.requests).toHaveLength(1);
});
