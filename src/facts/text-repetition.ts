export interface Repetition {
  passage: string;
  repeats: number;
}

const PROBE_CHARS = 24;
const PROBE_STRIDE = 96;
const MAX_PASSAGE_CHARS = 4000;
/** Shorter repeats are emphasis or decoration. */
const MIN_SPAN_CHARS = 200;
const MIN_REPEATS = 3;
const LIST_OR_TABLE_LINE = /^\s{0,12}(?:[-*+•|]|\d{1,6}[.)]\s)|\t| \| /;
const CODE_LINE = /^ {4}|[;{}]\s?$|[\w\])] [-+]?= |\w\([^)]{0,80}\)\s?$/;

/**
 * The prose passage that stands back to back most often. It samples the text, finds where each sample next
 * occurs, and measures how far the text keeps that period, so it is linear and needs no spaces between words.
 */
export function findRepetition(text: string): Repetition | undefined {
  if (text.length < MIN_SPAN_CHARS) return undefined;
  let best: Repetition | undefined;
  let fences = 0;
  let nextFence = text.indexOf("```");
  for (let at = 0; at + 2 * PROBE_CHARS < text.length; at += PROBE_STRIDE) {
    for (; nextFence !== -1 && nextFence < at; nextFence = text.indexOf("```", nextFence + 3)) fences++;
    if (fences % 2 === 1) continue;
    const period =
      text.slice(at + 1, at + MAX_PASSAGE_CHARS + PROBE_CHARS).indexOf(text.slice(at, at + PROBE_CHARS)) + 1;
    if (period === 0) continue;
    let start = at;
    let end = at;
    while (start > 0 && at - start < MAX_PASSAGE_CHARS && text[start - 1] === text[start - 1 + period]) start--;
    while (end + period < text.length && text[end] === text[end + period]) end++;
    // The last round may lack the separator that the others end in.
    const repeats = Math.floor((end - start + Math.min(2, period - 1)) / period) + 1;
    const isLongest = repeats >= MIN_REPEATS && repeats * period >= MIN_SPAN_CHARS && repeats > (best?.repeats ?? 0);
    if (isLongest && isProse(text, start, period))
      best = { passage: text.slice(start, start + period).trim(), repeats };
    at = Math.max(at, end - PROBE_STRIDE);
  }
  return best;
}

function isProse(text: string, start: number, period: number): boolean {
  const passage = text.slice(start, start + period);
  const letters = passage.match(/\p{L}/gu)?.length ?? 0;
  if (letters < period * 0.5 || /^[\w+/=]+$/.test(passage)) return false;
  // Whole lines, since the passage may begin in the middle of one.
  const before = text.slice(Math.max(0, start - 200), start);
  const lines = passage.includes("\n")
    ? text
        .slice(start, start + 2 * period + 1)
        .split("\n")
        .slice(1, -1)
    : [before.slice(before.lastIndexOf("\n") + 1) + passage];
  return lines.some((line) => /\p{L}/u.test(line) && !LIST_OR_TABLE_LINE.test(line) && !CODE_LINE.test(line));
}
