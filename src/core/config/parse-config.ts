import { excerpt } from "../events/excerpt.js";
import { isObject, setOwn } from "../events/json.js";
import { maskJson } from "../events/secrets/secrets.js";
import { toJson } from "../events/to-json.js";
import { ConfigError, type ConfigIssue } from "./config-error.js";
import type { DetectorSpec } from "./option-spec.js";
import { respell } from "./respell.js";
import { configSchema, type Schema } from "./schema.js";
import { DEFAULT_SETTINGS, type Overrides, PRESETS, type Settings } from "./settings.js";
import { secretWarnings } from "./signing-secrets.js";

/** A config that was checked: camelCase keys, durations in seconds, and only what was set. */
export type CheckedConfig = Overrides<Settings> & { agents?: Record<string, Overrides<Settings>> };

/** An error message never quotes the value of one of these keys. */
const SECRET_KEY = /^(?:url|webhookUrl|baseUrl|secret|tokens|headers|apiKey|env)$/;

const schemas = new WeakMap<readonly DetectorSpec[], Schema>();

/** Checks `input` as a change to `base`, and throws a `ConfigError` that lists every mistake. */
export function parseConfig(
  input: unknown,
  detectors: readonly DetectorSpec[],
  base: CheckedConfig = {},
): CheckedConfig {
  const config = checkKeys(input, detectors, base);
  refuse(conflicts(config));
  return config;
}

/** Checks `input` as a change to one agent's `overrides`, which take precedence over its config. */
export function parseOverrides(
  input: unknown,
  detectors: readonly DetectorSpec[],
  overrides: CheckedConfig,
  { config, agent }: { config: CheckedConfig; agent: string },
): CheckedConfig {
  const changed = checkKeys(input, detectors, overrides);
  refuse(conflictsIn(settingsFor(config, agent, changed), []));
  return changed;
}

function refuse(issues: ConfigIssue[]): void {
  if (issues.length > 0) throw new ConfigError(issues);
}

function checkKeys(input: unknown, detectors: readonly DetectorSpec[], base: CheckedConfig): CheckedConfig {
  if (input === undefined || input === null) return base;
  if (!isObject(input)) {
    throw new ConfigError([{ path: [], message: 'a config must be a map of keys, such as "health:"' }]);
  }
  const schema = schemaFor(detectors);
  const issues: ConfigIssue[] = [];
  const config = validate(withoutPrototypes(merge(base, respell(input, schema, issues))), schema, issues);
  refuse(issues);
  return config as CheckedConfig;
}

/** Zod also reads inherited keys, so it would find a detector named `constructor` in every config. */
function withoutPrototypes(value: unknown): unknown {
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, field]) => [key, withoutPrototypes(field)]);
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

/** Returns the parsed value. If it has mistakes, adds them to `issues` and returns undefined. */
export function validate(value: unknown, schema: Schema, issues: ConfigIssue[]): unknown {
  const parsed = schema.safeParse(value, { reportInput: true });
  for (const issue of parsed.error?.issues ?? []) {
    const path = issue.path.map((key) => (typeof key === "number" ? key : String(key)));
    const rule = issue.message.startsWith("must") ? issue.message : "must be a map of keys";
    const isSecret = path.some((key) => SECRET_KEY.test(String(key)));
    const given =
      issue.input === undefined || isSecret
        ? ""
        : `, not ${excerpt(JSON.stringify(maskJson(toJson(issue.input, 3))), 60)}`;
    const mistake = { path, message: rule + given };
    // One value can fail two checks of one rule.
    if (JSON.stringify(mistake) !== JSON.stringify(issues.at(-1))) issues.push(mistake);
  }
  return parsed.data;
}

/** Applies a live change. Its keys are removed from the block of `agent`, which would otherwise override them. */
export function changeConfig(
  base: CheckedConfig,
  change: unknown,
  detectors: readonly DetectorSpec[],
  agent: string,
): CheckedConfig {
  if (base.agents === undefined || !Object.hasOwn(base.agents, agent)) return parseConfig(change, detectors, base);
  const own = without(base.agents[agent], respell(change, schemaFor(detectors), [])) as Overrides<Settings>;
  return parseConfig(change, detectors, { ...base, agents: { ...base.agents, [agent]: own } });
}

