import type * as z from "zod/mini";
import { isObject, setOwn } from "../events/json.js";
import { bareName, nearest, readBoolean, readNumber } from "../events/spelling.js";
import type { ConfigIssue } from "./config-error.js";
import type { Schema } from "./schema.js";

type Path = ConfigIssue["path"];

/**
 * Copies a config into the schema's own spelling: `stuck_threshold: "3"` becomes `stuckThreshold: 3`. Only keys that
 * the schema knows are respelt, so names of tools and agents stay. Unknown keys go to `issues`.
 */
export function respell(value: unknown, schema: z.core.$ZodType, issues: ConfigIssue[], path: Path = []): unknown {
  if (value === null || value === undefined) return value;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case "optional":
      return respell(value, def.innerType, issues, path);
    case "object":
      return isObject(value) ? respellBlock(value, def.shape, issues, path) : value;
    case "record":
      if (!isObject(value)) return value;
      // Zod would silently drop this key.
      if (Object.hasOwn(value, "__proto__")) {
        issues.push({ path: [...path, "__proto__"], message: "cannot be used as a name; choose another" });
      }
      return Object.fromEntries(
        Object.entries(value).map(([name, entry]) => [name, respell(entry, def.valueType, issues, [...path, name])]),
      );
    case "array":
      return (Array.isArray(value) ? value : [value]).map((item) => respell(item, def.element, issues, path));
    case "enum":
      return Object.keys(def.entries).find((word) => typeof value === "string" && sameName(word, value)) ?? value;
    case "number":
      return readNumber(value) ?? value;
    case "boolean":
      return readBoolean(value) ?? value;
    case "string":
      return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
    default:
      return value;
  }
}

export function sameName(one: string, other: string): boolean {
  return bareName(one) === bareName(other);
}

function respellBlock(
  block: Record<string, unknown>,
  shape: z.core.$ZodShape,
  issues: ConfigIssue[],
  path: Path,
): Record<string, unknown> {
  const respelt: Record<string, unknown> = {};
  for (const [written, value] of Object.entries(block)) {
    if (value === undefined) continue;
    const [key, schema] = Object.entries(shape).find(([each]) => sameName(each, written)) ?? [];
    if (key === undefined || schema === undefined) {
      issues.push({ path: [...path, written], message: `is not a known key; ${suggest(written, shape)}` });
    } else if (Object.hasOwn(respelt, key)) {
      issues.push({ path: [...path, written], message: `is set twice; keep one spelling of "${key}"` });
    } else {
      setOwn(respelt, key, respell(value, schema, issues, [...path, written]));
    }
  }
  return respelt;
}

function suggest(written: string, shape: z.core.$ZodShape): string {
  for (const [parent, schema] of Object.entries(shape)) {
    const child = keysOf(schema).find((key) => sameName(key, written));
    if (child !== undefined) return `did you mean "${parent}.${child}"?`;
  }
  return `the nearest valid one is "${nearest(written, Object.keys(shape))}"`;
}

function keysOf(schema: z.core.$ZodType | Schema): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional") return keysOf(def.innerType);
  return def.type === "object" ? Object.keys(def.shape) : [];
}
