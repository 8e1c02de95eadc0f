import { expect, test } from "vitest";
import { destinationWith, finding, notice, startDesk } from "../../../test/notices.js";
import { startReceiver, startSlack } from "../../../test/receivers.js";
import { NOTICE_TYPES } from "../../core/config/server-schema.js";
import { sendSlack } from "./slack.js";

async function post(message, link?: string) {
  const { url, posted, refused } = await startSlack();
  await sendSlack(destinationWith({ type: "slack", url }), message, { now: () => 0 }, link);
  expect(refused).toEqual([]);
  return posted[0];
}

const saying = (text) => notice("health.anomaly", { agent: text, data: finding({ description: text, run: text }) });

test("an anomaly says who, what and where, with a link", async () => {
  const { blocks } = await post(notice("health.anomaly"), "https://telltale.example.com");
  expect(blocks.flatMap((block) => block.elements ?? block.text).map(({ text }) => text)).toEqual([
    "orders: stuck (high)",
    "search was called 3 times in a row.",
    "Run r1, step 6. Incident i1",
    "<https://telltale.example.com/#/incidents/i1|Acknowledge or silence>",
    expect.stringMatching(/^<https:\/\/telltale.example.com\/#\/agents\/\w+\/runs\/.+\|Open in Telltale>$/),
  ]);
});

test.each(NOTICE_TYPES)("%s makes a message that names the agent", async (type) => {
  const { text } = await post(notice(type));
  expect(text).toContain("orders");
  expect(text).not.toMatch(/undefined|\[object/);
});

test("an agent's text can neither mention, link nor format", async () => {
  const message = await post(saying("<!channel> <https://example.com|*docs*> &lt; \u202e"));
  expect(message.blocks[1].text).toEqual({
    type: "plain_text",
    text: "&lt;!channel&gt; &lt;https://example.com|*docs*&gt; &amp;lt; \\u202e",
    emoji: false,
  });
  expect(message).toMatchObject({ mrkdwn: false, unfurl_links: false });
  expect(JSON.stringify(message)).not.toMatch(/[<>]|"type":"mrkdwn"/);
});

test.each(["x", "&", "a<", "🔁"])("a flood of %s is cut to the limits, between whole characters", async (piece) => {
  const { text, blocks } = await post(saying(piece.repeat(50_000)));
  for (const each of [text, blocks[0].text.text, blocks[1].text.text]) {
    expect(each.replace(/x|a(?!m)|&amp;|&lt;|🔁/gu, "")).toBe("…");
  }
});

test("a burst goes out at one message a second, in order", async () => {
  const desk = await startDesk({});
  const { url, posted, refused } = await startSlack(() => desk.time);
  desk.config = { notifications: [{ type: "slack", url }] };
  for (const agent of ["a", "b", "c"]) await desk.announce("health.anomaly", { agent });
  desk.start();
  await desk.pass(999);
  expect(posted).toHaveLength(1);
  await desk.pass(1);
  await desk.pass(1000);
  expect([posted.map(({ text }) => text[0]), refused]).toEqual([["a", "b", "c"], []]);
});

test("Slack's refusal is final, and its code is the reason", async () => {
  const { url } = await startReceiver((_, response) => void response.writeHead(404).end("no_service"));
  const desk = await startDesk({ notifications: [{ type: "slack", url }] });
  await desk.announce("health.anomaly");
  await desk.start().idle();
  expect(await desk.deliveries()).toMatchObject([{ status: "dead", reason: "it answered 404 (no_service)" }]);
});

test("a message that comes late says when it happened", async () => {
  const { blocks } = await post(notice("health.recovered", { createdAt: -3_600_000 }));
  expect(blocks.at(-1).elements[0].text).toBe("Delayed: it happened at 1969-12-31T23:00:00.000Z.");
});
