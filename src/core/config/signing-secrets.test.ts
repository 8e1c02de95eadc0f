import { expect, test, vi } from "vitest";
import { startReceiver } from "../../../test/receivers.js";
import { serve } from "../../../test/serve.js";
import { HealthMonitor } from "../../index.js";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import { parseConfigText } from "./config-text.js";
import { configWarnings, parseConfig } from "./parse-config.js";

const url = "https://example.com";
const secretOf = (bytes: number) => `whsec_${btoa("k".repeat(bytes))}`;
const parse = (config: object) => parseConfig(config, BUILT_IN_DETECTORS);
const warningsOf = (config: object) => configWarnings(parse(config)).map((warning) => warning.split(",")[0]);

test.each([
  ["24 bytes", secretOf(24), []],
  ["23 bytes in 32 characters", secretOf(23), ["notifications.0.secret has 23 bytes"]],
  ["18 bytes with no prefix", secretOf(18).slice(6), ["notifications.0.secret has 18 bytes"]],
  ["a list", [secretOf(32), secretOf(12)], ["notifications.0.secret.1 has 12 bytes"]],
  ["base64 that was cut", secretOf(33).slice(0, -3), ["notifications.0.secret is not whole base64"]],
])("the warnings of a secret: %s", (_, secret, warnings) => {
  expect(warningsOf({ notifications: [{ url, secret }] })).toEqual(warnings);
});

test("each short secret is named once, where it is written", () => {
  const secret = secretOf(16);
  const config = {
    health: { escalation: { webhookUrl: url, secret } },
    healthScorecard: { alerts: { webhooks: [{ url }, { url, secret: [secret] }] } },
    agents: { mail: { notifications: [{ url, secret }] }, orders: { expectEvery: "1h" }, empty: null },
  };
  expect(warningsOf(config)).toEqual([
    "healthScorecard.alerts.webhooks.1.secret.0 has 16 bytes",
    "health.escalation.secret has 16 bytes",
    "agents.mail.notifications.0.secret has 16 bytes",
  ]);
});

test("the library and the server log the warning without the secret", async () => {
  const config = { notifications: [{ url: (await startReceiver()).url, secret: secretOf(16) }] };
  const logger = { debug() {}, info() {}, warn: vi.fn(), error() {} };
  await new HealthMonitor({ ...config, logger }).close();
  await serve(config, { logger });
  const logged = JSON.stringify(logger.warn.mock.calls);
  expect(logged.match(/secret has 16 bytes/g)).toHaveLength(2);
  expect(logged).not.toContain("a2tr");
});

test.each([
  ["secret: []", "secret must be whsec_ and base64, or a list"],
  ["secret: [hushhushhushhush, hush!]", "secret.1 must be whsec_ and base64"],
  ["secret: [[hushhushhushhush]]", "secret must be whsec_ and base64"],
  ["secret: { new: hushhushhushhush }", "secret must be whsec_ and base64"],
  ["secret: hushhushhushhush hushhushhushhush", "secret must be whsec_ and base64, or a list"],
  ["secrets: [hushhushhushhush]", 'the nearest valid one is "secret"'],
  ["- secret: [hushhushhushhush, hushhushhushhush]", "escalation must be a map of keys"],
])("%s is refused, and no secret is quoted", (line, message) => {
  const read = () => parseConfigText(`health:\n  escalation:\n    ${line}`, "telltale.yaml", BUILT_IN_DETECTORS, {});
  expect(read).toThrow(message);
  expect(read).not.toThrow("hush");
});
