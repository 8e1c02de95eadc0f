// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config's own variables look like a template's
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import { parseConfigText } from "./config-text.js";
import { configJsonSchema, describeConfigKey } from "./json-schema.js";
import { DEFAULT_SETTINGS } from "./settings.js";

const schema = configJsonSchema(BUILT_IN_DETECTORS);
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const ENV = { N: "5", MODE: "nudge", HOOK: "https://example.com/a" };
const read = (config: object) => parseConfigText(JSON.stringify(config), "t.json", BUILT_IN_DETECTORS, ENV);

test("config.schema.json is current; `npx vitest run src/core/config -u` writes it again", async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../../config.schema.json");
});

test.each([
  DEFAULT_SETTINGS,
  { $schema: "./config.schema.json", preset: "classic", guard: null },
  { health: { stuck_threshold: 4, cooldown: "1h30m", escalation: { webhook_url: "http://localhost:9/a" } } },
  { detectors: { stalled: { after: 60, severity: "low" }, tool_error_rate: { min_calls: 5, enabled: false } } },
  { tools: { "mcp__*": { kind: "poll", ignoreArgs: ["id"] } }, budget: { maxCostPerDay: 2.5 } },
  { agents: { mail: { expect_every: "10m", health_scorecard: { floors: { reliability: { critical: 0.5 } } } } } },
  { health: { errorWindow: "${N}", cooldown: "${N}m", escalation: { webhookUrl: "${HOOK}" } } },
  { guard: { mode: "${MODE}" } },
])("the schema and the parser both accept config %#", (config) => {
  expect(validate(config), JSON.stringify(validate.errors)).toBe(true);
  expect(() => read(config)).not.toThrow();
});

test.each([
  { helth: {} },
  { health: { stuckThreshold: 1 } },
  { health: { stuck_threshold: 2.5 } },
  { health: { stuckThreshold: "many" } },
  { health: { enabled: "sometimes" } },
  { health: { errorRateThreshold: 0 } },
  { health: { onAnomaly: "stop" } },
  { health: { cooldown: "soon" } },
  { health: { cooldown: -1 } },
  { health: { escalation: { webhookUrl: "ftp://example.com" } } },
  { expectEvery: 0 },
  { detectors: { stuk: {} } },
  { detectors: { stuck: { after: 1 } } },
  { tools: { a: { kind: "fetch" } } },
  { agents: { mail: { health: { loopWindow: 3 } } } },
  { agents: { mail: { agents: {} } } },
])("the schema and the parser both refuse %j", (config) => {
  expect(validate(config)).toBe(false);
  expect(() => read(config)).toThrow("t.json:1: ");
});

test("editors are shown defaults and descriptions", () => {
  expect(schema.properties.health.properties.stuckThreshold.default).toBe(3);
  expect(schema.properties.detectors.properties.stalled.properties.after.default).toBe(900);
  expect(describeConfigKey("health.cooldown")).toContain("is not listed again");
  expect(describeConfigKey("health.nothing")).toBe("");
});
