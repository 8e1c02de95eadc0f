// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config's own variables look like a template's
import { describe, expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import { parseConfigText } from "./config-text.js";

const read = (text: string, env = {}) => parseConfigText(text, "t.yaml", BUILT_IN_DETECTORS, env);

const CONFIG = {
  health: { stuckThreshold: 4, silentReplies: ["a // b /* c */"] },
  tools: { "job_*": { kind: "poll" } },
};
const YAML =
  'health:\n  stuckThreshold: 4\n  silentReplies:\n    - "a // b /* c */"\ntools:\n  "job_*":\n    kind: poll\n';
const JSON_TEXT = JSON.stringify(CONFIG, null, 2);

test.each([
  ["YAML", YAML],
  ["CRLF and a byte-order mark", `\ufeff${YAML.replaceAll("\n", "\r\n")}`],
  ["document marks", `---\n${YAML}...\n`],
  ["tabs", YAML.replaceAll("  ", "\t")],
  ["no-break spaces", YAML.replaceAll("  ", "\u00a0\u00a0").replace(": 4", ":\u00a04")],
  ["curly quotes", YAML.replace('"job_*"', "“job_*”")],
  ["a code fence", `\`\`\`yaml\n${YAML}\`\`\`\n`],
  ["an empty block", `${YAML}guard:\n`],
  ["JSON", JSON_TEXT],
  ["JSON on one line", JSON.stringify(CONFIG)],
  ["JSON with tabs", JSON.stringify(CONFIG, null, "\t")],
  ["JSON with trailing commas", JSON_TEXT.replace('"poll"', '"poll",').replace('*/"', '*/",')],
  ["JSON with comments", `// It's "ours"\n${JSON_TEXT.replace("4,", '4, // four\n/* "a":\n1 */')} // end`],
])("a config reads the same with %s", (_name, text) => {
  expect(read(text)).toEqual(CONFIG);
});

test("a file with nothing in it sets nothing", () => {
  expect([read(""), read("# later\n"), read("{}")]).toEqual([{}, {}, {}]);
});

test("an unquoted URL in braces is no comment", () => {
  const { health } = read("{ health: { escalation: { webhookUrl: https://example.com//a } } }");
  expect(health.escalation.webhookUrl).toBe("https://example.com//a");
});

test("anchors share a block", () => {
  const { agents } = read("agents:\n  a: &slow\n    expectEvery: 1h\n  b:\n    <<: *slow\n    preset: classic\n");
  expect(agents.b).toEqual({ expectEvery: 3600, preset: "classic" });
});

describe("variables", () => {
  test("named like a member of every object are not set", () => {
    expect(() => read("health:\n  silentReplies: ${constructor}")).toThrow("is not set in the environment");
    expect(read("health:\n  silentReplies: ${toString:-ok}").health.silentReplies).toEqual(["ok"]);
  });

  test("expand in values of any type, with a fallback and an escape", () => {
    const text = "health:\n  stuckThreshold: ${N}\n  cooldown: ${WAIT:-2}m\n  silentReplies: ['${N}!', '$${N}', $N]";
    expect(read(text, { N: "5" }).health).toEqual({
      stuckThreshold: 5,
      cooldown: 120,
      silentReplies: ["5!", "${N}", "$N"],
    });
  });

  test("add no keys, and are not expanded again", () => {
    const value = "a\nguard: {mode: observe} ${B}";
    expect(read("health:\n  silentReplies: ${A}", { A: value })).toEqual({ health: { silentReplies: [value] } });
  });

  test("must be set, except in a comment", () => {
    expect(() => read("# ${OLD}\nhealth:\n  cooldown: ${WAIT}")).toThrow(
      /^t.yaml:3: health.cooldown uses \$\{WAIT\}, which is not set in the environment$/,
    );
  });
});

describe("a mistake names its line", () => {
  test.each([
    ["health:\n  cooldown: 0\n  stuk: 3", 't.yaml:3: health.stuk is not a known key; the nearest valid one is "'],
    ["\r\nhealth:\r\n  stuck_threshold: 1", "t.yaml:3: health.stuckThreshold must be a whole number from 2"],
    ["agents:\n  a_b: {}\n  ab:\n    guard:\n      mode: off", "t.yaml:5: agents.ab.guard.mode must be one of"],
    ["health:\n  silentReplies:\n    - a\n    - {}", "t.yaml:4: health.silentReplies.1 must be text"],
    ['/* a\nb */ {\n  "preset": "old"\n}', "t.yaml:3: preset must be one of default, classic"],
    ["health:\n  cooldown: 1\n  cooldown: 2", "t.yaml:3: not valid YAML or JSON: Map keys must be unique"],
    ["guard:\n  mode: nudge\nhealth:\n\tcooldown: 1", "t.yaml:4: not valid YAML or JSON: Tabs are not allowed"],
    [
      "tools:\n  *_status:\n    kind: poll",
      "t.yaml:2: not valid YAML or JSON: *_status: names no anchor; put a pattern",
    ],
    ["health: {}\n---\nguard: {}", "t.yaml:2: not valid YAML or JSON: it holds several documents"],
    ['{\n  "health": {', "t.yaml:2: not valid YAML or JSON"],
    ["just some words", "t.yaml:1: a config must be a map of keys"],
  ])("%j", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  test("and several come in the order of the file", () => {
    expect(() => read("guard:\n  mode: 1\nhelth: {}\npreset: 1")).toThrow(/^t.yaml:2: .*\nt.yaml:3: .*\nt.yaml:4: /);
  });
});
