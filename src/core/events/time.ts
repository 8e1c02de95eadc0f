import { readNumber } from "./spelling.js";

const YEAR_FIRST =
  /^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?:[T\s_]+(\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?\s*([AP]M)?\s*(?:Z|(?:UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?)(?:\s?UTC|\[[\w/+-]+\])?$/i;
const MONTH_NAME =
  /\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b/i;
const ZONE = /\b(?:UTC?|GMT|[ECMP][SD]T)\b|\d\s?(?:Z|[+-]\d\d:?\d\d)$/i;
const END_OF_YEAR_9999 = 253_402_300_799_999;

/**
 * Unix milliseconds, or undefined if the value is no time. A time without a zone is UTC, so that findings
 * do not depend on the machine. `03/02/2026` is refused: it is a different day in different countries.
 */
export function parseTime(value: unknown): number | undefined {
  const time = value instanceof Date ? value.getTime() : readTime(value);
  return time !== undefined && time >= 0 && time <= END_OF_YEAR_9999 ? time : undefined;
}

export function formatTime(time: number): string;
export function formatTime(time: number | undefined): string | undefined;
export function formatTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

function readTime(value: unknown): number | undefined {
  if (typeof value === "number") return fromUnix(value);
  if (typeof value !== "string" || value.length > 80) return undefined;
  const text = value.trim();
  if (/^\d{4}-\d\d-(?:[01]\d|2[0-8])T[\d:.]+Z$/.test(text)) return Date.parse(text);
  const number = /^20\d{6}$/.test(text) ? undefined : readNumber(text);
  if (number !== undefined) return fromUnix(number);
  const parts = YEAR_FIRST.exec(text);
  if (parts) return fromParts(parts);
  if (!MONTH_NAME.test(text) || !/\d{4}/.test(text)) return undefined;
  return Date.parse(ZONE.test(text) ? text : `${text} UTC`);
}

/** The size tells the unit: seconds, milliseconds, microseconds or nanoseconds. */
function fromUnix(count: number): number {
  if (count < 1e11) return Math.round(count * 1000);
  if (count < 1e14) return Math.round(count);
  return Math.floor(count < 1e17 ? count / 1e3 : count / 1e6);
}

function fromParts(parts: RegExpExecArray): number | undefined {
  const part = (index: number): number => Number(parts[index] ?? 0);
  const half = parts[8]?.toUpperCase();
  const hour = half === undefined ? part(4) : (part(4) % 12) + (half === "PM" ? 12 : 0);
  const day = new Date(Date.UTC(part(1), part(2) - 1, part(3)));
  if (day.getUTCMonth() !== part(2) - 1 || hour > 24 || part(5) > 59 || part(6) > 60) return undefined;
  const offsetMinutes = (parts[9] === "-" ? -1 : 1) * (part(10) * 60 + part(11));
  const milliseconds = Number((parts[7] ?? "").slice(0, 3).padEnd(3, "0"));
  return day.getTime() + ((hour * 60 + part(5) - offsetMinutes) * 60 + part(6)) * 1000 + milliseconds;
}
