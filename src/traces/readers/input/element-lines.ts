import { endOfJsonString } from "../../../core/events/json.js";

const NEWLINE = 0x0a;
const SPACE = 0x20;

/**
 * For each field of a valid JSON object that holds an array, the line on which each element starts.
 * jsonc-parser takes five times as long for this, which makes a scan of pretty-printed traces over 10% slower.
 */
export function findElementLines(json: string, firstLine: number): Map<string, number[]> {
  const linesByKey = new Map<string, number[]>();
  let lines: number[] | undefined;
  let line = firstLine;
  let depth = 0;
  let keyStart = 0;
  let isElementNext = false;
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code === NEWLINE) line++;
    if (code <= SPACE) continue;
    const char = json[index];
    if (isElementNext) lines?.push(line);
    isElementNext = char === "," && depth === 2;
    if (char === '"') {
      if (depth === 1) keyStart = index;
      index = endOfJsonString(json, index) - 1;
    } else if (char === "}" || char === "]") {
      if (--depth === 1) lines = undefined;
    } else if ((char === "{" || char === "[") && ++depth === 2 && char === "[" && json[0] === "{") {
      lines = [];
      linesByKey.set(JSON.parse(json.slice(keyStart, endOfJsonString(json, keyStart))), lines);
      isElementNext = true;
    }
  }
  return linesByKey;
}
