import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { parseConfigText } from "../../src/core/config/config-text.js";
import { configJsonSchema } from "../../src/core/config/json-schema.js";
import { PRESETS } from "../../src/core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../src/core/detectors/built-in.js";
import { EVENT_FIELDS, REQUIRED_FIELDS } from "../../src/core/events/event-fields.js";
import { parseEvent } from "../../src/core/events/parse-event.js";
import { parseLabels } from "../../src/traces/backtest/labels.js";
import { runNode } from "../e2e/running-node.js";
import { folderWith, ROOT } from "../e2e/telltale.js";
import { ENTRY_POINTS } from "./entry-points.js";
import { ALL_PAGES, examples, pathOf, textOf } from "./pages.js";

/** The pages whose examples say in comments what they print. */
const PRINTING = ["library", "guard", "configuration", "scorecards"];
/** What the examples that are fragments take for granted, as types. The tests that run them give the values. */
const GIVEN = {
  "adapters-2": `import { generateText, type LanguageModel, stepCountIs, streamText, ToolLoopAgent, type ToolSet } from "ai";
    declare const model: LanguageModel, tools: ToolSet, prompt: string, save: (text: string) => void;`,
  "adapters-3": 'import { type Agent, Runner, run } from "@openai/agents"; declare const agent: Agent;',
  "adapters-4": `import { MessagesAnnotation, StateGraph } from "@langchain/langgraph"; import { createAgent } from "langchain";
    declare const model: string, tools: []; const builder = new StateGraph(MessagesAnnotation);`,
  "notifications-1": "declare const rawBody: string, headers: Record<string, string>;",
  "reports-1": 'declare const run: import("agent-telltale").Run;',
  "runtime-2": 'declare const client: import("agent-telltale").OrchestrationClient;',
};
const ENV = {
  ONCALL_WEBHOOK: "https://example.com/a",
  SLACK_WEBHOOK_URL: "https://example.com/b",
  WEBHOOK_SECRET: `whsec_${"a".repeat(32)}`,
  OLD_WEBHOOK_SECRET: `whsec_${"b".repeat(32)}`,
  ALERT_TOKEN: "c",
};

const node = (args: string[], cwd: string) => spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
const readYaml = (text: string) => parseConfigText(text, "telltale.yaml", BUILT_IN_DETECTORS, ENV);

