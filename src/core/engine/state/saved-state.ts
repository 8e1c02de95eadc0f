import { type Json, type JsonObject, setOwn } from "../../events/json.js";
import { maskSecrets } from "../../events/secrets/secrets.js";
import { toJson } from "../../events/to-json.js";
import { safePreview } from "../../facts/call.js";
import type { AgentState } from "../agent/agent-state.js";
import type { Rules } from "../rules.js";
import type { RunsState } from "../runs/run-state.js";
import { upgradeState } from "./upgrade-state.js";

/** The one form in which an engine is saved: by a monitor, a hook and a server alike. */
export interface SavedState {
  version: number;
  agent: string;
  state: Json;
}

export interface EngineState {
  runs: RunsState;
  agent: AgentState;
}

export const STATE_VERSION = 2;
const MAX_DEPTH = 100;

export function checkVersion(version: number): void {
  if (version === STATE_VERSION || version === 1) return;
  const fix = version > STATE_VERSION ? "Upgrade Telltale." : "Start without it.";
  throw new RangeError(`The snapshot has version ${version}, and this Telltale reads version ${STATE_VERSION}. ${fix}`);
}

/** `written` are texts that are known to be masked. */
export function saveState(agent: string, state: EngineState, written: ReadonlySet<string>): SavedState {
  return { version: STATE_VERSION, agent, state: encodeState(state, written) };
}

/** Adds the state's texts to `written`. */
export function loadState({ version, state }: SavedState, rules: Rules, written = new Set<string>()): EngineState {
  checkVersion(version);
  const decoded = decodeState(state, written);
  if (version === 1) upgradeState(decoded, rules);
  return decoded;
}

/** The engine's own tables that grow. They hold nothing to mask or encode, and walking them would slow each hook. */
function asItIs(key: string, field: unknown): Json | undefined {
  if (key === "seen" && field instanceof Map) return { $table: [...field] };
  return key === "findings" && Array.isArray(field) ? { $list: field } : undefined;
}

function encodeState(engineState: EngineState, written: ReadonlySet<string>): Json {
  const masked = (text: string): string => (written.has(text) ? text : maskSecrets(text));

  /** Maps and Sets become `$map` and `$set`. Detectors may have kept any text, so all of theirs is masked. */
  function encode(value: unknown, mask: boolean, depthLeft: number): Json {
    if (typeof value === "string") return mask ? masked(value) : value;
    if (typeof value === "number") return Number.isFinite(value) ? value + 0 : { $number: String(value) };
    if (typeof value === "bigint") return { $bigint: String(value) };
    if (value === undefined) return { $undefined: true };
    if (typeof value !== "object" || value === null) return toJson(value);
    if (depthLeft === 0) throw new RangeError("A detector's state must be plain data without cycles.");
    if (Array.isArray(value)) return encodeItems(value, mask, depthLeft);
    if (value instanceof Map) return { $map: encodeItems(value, mask, depthLeft) };
    if (value instanceof Set) return { $set: encodeItems(value, mask, depthLeft) };
    if (value instanceof Date) return { $date: String(value.getTime()) };
    const fields: JsonObject = {};
    for (const key of Object.keys(value)) {
      const field: unknown = value[key as keyof object];
      if (field === undefined) continue;
      const isNewPreview = key === "argsPreview" && typeof field === "string" && !written.has(field);
      const encoded = isNewPreview
        ? safePreview(field)
        : ((mask ? undefined : asItIs(key, field)) ?? encode(field, mask || key === "detectors", depthLeft - 1));
      const name = mask ? masked(key) : key;
      setOwn(fields, name[0] === "$" ? `$${name}` : name, encoded);
    }
    return fields;
  }

  function encodeItems(items: Iterable<unknown>, mask: boolean, depthLeft: number): Json[] {
    return Array.from(items, (item) => encode(item, mask, depthLeft - 1));
  }

  return encode(engineState, false, MAX_DEPTH);
}

function decodeState(state: Json, written: Set<string>): EngineState {
  function decode(value: Json): unknown {
    if (typeof value === "string") written.add(value);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(decode);
    if (Array.isArray(value.$map)) return new Map(value.$map.map(decode) as [unknown, unknown][]);
    if (Array.isArray(value.$table)) return new Map(value.$table as [Json, Json][]);
    if (Array.isArray(value.$list)) return value.$list;
    if (Array.isArray(value.$set)) return new Set(value.$set.map(decode));
    if (value.$number !== undefined) return Number(value.$number);
    if (value.$bigint !== undefined) return BigInt(String(value.$bigint));
    if (value.$undefined !== undefined) return undefined;
    if (value.$date !== undefined) return new Date(Number(value.$date));
    const fields: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      written.add(key);
      setOwn(fields, key[0] === "$" ? key.slice(1) : key, decode(value[key] ?? null));
    }
    return fields;
  }

  return decode(state) as EngineState;
}
