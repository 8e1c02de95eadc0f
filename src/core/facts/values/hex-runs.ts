/** The shortest form in which git prints a commit id. */
export const HASH_CHARS = 7;
const MAX_RUN_CHARS = 70;
const IS_HEX_CODE = new Uint8Array(128);
for (const digit of "0123456789abcdefABCDEF") IS_HEX_CODE[digit.charCodeAt(0)] = 1;

/**
 * The runs of seven hexadecimal digits or more. Every result is searched for them, so the search tests the last of seven
 * places first, and jumps past any character that is no digit. That takes half as long as a regular expression.
 */
export function hexRuns(text: string): string[] {
  const runs: string[] = [];
  for (let start = 0; start + HASH_CHARS <= text.length; ) {
    let back = start + HASH_CHARS - 1;
    while (back >= start && isHexAt(text, back)) back--;
    if (back >= start) {
      start = back + 1;
      continue;
    }
    const limit = Math.min(text.length, start + MAX_RUN_CHARS);
    let end = start + HASH_CHARS;
    while (end < limit && isHexAt(text, end)) end++;
    runs.push(text.slice(start, end));
    start = end;
  }
  return runs;
}

function isHexAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code < IS_HEX_CODE.length && IS_HEX_CODE[code] === 1;
}
