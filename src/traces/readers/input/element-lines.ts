import { endOfJsonString } from "../../../core/events/json.js";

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
    const char = json[index];
    if (char === "\n") line++;
    if (char === " " || char === "\n" || char === "\t") continue;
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
