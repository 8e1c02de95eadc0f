import { describe, expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import { ConfigError } from "./config-error.js";
import { changeConfig, configWarnings, parseConfig, settingsFor } from "./parse-config.js";

const parse = (input: unknown, base?: object) => parseConfig(input, BUILT_IN_DETECTORS, base);
const settings = (input: unknown, agent?: string) => settingsFor(parse(input), agent);

test("the defaults of health", () => {
  expect(settings(undefined).health).toEqual({
    enabled: true,
    stuckThreshold: 3,
    loopWindow: 20,
    loopMinRepeats: 2,
    emptyThreshold: 3,
    emptyMaxChars: 10,
    silentReplies: [],
    errorWindow: 10,
    errorRateThreshold: 0.5,
    onAnomaly: "log",
    cooldown: 300,
    remindEvery: 14_400,
    recoveryRuns: 3,
    recoveryTime: 600,
    harmLasts: 86_400,
  });
});

describe("bounds", () => {
  test.each([
    ["enabled", [false], ["sometimes"]],
    ["stuckThreshold", [2, 10_000], [1, 2.5, 10_001, "many", Number.NaN]],
    ["loopWindow", [4, 1000], [3, 1001]],
    ["loopMinRepeats", [2, 10], [1]],
    ["emptyThreshold", [2], [1]],
    ["emptyMaxChars", [0], [-1]],
    ["silentReplies", [["OK"]], [[{}]]],
    ["errorWindow", [2], [1, 1 / 0]],
    ["errorRateThreshold", [0.001, 1], [0, 1.001, "50%"]],
    ["onAnomaly", ["log", "pause", "escalate"], ["stop", 1]],
    ["cooldown", [0, 0.5], [-1, "soon", true]],
    ["escalation", [{ eventType: "a" }, { webhookUrl: "http://localhost:9/a" }], [{ webhookUrl: "ftp://a.b" }, "a"]],
  ])("health.%s", (key, allowed, refused) => {
    for (const value of allowed) expect(settings({ health: { [key]: value } }).health[key]).toEqual(value);
    for (const value of refused) {
      expect(() => parse({ health: { [key]: value } })).toThrow(new RegExp(`^health\\.${key}\\S* must `));
    }
  });

  test("the loop window holds its rounds, also once an agent's block is merged in", () => {
    expect(() => parse({ health: { loopMinRepeats: 11 } })).toThrow("at least 2 × loopMinRepeats (22), not 20");
    const config = { health: { loopWindow: 6 }, agents: { mail: { health: { loopMinRepeats: 4 } } } };
    expect(() => parse(config)).toThrow("agents.mail.health.loopWindow must be at least");
  });

  test("weights add up to 1", () => {
    const weighed = (weights: object) => parse({ healthScorecard: { weights } });
    expect(() => weighed({ reliability: 0.7, efficiency: 0.2, memoryHygiene: 0.1 })).not.toThrow();
    expect(() => weighed({ reliability: 0.5 })).toThrow("healthScorecard.weights must add up to 1, not 1.1");
  });

  test("a detector's own options", () => {
    expect(parse({ detectors: { stalled: { after: "5m" } } })).toEqual({ detectors: { stalled: { after: 300 } } });
    expect(() => parse({ detectors: { tool_error_rate: { threshold: 30 } } })).toThrow("from 0 to 1, not 30");
  });
});

test("keys may be in snake_case, and names of tools and agents stay as they are", () => {
  const written = {
    health: { stuck_threshold: "4", on_anomaly: "Pause", silent_replies: "NO_REPLY", enabled: "off" },
    tools: { get_User: { ignore_args: ["request_id"] } },
    agents: { night_Shift: { expect_every: "1h30m" } },
  };
  expect(parse(written)).toEqual({
    health: { stuckThreshold: 4, onAnomaly: "pause", silentReplies: ["NO_REPLY"], enabled: false },
    tools: { get_User: { ignoreArgs: ["request_id"] } },
    agents: { night_Shift: { expectEvery: 5400 } },
  });
});

describe("a mistake names the key and the fix", () => {
  test.each([
    [{ helth: {} }, 'helth is not a known key; the nearest valid one is "health"'],
    [
      { health: { stuck_treshold: 3 } },
      'health.stuck_treshold is not a known key; the nearest valid one is "stuckThreshold"',
    ],
    [{ stuckThreshold: 3 }, 'did you mean "health.stuckThreshold"?'],
    [{ detectors: { stuk: {} } }, 'the nearest valid one is "stuck"'],
    [{ agents: { a: { agents: {} } } }, "agents.a.agents is not a known key"],
    [{ tools: { a: { kind: "fetch" } } }, 'tools.a.kind must be one of read, write, send, poll, think, not "fetch"'],
    [{ health: { cooldown: 1, cool_down: 2 } }, "health.cool_down is set twice"],
    [{ health: true }, "health must be a map of keys, not true"],
    [["health"], "a config must be a map of keys"],
  ])("%j", (input, message) => {
    expect(() => parse(input)).toThrow(message);
  });

  test("once, though the value fails two checks", () => {
    expect(() => parse({ health: { stuckThreshold: 1e99 } })).toThrow(/^health\.stuckThreshold must [^\n]+$/);
  });

  test("and all are listed at once", () => {
    const mistaken = () => parse({ gaurd: {}, health: { loopWindow: 1, errorWindow: 1 } });
    expect(mistaken).toThrow(ConfigError);
    expect(mistaken).toThrow(/^gaurd .*\nhealth.loopWindow .*\nhealth.errorWindow .*$/);
  });
});

test("an agent's block outranks the config, which outranks the preset", () => {
  const config = {
    preset: "classic",
    facts: { maxPatientRepeats: 5 },
    health: { stuckThreshold: 4, cooldown: 0 },
    agents: { mail: { health: { stuckThreshold: 6 } }, plain: { preset: "default" } },
  };
  expect(settings(config, "mail").health).toMatchObject({ stuckThreshold: 6, cooldown: 0 });
  expect(settings(config, "constructor").health.stuckThreshold).toBe(4);
  expect(settings(config).facts).toMatchObject({ compareResults: false, failure: "keywords", maxPatientRepeats: 5 });
  expect(settings(config, "plain").facts.compareResults).toBe(true);
});

test.each(["constructor", "toString"])("an agent or a tool may be named %s", (name) => {
  const config = { agents: { [name]: { tools: { [name]: { exempt: true } } } } };
  expect(Object.entries(settings(config, name).tools)).toEqual([[name, { exempt: true }]]);
});

test.each(["agents", "tools"])("a block for __proto__ among the %s is refused, not dropped", (block) => {
  expect(() => parse({ [block]: { ["__proto__"]: {} } })).toThrow(`${block}.__proto__ cannot be used as a name`);
});

test("a change keeps the other keys, null resets one, and neither input is touched", () => {
  const base = parse({ health: { stuckThreshold: 4, cooldown: 0, errorWindow: 5 } });
  const before = structuredClone(base);
  const change = Object.freeze({ health: Object.freeze({ cooldown: null, error_window: 6, enabled: undefined }) });
  expect(parse(change, base)).toEqual({ health: { stuckThreshold: 4, errorWindow: 6 } });
  expect(base).toEqual(before);
});

describe("a live change", () => {
  const file = {
    $schema: "a",
    health: { errorWindow: 4 },
    agents: { mail: { health: { errorWindow: 6, cooldown: 1 } } },
  };
  const after = (change: object) => settingsFor(changeConfig(parse(file), change, BUILT_IN_DETECTORS, "mail"), "mail");

  test("outranks the agent's own block, for the keys that it names", () => {
    expect(after({ health: { error_window: 8 } }).health).toMatchObject({ errorWindow: 8, cooldown: 1 });
    expect(after({ health: { errorWindow: null } }).health.errorWindow).toBe(10);
  });

  test("that is the same file again changes nothing", () => {
    expect(after(file)).toEqual(settings(file, "mail"));
  });
});

test("escalate without a target earns a warning", () => {
  const warningsOf = (config: object) => configWarnings(parse(config));
  expect(warningsOf({ health: { onAnomaly: "escalate" } })).toEqual([expect.stringContaining("has no target")]);
  expect(warningsOf({ agents: { mail: { detectors: { stalled: { action: "escalate" } } } } })).toEqual([
    expect.stringMatching(/^agents.mail: escalate has no target/),
  ]);
  expect(warningsOf({ health: { onAnomaly: "escalate", escalation: { eventType: "page" } } })).toEqual([]);
});
