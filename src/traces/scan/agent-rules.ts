import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { compileRules, type Rules } from "../../core/engine/rules.js";

export type RulesFor = (agent: string) => Rules;

/** Compiles each agent's rules once. The agents that have no block of their own in the config share theirs. */
export function rulesByAgent(config: CheckedConfig): RulesFor {
  const compiled = new Map<string | undefined, Rules>();
  return (agent) => {
    const block = Object.hasOwn(config.agents ?? {}, agent) ? agent : undefined;
    const rules = compiled.get(block) ?? compileRules(settingsFor(config, block), BUILT_IN_DETECTORS);
    compiled.set(block, rules);
    return rules;
  };
}
