import { isObject, type Json, type JsonObject, setOwn } from "../events/json.js";
import { maskSecrets } from "../events/secrets/secrets.js";
import { toJson } from "../events/to-json.js";
import { safePreview } from "../facts/call.js";
import { hashJson } from "../facts/hash.js";
import type { AgentState } from "./agent/agent-state.js";
import type { RunsState } from "./runs/run-state.js";
import { upgradeState } from "./upgrade-state.js";

/** One agent's whole state as plain JSON. It holds no config and no unmasked secret. */
export interface Snapshot {
  version: number;
  agent: string;
  /** Tells a damaged or edited snapshot from a whole one. */
  checksum: string;
  /** Its layout is private. */
  state: Json;
}

export interface EngineState {
  runs: RunsState;
  agent: AgentState;
}

export const SNAPSHOT_VERSION = 2;
const MAX_DEPTH = 100;

export function takeSnapshot(agent: string, engineState: EngineState): Snapshot {
  const state = encodeState(engineState);
  return { version: SNAPSHOT_VERSION, agent, checksum: hashJson([agent, state]), state };
}

export function openSnapshot(snapshot: unknown): { agent: string; state: EngineState } {
  if (!isObject(snapshot) || typeof snapshot.version !== "number" || typeof snapshot.agent !== "string") {
    throw new TypeError("This is no Telltale snapshot: pass the object that snapshot() returned.");
  }
  if (snapshot.version !== SNAPSHOT_VERSION && snapshot.version !== 1) {
    const fix = snapshot.version > SNAPSHOT_VERSION ? "Upgrade Telltale." : "Start without it.";
    throw new RangeError(
      `The snapshot has version ${snapshot.version}, and this Telltale reads version ${SNAPSHOT_VERSION}. ${fix}`,
    );
  }
  const state = (snapshot.state ?? null) as Json;
  if (snapshot.checksum !== hashJson([snapshot.agent, state])) {
    throw new TypeError("The snapshot is damaged: its checksum does not match its content.");
  }
  // The checksum vouches that `encode` wrote this.
  const decoded = decodeState(state);
  if (snapshot.version === 1) upgradeState(decoded);
  return { agent: snapshot.agent, state: decoded };
}

/** For a caller that guards the version and the integrity itself. `written` needs no masking: see `decodeState`. */
export function encodeState(engineState: EngineState, written: ReadonlySet<string> = new Set()): Json {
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
      const encoded = isNewPreview ? safePreview(field) : encode(field, mask || key === "detectors", depthLeft - 1);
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

/** Adds the state's texts to `written`, so that saving it again need only mask what is new. */
export function decodeState(state: Json, written?: Set<string>): EngineState {
  function decode(value: Json): unknown {
    if (typeof value === "string") written?.add(value);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(decode);
    if (Array.isArray(value.$map)) return new Map(value.$map.map(decode) as [unknown, unknown][]);
    if (Array.isArray(value.$set)) return new Set(value.$set.map(decode));
    if (value.$number !== undefined) return Number(value.$number);
    if (value.$bigint !== undefined) return BigInt(String(value.$bigint));
    if (value.$undefined !== undefined) return undefined;
    if (value.$date !== undefined) return new Date(Number(value.$date));
    const fields: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      written?.add(key);
      setOwn(fields, key[0] === "$" ? key.slice(1) : key, decode(value[key] ?? null));
    }
    return fields;
  }

  return decode(state) as EngineState;
}
