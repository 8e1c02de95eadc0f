import { isObject } from "../events/json.js";

/** Facts of a later version are passed over, and worked out again from the payload. */
export const FACTS_VERSION = 2;

type FactType = "string" | "number" | "boolean" | readonly string[] | { listOf: Record<string, FactType> };

export type FactTypes<Facts> = Record<keyof Facts, FactType>;

type Fields = Record<string, unknown>;

const MAX_LIST_LENGTH = 10;

/** The facts that came with an event. They may come from anywhere, so only well-typed ones are taken. */
export function storedFacts<Facts>(stored: unknown, types: FactTypes<Facts>): Partial<Facts> | undefined {
  if (!isObject(stored) || (stored.version !== FACTS_VERSION && stored.version !== 1)) return undefined;
  return wellTyped(stored.version === 1 ? upgradeFacts(stored) : stored, types) as Partial<Facts>;
}

/** Version 1 knew one check for each call, and held it in fields of the call's or the result's own facts. */
export function upgradeFacts(old: Fields): Fields {
  const {
    checkKind: kind,
    checkKey: key,
    exitCodeHidden,
    checkPassed: passed,
    checkFailures: failures,
    ...facts
  } = old;
  if (facts.isShell === true && facts.kind !== "read") facts.runsCode = true;
  // Every short reply counted as empty, and its words may be gone.
  if (facts.silent !== undefined) facts.says = "nothing";
  if (kind === undefined) return facts;
  const check =
    passed === undefined ? { kind, key, exit: exitCodeHidden ? "hidden" : "own" } : { kind, passed, failures };
  return { ...facts, checks: [check] };
}

function wellTyped(stored: Fields, types: Record<string, FactType>): Fields {
  const facts: Fields = {};
  for (const [name, type] of Object.entries(types)) {
    const value = stored[name];
    if (value === undefined || (typeof value === "string" && value.length > 2000)) continue;
    if (typeof type === "string") {
      if (typeof value === type) facts[name] = value;
    } else if (!("listOf" in type)) {
      if (type.some((choice) => choice === value)) facts[name] = value;
    } else if (Array.isArray(value)) {
      const items = value.slice(0, MAX_LIST_LENGTH).filter(isObject);
      facts[name] = items.map((item) => wellTyped(item, type.listOf)).filter((item) => item.kind !== undefined);
    }
  }
  return facts;
}