/** The settings of one agent: the defaults, then the preset, the config, the agent's own block, and any overrides. */
export function settingsFor(config: CheckedConfig, agent?: string, overrides: CheckedConfig = {}): Settings {
  const { agents = {}, ...shared } = config;
  const own = agent !== undefined && Object.hasOwn(agents, agent) ? agents[agent] : undefined;
  const preset = PRESETS[overrides.preset ?? own?.preset ?? shared.preset ?? "default"];
  return [preset, shared, own ?? {}, overrides].reduce<unknown>(merge, DEFAULT_SETTINGS) as Settings;
}

/** Returns a warning for each setting that is valid but will not do what it seems to. */
export function configWarnings(config: CheckedConfig): string[] {
  const ofAgents = Object.entries(config.agents ?? {}).flatMap(([agent, own]) =>
    secretWarnings(own, `agents.${agent}.`),
  );
  return [...escalationWarnings(config), ...secretWarnings(config), ...ofAgents];
}

function escalationWarnings(config: CheckedConfig): string[] {
  const lacksTarget = ({ health, detectors }: Settings): boolean =>
    [health.onAnomaly, ...Object.values(detectors).map((detector) => detector.action)].includes("escalate") &&
    !health.escalation?.webhookUrl &&
    !health.escalation?.eventType;
  const warning = "escalate has no target, so it only logs; set health.escalation.webhookUrl or eventType";
  if (lacksTarget(settingsFor(config))) return [warning];
  return Object.keys(config.agents ?? {})
    .filter((agent) => lacksTarget(settingsFor(config, agent)))
    .map((agent) => `agents.${agent}: ${warning}`);
}

export function schemaFor(detectors: readonly DetectorSpec[]): Schema {
  const schema = schemas.get(detectors) ?? configSchema(detectors);
  schemas.set(detectors, schema);
  return schema;
}

function without(block: unknown, change: unknown): unknown {
  if (!isObject(block) || !isObject(change)) return block;
  return Object.fromEntries(
    Object.entries(block).flatMap(([key, value]) => {
      const changed = Object.hasOwn(change, key) ? change[key] : undefined;
      return changed === undefined || isObject(changed) ? [[key, without(value, changed)]] : [];
    }),
  );
}

function merge(base: unknown, change: unknown): unknown {
  if (!isObject(change)) return change;
  const merged = isObject(base) ? { ...base } : {};
  for (const [key, value] of Object.entries(change)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) setOwn(merged, key, merge(Object.hasOwn(merged, key) ? merged[key] : {}, value));
  }
  return merged;
}

/** Rules between keys hold for the merged settings, so they are checked for each agent. */
function conflicts(config: CheckedConfig): ConfigIssue[] {
  const shared = conflictsIn(settingsFor(config), []);
  if (shared.length > 0) return shared;
  return Object.keys(config.agents ?? {}).flatMap((agent) =>
    conflictsIn(settingsFor(config, agent), ["agents", agent]),
  );
}

function conflictsIn({ health, healthScorecard, prices }: Settings, prefix: string[]): ConfigIssue[] {
  const issues: ConfigIssue[] = [];
  if (health.loopWindow < 2 * health.loopMinRepeats) {
    issues.push({
      path: [...prefix, "health", "loopWindow"],
      message: `must be at least 2 × loopMinRepeats (${2 * health.loopMinRepeats}), not ${health.loopWindow}`,
    });
  }
  const total = Object.values(healthScorecard.weights).reduce((sum, weight) => sum + weight, 0);
  if (Math.abs(total - 1) > 1e-6) {
    issues.push({
      path: [...prefix, "healthScorecard", "weights"],
      message: `must add up to 1, not ${Number(total.toFixed(6))}; set all three`,
    });
  }
  for (const [model, price] of Object.entries(prices)) {
    if (price.input === undefined || price.output === undefined)
      issues.push({ path: [...prefix, "prices", model], message: "must have both input and output" });
  }
  return issues;
}
