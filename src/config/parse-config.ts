import { excerpt } from "../events/excerpt.js";
import { isObject, setOwn } from "../events/json.js";
import { toJson } from "../events/to-json.js";
import { ConfigError, type ConfigIssue } from "./config-error.js";
import type { DetectorSpec } from "./option-spec.js";
import { respell } from "./respell.js";
import { configSchema, type Schema } from "./schema.js";
import { DEFAULT_SETTINGS, type Overrides, PRESETS, type Settings } from "./settings.js";

/** A config that was checked: camelCase keys, durations in seconds, and only what was set. */
export type CheckedConfig = Overrides<Settings> & { agents?: Record<string, Overrides<Settings>> };

const schemas = new WeakMap<readonly DetectorSpec[], Schema>();

/** Checks `input` as a change to `base`, and throws a `ConfigError` that lists every mistake. */
export function parseConfig(
  input: unknown,
  detectors: readonly DetectorSpec[],
  base: CheckedConfig = {},
): CheckedConfig {
  if (input === undefined || input === null) return base;
  if (!isObject(input)) {
    throw new ConfigError([{ path: [], message: 'a config must be a map of keys, such as "health:"' }]);
  }
  const schema = schemas.get(detectors) ?? configSchema(detectors);
  schemas.set(detectors, schema);
  const issues: ConfigIssue[] = [];
  const parsed = schema.safeParse(merge(base, respell(input, schema, issues)), { reportInput: true });
  for (const issue of parsed.error?.issues ?? []) {
    const path = issue.path.map((key) => (typeof key === "number" ? key : String(key)));
    const rule = issue.message.startsWith("must") ? issue.message : "must be a map of keys";
    issues.push({ path, message: `${rule}, not ${excerpt(JSON.stringify(toJson(issue.input, 3)), 60)}` });
  }
  const config = (parsed.data ?? {}) as CheckedConfig;
  if (issues.length === 0) issues.push(...conflicts(config));
  if (issues.length > 0) throw new ConfigError(issues);
  return config;
}

/** The settings of one agent: the defaults, then the preset, the config, and the agent's own block. */
export function settingsFor(config: CheckedConfig, agent?: string): Settings {
  const { agents = {}, ...shared } = config;
  const own = agent !== undefined && Object.hasOwn(agents, agent) ? agents[agent] : undefined;
  const preset = PRESETS[own?.preset ?? shared.preset ?? "default"];
  return [preset, shared, own ?? {}].reduce<unknown>(merge, DEFAULT_SETTINGS) as Settings;
}

/** Settings that are valid but will not do what they seem to. */
export function configWarnings(config: CheckedConfig): string[] {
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

function conflictsIn({ health, healthScorecard }: Settings, prefix: string[]): ConfigIssue[] {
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
  return issues;
}
