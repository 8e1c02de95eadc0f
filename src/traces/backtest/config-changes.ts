import { type CheckedConfig, parseConfig, settingsFor } from "../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS, detectorById } from "../../core/detectors/built-in.js";
import { isObject, type JsonObject, setOwn } from "../../core/events/json.js";

/** A new value for one numeric key of a config. */
export interface Change {
  /** Set when the value belongs in this agent's own block. */
  agent?: string;
  /** Such as `health.stuckThreshold`. */
  key: string;
  value: number;
}

/** A suggested change, with its reason. */
export interface Advice extends Change {
  /** The value before. Absent for a new budget. */
  was?: number;
  reason: string;
}

export function pathOf({ agent, key }: Omit<Change, "value">): string[] {
  return [...(agent === undefined ? [] : ["agents", agent]), ...key.split(".")];
}

/** Returns the agent if its own block sets the key, in which case a top-level change would not reach it. */
export function ownerOf(config: CheckedConfig, key: string, agent: string): string | undefined {
  return numberAt(config, pathOf({ agent, key })) === undefined ? undefined : agent;
}

/** The value in force, defaults included. */
export function valueInForce(config: CheckedConfig, key: string, agent?: string): number | undefined {
  const path = key.split(".");
  const [, detector = "", option = ""] = path;
  return numberAt(settingsFor(config, agent), path) ?? numberAt(detectorById(detector), ["options", option, "default"]);
}

/** Widens `loopWindow` wherever a raised `loopMinRepeats` no longer fits in it. */
export function windowsFor(config: CheckedConfig, changes: readonly Change[]): Advice[] {
  const key = "health.loopWindow";
  const roundsFor = (agent?: string): number => {
    const owner = agent === undefined ? undefined : ownerOf(config, "health.loopMinRepeats", agent);
    return changes.find((change) => change.key === "health.loopMinRepeats" && change.agent === owner)?.value ?? 0;
  };
  return [undefined, ...Object.keys(config.agents ?? {})].flatMap((agent) => {
    const [was = 0, value] = [valueInForce(config, key, agent), 2 * roundsFor(agent)];
    const inherits = agent !== undefined && ownerOf(config, key, agent) === undefined && value <= 2 * roundsFor();
    if (value <= was || inherits) return [];
    return [{ agent, key, value, was, reason: `Was ${was}. It must be at least twice loopMinRepeats.` }];
  });
}

export function withChanges(config: CheckedConfig, changes: readonly Change[]): CheckedConfig {
  return parseConfig(asConfigChange(config, changes), BUILT_IN_DETECTORS, config);
}

/** The changes as blocks to lay over the config, with the windows that they need. */
export function asConfigChange(config: CheckedConfig, changes: readonly Change[]): JsonObject {
  const root: JsonObject = {};
  for (const change of [...changes, ...windowsFor(config, changes)]) {
    const path = pathOf(change);
    const block = path.slice(0, -1).reduce((parent, name) => {
      if (!Object.hasOwn(parent, name)) setOwn(parent, name, {});
      return parent[name] as JsonObject;
    }, root);
    block[path.at(-1) ?? ""] = change.value;
  }
  return root;
}

function numberAt(root: unknown, path: readonly string[]): number | undefined {
  const value = path.reduce(
    (block, name) => (isObject(block) && Object.hasOwn(block, name) ? block[name] : undefined),
    root,
  );
  return typeof value === "number" ? value : undefined;
}
