import { ConfigError, type ConfigIssue } from "../../core/config/config-error.js";
import { type CheckedConfig, parseConfig, validate } from "../../core/config/parse-config.js";
import { respell, sameName } from "../../core/config/respell.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import type { Detector } from "../../core/detectors/detector.js";
import { isObject } from "../../core/events/json.js";
import type { CheckedProcess, RestartPolicy } from "./definition.js";
import { conflictsIn } from "./definition-rules.js";
import { definitionKeys, PROCESS_SCHEMA, PROCESS_SHAPE, TOOL_SHAPE } from "./definition-schema.js";

type Block = Record<string, unknown>;

type Written = Partial<Omit<CheckedProcess, "restartPolicy" | "config">> & {
  name: string;
  restartPolicy?: { policy?: RestartPolicy; maxRestarts?: number };
};

/** Throws a `ConfigError` that lists every mistake. `detectors` must include the built-in ones. */
export function checkDefinition(input: unknown, detectors: readonly Detector[] = BUILT_IN_DETECTORS): CheckedProcess {
  const issues: ConfigIssue[] = [];
  const { own, settings } = separate(respellDefinition(input, detectors, issues));
  // A key that seems to be missing may only be misspelt.
  const isSpeltRight = issues.length === 0;
  const written = validate(own, PROCESS_SCHEMA, issues) as Written | undefined;
  if (isSpeltRight) issues.push(...conflictsIn(own));
  const config = checkConfig(settings, detectors, issues);
  if (written === undefined || issues.length > 0) throw new ConfigError(issues.map(asWritten(input)));
  const { restartPolicy } = written;
  return {
    tools: {},
    maxSteps: 20,
    triggers: [],
    concurrency: 1,
    maxConsecutiveFailures: 3,
    maxRestarts: restartPolicy?.maxRestarts ?? 3,
    ...written,
    triggerDelivery: { maxRetries: 0, ...written.triggerDelivery },
    restartPolicy: restartPolicy ? (restartPolicy.policy ?? "on_failure") : "never",
    journal: { level: "checkpoint", ...written.journal },
    config,
  };
}

/** Returns a copy with camelCase keys, and adds an issue for each unknown key. */
export function respellDefinition(input: unknown, detectors: readonly Detector[], issues: ConfigIssue[]): Block {
  if (!isObject(input)) {
    throw new ConfigError([{ path: [], message: 'a process must be a map of keys, such as "name:" and "command:"' }]);
  }
  const entries = Object.entries(input).map(([key, value]) => {
    const wordKey = Object.entries(SHORTHANDS).find(([name]) => sameName(name, key))?.[1];
    return [key, wordKey && value !== undefined && value !== null && !isObject(value) ? { [wordKey]: value } : value];
  });
  issues.push(...commandLines(input));
  return respell(Object.fromEntries(entries), definitionKeys(detectors), issues) as Block;
}

/** Blocks that have a one-word shorthand, and the key that the word sets. */
const SHORTHANDS = { restartPolicy: "policy", journal: "level" };

/** Shortens an issue's path where the user wrote the shorthand, so that it names only keys that are in the file. */
function asWritten(input: unknown): (issue: ConfigIssue) => ConfigIssue {
  const words = Object.entries(input as Block).filter(([, value]) => !isObject(value));
  const isWord = (name: string): boolean =>
    Object.hasOwn(SHORTHANDS, name) && words.some(([key]) => sameName(key, name));
  return (issue) => (isWord(String(issue.path[0])) ? { ...issue, path: issue.path.slice(0, 1) } : issue);
}

/** Refuses a command line written as one string, which would be taken for the name of a program. */
function commandLines(input: Block): ConfigIssue[] {
  const tools = Object.entries(isObject(input.tools) ? input.tools : {});
  const owners: [string[], unknown][] = [
    [[], input],
    ...tools.map(([name, tool]): [string[], unknown] => [["tools", name], tool]),
  ];
  return owners
    .filter(([, owner]) => isObject(owner) && typeof owner.command === "string" && /\s/.test(owner.command))
    .map(([path]) => ({
      path: [...path, "command"],
      message: "must be a list, such as [node, agent.mjs]: no shell splits it into arguments",
    }));
}

/** Splits a definition into the keys about the process and those that are ordinary config. */
function separate({ tools, ...definition }: Block): { own: Block; settings: Block } {
  const [own, settings] = partition(definition, PROCESS_SHAPE);
  for (const key of ["triggerDelivery", "restartPolicy", "journal"]) {
    if (isObject(own[key])) own[key] = withoutNulls(own[key]);
  }
  if (!isObject(tools)) return { own, settings: tools === undefined ? settings : { ...settings, tools } };
  const offered: [string, Block][] = [];
  const configured: [string, unknown][] = [];
  for (const [name, tool] of Object.entries(tools)) {
    const [work, rest] = isObject(tool) ? partition(tool, TOOL_SHAPE) : [{}, tool];
    if (Object.keys(work).length > 0) offered.push([name, work]);
    if (!isObject(rest) || Object.keys(rest).length > 0) configured.push([name, rest]);
  }
  own.tools = Object.fromEntries(offered);
  if (configured.length > 0) settings.tools = Object.fromEntries(configured);
  return { own, settings };
}

/** Splits a block into the keys that `shape` has and the others. */
function partition(block: Block, shape: object): [Block, Block] {
  const entries = Object.entries(withoutNulls(block));
  return [
    Object.fromEntries(entries.filter(([key]) => Object.hasOwn(shape, key))),
    Object.fromEntries(entries.filter(([key]) => !Object.hasOwn(shape, key))),
  ];
}

/** In YAML, a key with nothing after it is null. */
function withoutNulls(block: Block): Block {
  return Object.fromEntries(Object.entries(block).filter(([, value]) => value !== null));
}

function checkConfig(settings: Block, detectors: readonly Detector[], issues: ConfigIssue[]): CheckedConfig {
  try {
    return parseConfig(settings, detectors);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    issues.push(...error.issues);
    return {};
  }
}
