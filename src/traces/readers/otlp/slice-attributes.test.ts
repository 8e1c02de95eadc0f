import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { agent, chat, eventsOf, request, span, TRACE_ID } from "../../../../test/otlp-spans.js";
import { readRequest } from "./request.js";
import { sliceAt } from "./slice-attributes.js";

test.each([
  [
    { "service.version": "1.4", "deployment.environment.name": "prod" },
    { version: "1.4", environment: "prod" },
  ],
  [
    { "deployment.environment": "test", "enduser.id": 42 },
    { environment: "test", user: "42" },
  ],
  [
    { "user.id": "ada", "tag.tags": ["beta"], metadata: '{"plan":"pro","langgraph_step":2,"cart":{"items":1}}' },
    { user: "ada", tags: { beta: "true", plan: "pro" } },
  ],
  [
    { "ai.telemetry.metadata.userId": "ada", "ai.telemetry.metadata.sessionId": "s", "ai.telemetry.metadata.seats": 3 },
    { user: "ada", tags: { seats: "3" } },
  ],
  [{ "traceloop.association.properties.user_id": "ada" }, { user: "ada" }],
  [{ "user.id": "__REDACTED__", "telemetry.sdk.version": "2", metadata: "plain text" }, undefined],
])("%j gives the slice %j", (attributes, slice) => {
  expect(sliceAt(attributes)).toEqual(slice);
});

test("a run takes its slice from its own span, the spans around it and the resource", () => {
  const sent = request(
    span([1, 0, 0, 9], { "enduser.id": "ada" }),
    agent([2, 1, 1, 8], "shop", { "gen_ai.agent.version": "7" }),
    chat([3, 2, 2, 3], { "tag.tags": ["beta"] }),
  );
  for (const { resource } of sent.resourceSpans) {
    for (const [key, stringValue] of Object.entries({ "service.version": "1", "deployment.environment.name": "prod" }))
      resource.attributes.push({ key, value: { stringValue } });
  }
  const [start] = eventsOf(...[...readRequest(sent)].map((entry) => entry.span));
  expect(start).toMatchObject({ version: "7", environment: "prod", user: "ada", tags: { beta: "true" } });
});

test("under capture: none, a held span keeps no user or tag, and its run is still found by them", async () => {
  const { spans, store, views, pass } = await fleetWith({ capture: "none" });
  const attributes = { "user.id": "ada-lovelace", metadata: { city: "Marylebone" } };
  const sent = [agent([1, 0, 0, 9], "shop", attributes), chat([2, 1, 1, 8], attributes)];
  await spans.accept([sent[1]]);
  const held = await store.transaction((tx) => tx.lockTrace(TRACE_ID));
  expect([held.spans.length, /ada-lovelace|Marylebone/.test(JSON.stringify(held))]).toEqual([1, false]);
  await spans.accept([sent[0]]);
  await pass(60);
  expect((await views.runs({ user: "ada-lovelace", tag: ["city=Marylebone"], limit: 9 })).items).toHaveLength(1);
});
