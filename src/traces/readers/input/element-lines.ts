import { endOfJsonString } from "../../../core/events/json.js";

const [NEWLINE, SPACE, QUOTE, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [
  10, 32, 34, 44, 123, 125, 91, 93,
];

/** For each field of a valid JSON object that holds an array, the line on which each element starts. */
export function findElementLines(json: string, firstLine: number): Map<string, number[]> {
  const linesByKey = new Map<string, number[]>();
  let lines: number[] | undefined;
  let line = firstLine;
  let lineStart = 0;
  let depth = 0;
  let keyStart = 0;
  let isElementDue = false;
  let isIndented = true;
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code === NEWLINE) {
      line++;
      lineStart = index + 1;
    }
    if (code <= SPACE) continue;
    if (isElementDue) lines?.push(line);
    if (isElementDue && isIndented && code === OPEN_BRACE && json.charCodeAt(index + 1) === NEWLINE) {
      const block = indentedBlock(json, index + 2, index - lineStart);
      isIndented = block !== undefined;
      if (block) {
        line += block.lines;
        index = block.closer;
        isElementDue = false;
        continue;
      }
    }
    isElementDue = code === COMMA && depth === 2;
    if (code === QUOTE) {
      if (depth === 1) keyStart = index;
      index = endOfJsonString(json, index) - 1;
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      if (--depth === 1) lines = undefined;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth !== 2 || code !== OPEN_BRACKET || json[0] !== "{") continue;
      lines = [];
      linesByKey.set(JSON.parse(json.slice(keyStart, endOfJsonString(json, keyStart))), lines);
      isElementDue = true;
    }
  }
  return linesByKey;
}

/**
 * Finds an indented object's closing brace from one character of each line, several times faster than by its tokens.
 * Gives undefined if the layout is irregular.
 */
function indentedBlock(json: string, start: number, column: number): { closer: number; lines: number } | undefined {
  let lineStart = start;
  let lines = 1;
  for (; json.charCodeAt(lineStart + column) <= SPACE; lines++) {
    lineStart = json.indexOf("\n", lineStart) + 1;
    if (lineStart === 0) return undefined;
  }
  const closer = lineStart + column;
  const isRegular = json.charCodeAt(closer) === CLOSE_BRACE && /^[ \t]+$/.test(json.slice(lineStart, closer));
  return isRegular ? { closer, lines } : undefined;
}
