interface Repetition {
  passage: string;
  repeats: number;
}

const PROBE_CHARS = 24;
/** A prime, so that the samples do not keep falling on one spot of the passage. */
const PROBE_STRIDE = 97;
const MAX_PASSAGE_CHARS = 4000;
/** Shorter repeats are emphasis or decoration. */
const MIN_SPAN_CHARS = 200;
const MIN_REPEATS = 3;
const MIN_SENTENCE_CHARS = 20;
/** A code fence that starts a line, with its indent as the first group, or one that ends a line. */
const FENCE = /(?:```|~~~)(?<=^( {0,8})...)|```\w{0,20}\r?$/gm;
const HAS_WORD = /\p{L}{2}/u;
const NOT_PROSE_START = new RegExp(
  `^(?: {4}|\`\`\`|\\s{0,12}(?:${[
    // A list, a quotation or a table.
    /[-*+•|>✅❌✓✔✗]|\d{1,6}[.)]\s/,
    // Code and markup.
    /<\/?\w|\/\/|#include|import /,
    // JSON and YAML.
    /[[{]|"[^"]{0,80}"[:,]|[a-z_]{1,40}: \S{1,80}\s?$/,
    // A log or a stack trace.
    /(?:WARN(?:ING)?|ERROR|INFO|DEBUG|TRACE|PASS(?:ED)?|FAIL(?:ED)?)\b|\d{4}-\d\d-\d\d|File "|at \S{1,200} ?[:(]/,
  ]
    .map((part) => part.source)
    .join("|")}))`,
  "u",
);
/** Anywhere in a line: a table's cells, the end of a statement, an assignment, a call, or separated values. */
const NOT_PROSE_MARK =
  /\t| \| |[;{}]\s?$|=(?<=[\w\])] [-+]?=) |\((?<=\w.)[^)]{0,80}\)\s?$|,(?<=\w.)\w{1,40},\w|;(?<=\w.) ?\w{1,40}; ?\w/u;
/** One token over and over, such as base64 or a path, is data. */
const DATA_TOKEN = /^[!-~]{1,4000}$/;
const DATA_VALUES =
  /(?:\b(?:null|none|nan|true|false|undefined)|["']), (?:["']|(?:null|none|nan|true|false|undefined)\b)/i;

/**
 * The prose passage that stands back to back most often. It samples the text, finds where each sample next
 * occurs, and measures how far the text keeps that period, so it is linear and needs no spaces between words.
 */
export function findRepetition(text: string): Repetition | undefined {
  if (text.length < MIN_SPAN_CHARS) return undefined;
  let best: Repetition | undefined;
  const isInCode = fenceTester(text);
  // A longer passage would not fit into the text often enough.
  const maxPeriod = Math.min(MAX_PASSAGE_CHARS, Math.ceil(text.length / MIN_REPEATS));
  for (let at = 0; at + 2 * PROBE_CHARS < text.length; at += PROBE_STRIDE) {
    const period = text.slice(at + 1, at + maxPeriod + PROBE_CHARS).indexOf(text.slice(at, at + PROBE_CHARS)) + 1;
    if (period === 0 || isInCode(at)) continue;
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

/** Gives a test of whether an index is inside a fenced code block. It must be called with rising indexes. */
function fenceTester(text: string): (at: number) => boolean {
  let fences: number[] | undefined;
  let passed = 0;
  return (at) => {
    fences ??= Array.from(text.matchAll(FENCE), (fence) => fence.index - (fence[1]?.length ?? 0));
    while ((fences[passed] ?? Number.POSITIVE_INFINITY) <= at) passed++;
    return passed % 2 === 1;
  };
}

/** Whether a text opens with prose, and not with a label, data or code. */
export function isSentence(text: string): boolean {
  if (text.length < MIN_SENTENCE_CHARS) return false;
  const opening = text.slice(0, 200);
  const lineEnd = opening.indexOf("\n");
  const line = lineEnd === -1 ? opening : opening.slice(0, lineEnd);
  return !DATA_TOKEN.test(line) && isProseLine(line);
}

function isProse(text: string, start: number, period: number): boolean {
  const passage = text.slice(start, start + period);
  const letters = passage.match(/\p{L}/gu)?.length ?? 0;
  if (letters < period * 0.5 || DATA_TOKEN.test(passage)) return false;
  // Two rounds hold each line whole, wherever the passage begins.
  const twice = text.slice(start, start + 2 * period + 1);
  if (!passage.includes("\n"))
    return isProseLine(`${twice.trim()}.`) && !/[{}<>]/.test(passage) && !DATA_VALUES.test(twice + passage);
  // A line of a program's output seldom has the capital, the stop or the many plain words of a sentence.
  const lines = twice.split("\n").slice(1, -1);
  return lines.some(
    (line) => isProseLine(line) && /^\P{Ll}|[.!?…]\s?$|^(?:\p{L}{1,30},? ){15}/u.test(line.trimStart()),
  );
}

function isProseLine(line: string): boolean {
  return HAS_WORD.test(line) && !NOT_PROSE_START.test(line) && !NOT_PROSE_MARK.test(line);
}
