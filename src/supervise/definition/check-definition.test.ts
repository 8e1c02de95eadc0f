import { expect, test } from "vitest";
import { ConfigError } from "../../core/config/config-error.js";
import { withCustomDetectors } from "../../guard/monitor/detector-list.js";
import { checkDefinition } from "./check-definition.js";

const handler = () => "done";
const model = "openai:gpt-5-mini";

test("fills in the defaults", () => {
  expect(checkDefinition({ name: "a", handler, runTimeout: null, journal: { level: null } })).toEqual({
    name: "a",
    handler,
    tools: {},
    maxSteps: 20,
    triggers: [],
    concurrency: 1,
    triggerDelivery: { maxRetries: 0 },
    maxConsecutiveFailures: 3,
    restartPolicy: "never",
    maxRestarts: 3,
    journal: { level: "checkpoint" },
    config: {},
  });
});

test("reads snake_case, and leaves payloads and variables as they are", () => {
  const checked = checkDefinition({
    name: "a",
    command: ["sleep", 5],
    env: { my_port: 80 },
    run_timeout: "1m30s",
    trigger_delivery: { max_retries: "2" },
    triggers: { interval: "10m", payload: { feed_url: null } },
    journal: "full",
    health: { on_anomaly: "pause", cooldown: "1h" },
  });
  expect(checked).toMatchObject({
    command: ["sleep", "5"],
    env: { my_port: "80" },
    runTimeout: 90,
    triggerDelivery: { maxRetries: 2 },
    triggers: [{ interval: 600, payload: { feed_url: null } }],
    journal: { level: "full" },
  });
  expect(checked.config).toEqual({ health: { onAnomaly: "pause", cooldown: 3600 } });
});

test.each([
  [{ restartPolicy: "on_failure" }, "on_failure", 3],
  [{ restart_policy: "on-failure", max_restarts: 0 }, "on_failure", 0],
  [{ restartPolicy: { maxRestarts: 7 } }, "on_failure", 7],
  [{ restartPolicy: { policy: "never" } }, "never", 3],
])("reads the restart policy %j", (written, restartPolicy, maxRestarts) => {
  expect(checkDefinition({ name: "a", handler, ...written })).toMatchObject({ restartPolicy, maxRestarts });
});

test("parts what a tool does from its settings", () => {
  const parameters = { type: "object", properties: { order_id: { type: "string", default: null } } };
  const tools = {
    refund: { parameters, execute: handler, approval: true, ignore_args: ["at"] },
    "get_*": { kind: "read" },
  };
  const checked = checkDefinition({ name: "a", model, tools });
  expect(checked.tools).toEqual({ refund: { parameters, execute: handler } });
  expect(checked.config.tools).toEqual({ refund: { approval: true, ignoreArgs: ["at"] }, "get_*": { kind: "read" } });
});

test("takes settings for a custom detector only if it is given", () => {
  const definition = { name: "a", handler, detectors: { rude: { action: "pause" } } };
  const detectors = withCustomDetectors([{ id: "rude", severity: "low", summary: "Rude.", on: {} }]);
  expect(checkDefinition(definition, detectors).config.detectors).toEqual({ rude: { action: "pause" } });
  expect(() => checkDefinition(definition)).toThrow("detectors.rude is not a known key");
});

test.each([
  [{}, "a process needs one of handler, command or model"],
  [{ handler, name: undefined }, "name is missing"],
  [{ handler, name: "two\nlines" }, "name must be a name"],
  [{ command: ["x"], model }, "model cannot stand beside command; keep one"],
  [{ comand: ["x"] }, /^comand is not a known key; the nearest valid one is "command"$/],
  [{ handler, stuckThreshold: 4 }, 'did you mean "health.stuckThreshold"?'],
  [{ handler, server: { port: 1 } }, "server is not a known key"],
  [{ handler: "./agent.js" }, "handler must be a function; in a file, use command"],
  [{ command: "python agent.py" }, "command must be a list"],
  [{ command: [] }, "command must be a program and its arguments"],
  [{ command: ["x"], instructions: "Hi" }, "instructions applies only to a model"],
  [{ command: ["x"], tools: { a: { command: ["y"] } } }, "tools.a.command applies only to a model"],
  [{ model: "llama3.2:3b" }, 'model needs "openai:" before its name, or the baseUrl'],
  [{ model, baseUrl: "localhost:11434" }, "baseUrl must be an http or https URL"],
  [{ model, apiKey: "not a key" }, /^apiKey must be ASCII text without spaces, and not empty$/],
  [{ model, tools: ["search"] }, "tools must be a map of keys"],
  [{ model, tools: { a: { description: "A." } } }, "tools.a needs one of execute or command"],
  [{ model, tools: { "a*": { execute: handler } } }, "so that a model can call it"],
  [{ model, tools: { a: { execute: handler, parameters: { type: "string" } } } }, "must be a JSON Schema"],
  [{ handler, concurrency: 0 }, "concurrency must be a whole number from 1 to 1000, not 0"],
  [{ handler, runTimeout: "soon" }, "runTimeout must be a duration"],
  [{ handler, restartPolicy: "always" }, 'restartPolicy must be one of never, on_failure, not "always"'],
  [{ handler, restartPolicy: { maxRestarts: 1 }, maxRestarts: 2 }, "maxRestarts is set in restartPolicy too"],
  [{ handler, triggers: [{ payload: 1 }] }, "triggers.0 needs one of cron or interval"],
  [{ handler, triggers: [{ interval: 0 }] }, "triggers.0.interval must be a duration"],
  [{ handler, triggers: [{ cron: "61 * * * *" }] }, "triggers.0.cron must be a cron expression"],
  [{ handler, triggers: [{ cron: "" }] }, "triggers.0.cron must be a cron expression"],
  [{ handler, triggers: [{ cron: "2099-01-01T09:00:00" }] }, "triggers.0.cron must be a cron expression"],
  [{ handler, triggers: [{ cron: "0 0 30 2 *" }] }, "triggers.0.cron names a date that never comes"],
  [{ handler, triggers: [{ cron: "@daily", timezone: "Mars/Base" }] }, "triggers.0.timezone must be a time zone"],
  [{ handler, triggers: [{ interval: 1, payload: { handler } }] }, "triggers.0.payload must be plain data"],
  [{ handler, concurrency: 0, health: { stuckThreshold: 1 } }, /^concurrency .*\nhealth.stuckThreshold must/],
])("refuses %j", (written, message) => {
  const check = () => checkDefinition({ name: "a", ...written });
  expect(check).toThrow(ConfigError);
  expect(check).toThrow(message);
});
