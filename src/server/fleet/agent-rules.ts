import { ConfigError } from "../../core/config/config-error.js";
import { type CheckedConfig, parseConfig, parseOverrides, settingsFor } from "../../core/config/parse-config.js";
import type { Settings } from "../../core/config/settings.js";
import type { Detector } from "../../core/detectors/detector.js";
import { compileRules, type Rules } from "../../core/engine/rules.js";
import { isObject, type JsonObject } from "../../core/events/json.js";
import { bareName } from "../../core/events/spelling.js";
import { toJson } from "../../core/events/to-json.js";
import { remember } from "../../core/facts/bounded.js";
import { withinHeap } from "../../guard/monitor/heap-limit.js";

/** The blocks that may change while the server runs. Destinations, limits and capture come from the file alone. */
export const LIVE_BLOCKS = [
  "preset",
  "health",
  "facts",
  "detectors",
  "tools",
  "guard",
  "budget",
  "prices",
  "expectEvery",
  "selfHealing",
  "quotas",
  "memory",
];
const MAX_OVERRIDE_CHARS = 100_000;

/** Works out each agent's rules from the config file and the changes made through the API. */
export class AgentRules {
  /** What holds for the server as a whole. */
  readonly shared: Settings;
  private readonly compiled = new Map<string, Rules>();
  /** The file's config with a supervised process's own laid over it, by that process's name. */
  private readonly defined = new Map<string, CheckedConfig>();

  constructor(
    private readonly config: CheckedConfig,
    readonly detectors: readonly Detector[],
  ) {
    this.shared = settingsFor(config);
  }

  /** The agents that the file names and expects to run, whether or not they ever have. */
  get expected(): string[] {
    return Object.keys(this.config.agents ?? {}).filter((name) => this.for(name).settings.expectEvery !== undefined);
  }

  /** Whether the file gives any agent `capture: none`. */
  get withholdsText(): boolean {
    return [this.config, ...Object.values(this.config.agents ?? {})].some(({ capture }) => capture === "none");
  }

  /** Gives a supervised process its own config, which outranks the file. Throws a `ConfigError` if the two conflict. */
  define(agent: string, own: CheckedConfig): void {
    this.defined.set(agent, parseConfig({ agents: { [agent]: own } }, this.detectors, this.config));
    this.compiled.clear();
  }

  undefine(agent: string): void {
    this.defined.delete(agent);
    this.compiled.clear();
  }

  /** Whether the file has a block for the agent. */
  isListed(agent: string): boolean {
    return Object.hasOwn(this.config.agents ?? {}, agent);
  }

  isDefined(agent: string): boolean {
    return this.defined.has(agent);
  }

  for(agent: string, overrides: JsonObject = {}): Rules {
    const config = this.defined.get(agent) ?? this.config;
    const key = JSON.stringify([Object.hasOwn(config.agents ?? {}, agent) ? agent : null, overrides]);
    const known = this.compiled.get(key);
    if (known) return known;
    const settings = withinHeap(settingsFor(config, agent, overrides as CheckedConfig));
    return remember(this.compiled, key, compileRules(settings, this.detectors), 1000);
  }

  /** The overrides after a change. Throws a `ConfigError` if the change is wrong, alone or together with the file. */
  change(agent: string, overrides: JsonObject, change: unknown): JsonObject {
    const text = JSON.stringify(toJson(change));
    if (text.includes("${")) refuse([], "environment references are expanded only in the config file");
    if (text.length + JSON.stringify(overrides).length > MAX_OVERRIDE_CHARS) refuse([], "the change is too large");
    const fixed = Object.keys(isObject(change) ? change : {}).find(
      (key) => !LIVE_BLOCKS.map(bareName).includes(bareName(key)),
    );
    if (fixed) refuse([fixed], `can be set only in the config file; the API can change ${LIVE_BLOCKS.join(", ")}`);
    const config = this.defined.get(agent) ?? this.config;
    const changed = parseOverrides(change, this.detectors, overrides as CheckedConfig, { config, agent });
    return toJson(changed) as JsonObject;
  }
}

function refuse(path: string[], message: string): never {
  throw new ConfigError([{ path, message }]);
}
