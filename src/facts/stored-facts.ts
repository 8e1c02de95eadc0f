import { isObject } from "../events/json.js";

/** Facts of another version are passed over, and worked out again from the payload. */
export const FACTS_VERSION = 1;

export type FactTypes<Facts> = Record<keyof Facts, "string" | "number" | "boolean" | readonly string[]>;

/** The facts that came with an event. They may come from anywhere, so only well-typed ones are taken. */
export function storedFacts<Facts>(stored: unknown, types: FactTypes<Facts>): Partial<Facts> | undefined {
  if (!isObject(stored) || stored.version !== FACTS_VERSION) return undefined;
  const valid = Object.entries<FactTypes<Facts>[keyof Facts]>(types).filter(([name, type]) => {
    const value = stored[name];
    if (typeof value === "string" && value.length > 2000) return false;
    return typeof type === "string" ? typeof value === type : type.some((choice) => choice === value);
  });
  return Object.fromEntries(valid.map(([name]) => [name, stored[name]])) as Partial<Facts>;
}
