import { expect, test } from "vitest";
import { FAKE_PASSWORD } from "../../test/fake-secrets.js";
import { startReceiver } from "../../test/receivers.js";
import { postWebhook } from "./webhook.js";

const BODY = { type: "health.anomaly", timestamp: "2026-03-02T09:00:00.000Z", data: { text: "café" } };
const MESSAGE = { id: "f1", ...BODY };

function answering(...statuses: number[]) {
  return startReceiver((_request, response) => {
    response.setHeader("retry-after", "0.01").setHeader("location", "/elsewhere");
    return statuses.shift();
  });
}

test("a message is posted as JSON, and tried again under the same id after 429 and 5xx", async () => {
  const { url, requests } = await answering(429, 503, 204);
  expect(await postWebhook(`${url}/hook?a=1`, MESSAGE)).toBeUndefined();
  const request = {
    path: "/hook?a=1",
    headers: { "content-type": "application/json", "webhook-id": "f1" },
    json: BODY,
  };
  expect(requests).toMatchObject([request, request, request]);
});

test.each([
  ["gives up after three tries", [500, 500, 500], "it answered 500"],
  ["does not repeat a refusal", [401], "it answered 401"],
  ["follows no redirect", [307], "it answered 307"],
])("it %s", async (_name, statuses, reason) => {
  const { url, requests } = await answering(...statuses);
  expect(await postWebhook(url, MESSAGE)).toContain(reason);
  expect(requests).toHaveLength(statuses.length);
});

test("a lost connection is tried again, and the reason does not give the URL away", async () => {
  const { url, requests } = await startReceiver((_request, response) => void response.destroy());
  const reason = await postWebhook(`${url}/${FAKE_PASSWORD}`, MESSAGE);
  expect(reason).toMatch(/could not be reached/);
  expect(reason).not.toContain(FAKE_PASSWORD);
  expect(requests).toHaveLength(3);
});

test("a user and a password in the URL become a header", async () => {
  const { url, requests } = await startReceiver();
  await postWebhook(url.replace("//", `//ann:${encodeURIComponent("é@1")}@`), MESSAGE);
  expect(requests[0].headers.authorization).toBe(`Basic ${Buffer.from("ann:é@1").toString("base64")}`);
});
