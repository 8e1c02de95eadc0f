/** A value that survives `JSON.stringify` and `JSON.parse` unchanged. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Sets a key that came from outside: plain assignment of `__proto__` would change the prototype instead. */
export function setOwn<Value>(target: Record<string, Value>, key: string, value: Value): void {
  if (key === "__proto__") {
    Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    target[key] = value;
  }
}

export class TooDeepError extends Error {
  constructor(maxDepth: number) {
    super(`nested more than ${maxDepth} levels deep (limits.maxDepth)`);
  }
}

/**
 * `JSON.parse`, except that an integer too long for a double becomes a string of its digits.
 * Rounding would make two 64-bit ids look like the same one.
 */
export function parseJson(text: string, maxDepth: number): Json {
  const value: Json = JSON.parse(text);
  return hasRoundedInteger(value, maxDepth, maxDepth) ? JSON.parse(quoteLongIntegers(text)) : value;
}

/** `JSON.parse` uses much memory on deep nesting, so a text longer than this has its depth checked first. */
const LONG_JSON_CHARS = 500_000;

/** The object or array that `text` spells, or undefined if it is anything else. */
export function parseEmbeddedJson(text: string, maxDepth = 200): Json | undefined {
  if (!/^\s*(?:\{\s*["}]|\[\s*[-\d"[\]{tfn])/.test(text)) return undefined;
  const last = text.trimEnd().at(-1);
  if (last !== "}" && last !== "]") return undefined;
  if (text.length > LONG_JSON_CHARS && nestsDeeper(text, maxDepth)) return undefined;
  try {
    return parseJson(text, maxDepth);
  } catch {
    return undefined;
  }
}

function nestsDeeper(json: string, maxDepth: number): boolean {
  let depth = 0;
  for (let index = 0; index < json.length && depth <= maxDepth; index++) {
    const char = json[index];
    if (char === '"') index = endOfJsonString(json, index) - 1;
    else if (char === "[" || char === "{") depth++;
    else if (char === "]" || char === "}") depth--;
  }
  return depth > maxDepth;
}

function hasRoundedInteger(value: Json | undefined, depthLeft: number, maxDepth: number): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return false;
  if (depthLeft === 0) throw new TooDeepError(maxDepth);
  let found = false;
  if (Array.isArray(value)) {
    for (const item of value) found = hasRoundedInteger(item, depthLeft - 1, maxDepth) || found;
  } else {
    for (const key in value) found = hasRoundedInteger(value[key], depthLeft - 1, maxDepth) || found;
  }
  return found;
}

function quoteLongIntegers(json: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = "";
  let copiedTo = 0;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    if (match[0] === '"') {
      token.lastIndex = endOfJsonString(json, match.index);
    } else if (/^-?\d{16,}$/.test(match[0]) && !Number.isSafeInteger(Number(match[0]))) {
      quoted += `${json.slice(copiedTo, match.index)}"${match[0]}"`;
      copiedTo = token.lastIndex;
    }
  }
  return quoted + json.slice(copiedTo);
}

/** The index after the closing quote of the string that opens at `start`, or the text's length if it never closes. */
export function endOfJsonString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote !== -1; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}
