import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { destinationWith, finding, notice, SECRET } from "../../../test/notices.js";
import { freePort } from "../../../test/programs.js";
import { startReceiver } from "../../../test/receivers.js";
import { sendWebhook } from "./webhook.js";

const send = (entry, line = {}, message = notice("health.anomaly")) =>
  sendWebhook(destinationWith(entry), "msg_1", message, { now: Date.now, ...line });

test("the reference library verifies the signature, and only with the right secret", async () => {
  const { url, requests } = await startReceiver();
  const data = finding({ description: "naïve 検索 🔁" });
  expect(await send({ url, secret: SECRET }, {}, notice("health.anomaly", { data }))).toMatchObject({ result: "sent" });
  const [{ body, headers }] = requests;
  const timestamp = "1970-01-01T00:00:00.000Z";
  expect(new Webhook(SECRET).verify(body, headers)).toEqual({ type: "health.anomaly", timestamp, data });
  expect(() => new Webhook(`whsec_${btoa("x".repeat(32))}`).verify(body, headers)).toThrow(/signature/);
});

test("during a rotation, a receiver with either secret verifies it", async () => {
  const { url, requests } = await startReceiver();
  const [newer, other] = ["n", "x"].map((letter) => `whsec_${btoa(letter.repeat(32))}`);
  await send({ url, secret: [newer, SECRET] });
  const [{ body, headers }] = requests;
  const sentAt = new Date(Number(headers["webhook-timestamp"]) * 1000);
  const expected = [newer, SECRET].map((secret) => new Webhook(secret).sign("msg_1", sentAt, body));
  expect(headers["webhook-signature"]).toBe(expected.join(" "));
  for (const secret of [newer, SECRET]) expect(new Webhook(secret).verify(body, headers).type).toBe("health.anomaly");
  expect(() => new Webhook(other).verify(body, headers)).toThrow(/signature/);
});

test("custom headers are sent, but cannot replace the protocol's own", async () => {
  const { url, requests } = await startReceiver();
  await send({ url, headers: { Authorization: "Bearer abc", "Webhook-Id": "mine", "Content-Type": "text/xml" } });
  const own = { "webhook-id": "msg_1", "content-type": "application/json" };
  expect(requests[0].headers).toMatchObject({ authorization: "Bearer abc", ...own });
  expect(requests[0].headers).not.toHaveProperty("webhook-signature");
});

test("a password in the URL becomes basic authentication", async () => {
  const { port, requests } = await startReceiver();
  await send({ url: `http://ops:p%40ss%C3%A9@127.0.0.1:${port}/` });
  expect(requests[0].headers.authorization).toBe(`Basic ${Buffer.from("ops:p@ssé").toString("base64")}`);
});

test.each([
  [204, "sent"],
  [400, "refused"],
  [408, "unavailable"],
  [410, "gone"],
  [429, "overloaded"],
  [502, "overloaded"],
  [503, "unavailable"],
  [504, "overloaded"],
])("an answer of %i is %s", async (status, result) => {
  const { url } = await startReceiver(() => status);
  expect(await send({ url })).toEqual({ result, reason: `it answered ${status}` });
});

test("a redirect is not followed", async () => {
  const { url, requests } = await startReceiver(
    (_, response) => void response.writeHead(307, { location: "/b" }).end(),
  );
  expect(await send({ url })).toMatchObject({ result: "refused", reason: expect.stringMatching(/307.*redirect/) });
  expect(requests).toHaveLength(1);
});

test.each([
  ["120", 120_000],
  ["Thu, 01 Jan 1970 00:01:00 GMT", 60_000],
  ["soon", undefined],
])("Retry-After: %s means %s ms", async (header, waitMs) => {
  const { url } = await startReceiver((_, response) => void response.writeHead(429, { "retry-after": header }).end());
  expect((await send({ url }, { now: () => 0 })).waitMs).toBe(waitMs);
});

test("a receiver that never answers is given up on", async () => {
  const { url } = await startReceiver(() => undefined);
  const reason = "it did not answer within 0.05 s";
  expect(await send({ url }, { timeoutMs: 50 })).toEqual({ result: "unavailable", reason });
});

test.each([200, 500])("a body that never ends is not waited for after %i", async (status) => {
  const { url } = await startReceiver((_, response) => void response.writeHead(status).write("x".repeat(2 ** 20)));
  expect((await send({ url })).reason).toBe(`it answered ${status}`);
});

test("no reason repeats a secret", async () => {
  const echo = await startReceiver(({ path }, response) => void response.writeHead(404).end(path.slice(1)));
  const outcomes = [
    await send({ url: `${echo.url}/hunter_two` }),
    await send({ url: `http://127.0.0.1:${await freePort()}/hunter_two` }),
    await send({ url: "hunter_two" }),
    await send({ url: echo.url, headers: { "x-key": "hunter\n_two" } }),
    await send({ url: echo.url, secret: "whsec_hunter_two!" }),
  ];
  expect(outcomes.map(({ reason }) => reason)).toEqual([
    "it answered 404",
    "it could not be reached (ECONNREFUSED)",
    "its url is not valid",
    "one of its headers has a character that HTTP does not allow",
    "its secret is not whsec_ followed by base64",
  ]);
});
