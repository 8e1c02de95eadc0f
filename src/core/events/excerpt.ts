import { maskSecrets, mayHoldSecret } from "./secrets/secrets.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are what it matches
const TERMINAL_CODES = /\u001b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\u0007\u001b]{0,2000}(?:\u0007|\u001b\\))/g;
const ODD_SPACE = /[^\S ]\s*| \s+/g;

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
  if (!mayHoldSecret(opening)) return cut(oneLine(opening.trim(), maxLength), maxLength);
  const masked = maskSecrets(opening).trim();
  const line = oneLine(masked, masked.length);
  // Joining the lines can bring a name and its value together.
  return cut(line === masked ? line : maskSecrets(line), maxLength);
}

/** With single spaces for all white space, up to somewhere beyond `length`. */
function oneLine(text: string, length: number): string {
  let line = "";
  let copiedTo = 0;
  ODD_SPACE.lastIndex = 0;
  while (line.length <= length && ODD_SPACE.test(text)) {
    const end = ODD_SPACE.lastIndex;
    line += `${text.slice(copiedTo, end).trimEnd()} `;
    copiedTo = end;
  }
  return line + text.slice(copiedTo);
}

export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

/** "1 call", "2 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}
