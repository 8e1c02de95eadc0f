import { maskSecrets } from "./secrets/secrets.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are what it matches
const TERMINAL_CODES = /\u001b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\u0007\u001b]{0,2000}(?:\u0007|\u001b\\))/g;

export function stripTerminalCodes(text: string): string {
  return text.includes("\u001b") ? text.replace(TERMINAL_CODES, "") : text;
}

/** At most `maxLength` characters, ending in an ellipsis if cut, and never in half a character. */
export function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const endsInHalf = (text.charCodeAt(maxLength - 2) & 0xfc00) === 0xd800;
  return `${text.slice(0, maxLength - (endsInHalf ? 2 : 1))}…`;
}

/** One short line of an agent's text that is safe to keep: no secrets and no colour codes. */
export function excerpt(text: string, maxLength = 200): string {
  // Mask more than is kept, so that a secret across the cut is still recognised.
  const opening = stripTerminalCodes(text.trimStart().slice(0, maxLength * 2 + 400));
  const masked = maskSecrets(opening).trim();
  const line = masked.replace(/\s{2,}|[^\S ]/g, " ");
  // Joining the lines can bring a name and its value together.
  return cut(line === masked ? line : maskSecrets(line), maxLength);
}

export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

/** "1 call", "2 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}
