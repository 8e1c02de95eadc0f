import { readNumber } from "./spelling.js";

const SECONDS_PER_UNIT: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const PART =
  /\s*(\d+(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])/giy;

/** Seconds in `90s`, `10m`, `1h30m`, `7d` or a plain number of seconds; undefined if the value is no duration. */
export function parseDuration(value: unknown): number | undefined {
  const plain = readNumber(value);
  if (plain !== undefined) return plain >= 0 ? plain : undefined;
  if (typeof value !== "string") return undefined;
  let seconds = 0;
  let read = 0;
  for (const [part, amount, unit = ""] of value.matchAll(PART)) {
    const key = unit.toLowerCase() === "ms" ? "ms" : unit.charAt(0).toLowerCase();
    seconds += Number(amount) * (SECONDS_PER_UNIT[key] ?? 0);
    read += part.length;
  }
  return read > 0 && read === value.trimEnd().length ? seconds : undefined;
}

/** The two largest units, as in `1h30m`. */
export function formatDuration(seconds: number): string {
  if (seconds < 60) return `${Math.round(seconds * 10) / 10}s`;
  const whole = Math.round(seconds);
  const pair = (large: string, size: number, small: string, smallSize: number): string => {
    const rest = Math.floor((whole % size) / smallSize);
    return `${Math.floor(whole / size)}${large}${rest > 0 ? `${rest}${small}` : ""}`;
  };
  if (whole < 3600) return pair("m", 60, "s", 1);
  return whole < 86_400 ? pair("h", 3600, "m", 60) : pair("d", 86_400, "h", 3600);
}
