import { fitsPattern } from "../config/name-pattern.js";
import type { Settings, ToolSettings } from "../config/settings.js";
import { remember } from "./bounded.js";

const NONE: ToolSettings = {};
const resolved = new WeakMap<Settings["tools"], Map<string, ToolSettings>>();

/** Every pattern that matches applies, in the order written, and the exact name overrides them all. */
export function toolSettings(tools: Settings["tools"], name: string): ToolSettings {
  let cache = resolved.get(tools);
  if (cache === undefined) {
    cache = new Map();
    resolved.set(tools, cache);
  }
  return cache.get(name) ?? remember(cache, name, resolve(tools, name), 2000);
}

function resolve(tools: Settings["tools"], name: string): ToolSettings {
  const matching = Object.entries(tools).filter(([pattern]) => fitsPattern(pattern, name));
  const exact = matching.filter(([pattern]) => pattern === name);
  return matching.length === 0 ? NONE : Object.assign({}, ...[...matching, ...exact].map(([, settings]) => settings));
}