describe("the TypeScript examples", () => {
  test("have no type error", () => {
    const paths = Object.fromEntries(Object.entries(ENTRY_POINTS).map(([name, path]) => [name, [path]]));
    const { compilerOptions } = JSON.parse(readFileSync(join(ROOT, "tsconfig.json"), "utf8"));
    const { rootDir, outDir, emitDeclarationOnly, declaration, ...checks } = compilerOptions;
    const folder = folderWith({
      ...Object.fromEntries(
        examples("ts|js", ALL_PAGES).map(({ name, code }) => [`${name}.mts`, `${GIVEN[name] ?? ""}\n${code}`]),
      ),
      "tsconfig.json": {
        compilerOptions: { ...checks, paths, noEmit: true, typeRoots: [join(ROOT, "node_modules/@types")] },
      },
    });
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
    expect(node([join(ROOT, "node_modules/typescript/bin/tsc")], folder)).toMatchObject({ stdout: "", status: 0 });
  });

  test.each(examples("ts", PRINTING))("$name prints what its comments say", ({ code }) => {
    const [{ contents }] = buildSync({
      stdin: { contents: code, loader: "ts", resolveDir: ROOT },
      ...{ bundle: true, write: false, format: "esm", platform: "node", alias: ENTRY_POINTS },
      banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    }).outputFiles;
    const folder = folderWith({
      "example.mjs": contents,
      "telltale.yaml": examples("yaml", ["configuration"])[0].code,
    });
    const said = [...code.matchAll(/^console\.log\(.*; \/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
    expect(said).not.toEqual([]);
    expect(node(["example.mjs"], folder)).toMatchObject({ stdout: said.join(""), status: 0 });
  });

  // From the project's root, the package's name leads to its own build.
  const runBuilt = (input: string) => runNode(["--input-type=module"], { input, cwd: ROOT });

  test("that of the metrics prints its agent's series", async () => {
    const [{ code }] = examples("ts", ["metrics"]);
    expect(await runBuilt(code)).toMatchObject({ stdout: expect.stringContaining('agent="orders"'), status: 0 });
  });

  test("that of the server starts one and closes it", async () => {
    const [{ code }] = examples("ts", ["server"]);
    const config = join(folderWith({ "telltale.yaml": "server:\n  port: 0\n" }), "telltale.yaml");
    expect(await runBuilt(code.replace('"telltale.yaml"', JSON.stringify(config)))).toMatchObject({ status: 0 });
  });
});

// Manifests are loaded beside their reader, and the YAML among the reports is a GitHub workflow.
const CONFIGS = examples("yaml").filter(({ name }) => !/^(manifests|reports)-/.test(name));

test.each(CONFIGS)("the config $name loads", ({ code }) => {
  expect(readYaml(code)).not.toEqual({});
});

test.each([...examples("csv"), ...examples("json", ["tuning"])])("the labels $name are read", ({ code }) => {
  expect(parseLabels(code, "labels")).toMatchObject({
    labels: expect.arrayContaining([expect.anything()]),
    problems: [],
    warnings: [],
  });
});

test("the classic preset and the error are shown as they are", () => {
  expect(examples("yaml", ["configuration"]).map(({ code }) => readYaml(code))).toContainEqual(PRESETS.classic);
  const [{ code: error }] = examples("text", ["configuration"]);
  expect(() => readYaml("\nhealth:\n  stuckTreshold: 4")).toThrow(error.trim());
});

test("the events are valid, and every field of every type is listed", () => {
  const lines = examples("jsonl")[0].code.trim().split("\n");
  for (const line of lines) expect(parseEvent(JSON.parse(line))).toEqual({ event: expect.anything() });
  const rows = textOf("events").split("\n");
  for (const [type, fields] of Object.entries(EVENT_FIELDS)) {
    const row = rows.find((each) => each.startsWith(`| \`${type}\` |`)) ?? "";
    expect(row).not.toBe("");
    for (const field of Object.keys(fields)) {
      expect(row).toContain(REQUIRED_FIELDS[type]?.includes(field) ? `**\`${field}\`**` : `\`${field}\``);
    }
  }
});

test("the configuration page lists every key with its default", async () => {
  const MARK = "<!-- The rest is made from the schema by `npm test -- -u`. -->";
  const { $schema, detectors, agents, ...keys } = configJsonSchema([]).properties;
  const rows = Object.entries(keys).flatMap(([key, schema]) => rowsOf(key, schema));
  const table = ["| Key | Default | Values | |", "| --- | --- | --- | --- |", ...rows].join("\n");
  const [introduction] = textOf("configuration").split(MARK);
  await expect(`${introduction}${MARK}\n\n${table}\n`).toMatchFileSnapshot(pathOf("configuration"));
});

function rowsOf(key: string, schema, inherited = ""): string[] {
  const description = schema.description ?? inherited;
  if (schema.additionalProperties?.properties) return rowsOf(`${key}.<name>`, schema.additionalProperties);
  if (schema.properties) {
    return Object.entries(schema.properties).flatMap(([name, child]) => rowsOf(`${key}.${name}`, child, description));
  }
  const shown = [schema.default ?? []].flat().join(", ") || "none";
  return [`| \`${key}\` | ${shown} | ${valuesOf(schema)} | ${description.replaceAll("*", "\\*")} |`];
}

function valuesOf({ type, anyOf, minimum, exclusiveMinimum, maximum = Number.MAX_SAFE_INTEGER }): string {
  if (anyOf?.[1].type === "array") return "text or list";
  if (anyOf) return anyOf[0].enum?.join(", ") ?? "duration";
  if (exclusiveMinimum !== undefined) return `above ${exclusiveMinimum}, up to ${maximum}`;
  if (minimum !== undefined)
    return maximum === Number.MAX_SAFE_INTEGER ? `from ${minimum}` : `${minimum} to ${maximum}`;
  return { array: "list", boolean: "true, false" }[[type].flat()[0]] ?? "text";
}
