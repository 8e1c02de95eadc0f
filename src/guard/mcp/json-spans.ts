import { endOfJsonString } from "../../core/events/json.js";

/** Where a value stands in a JSON text: from `start`, up to but not including `end`. */
export interface Stretch {
  start: number;
  end: number;
}

/**
 * Finds a value in valid JSON by its keys and indexes. The proxy edits messages as text, because parsing
 * and writing one again would round its long numbers.
 */
export function findValue(json: string, path: readonly (string | number)[]): Stretch | undefined {
  let found: Stretch | undefined = { start: json.search(/\S/), end: json.trimEnd().length };
  for (const key of path) found = found && membersOf(json, found).findLast((member) => member.key === key);
  return found;
}

/** Adds a last item, given as JSON, to the array at `path`. Without such an array, the text stays as it is. */
export function appendItem(json: string, path: readonly (string | number)[], item: string): string {
  const array = findValue(json, path);
  if (array === undefined || json[array.start] !== "[") return json;
  const isEmpty = json.slice(array.start + 1, array.end - 1).trim() === "";
  return `${json.slice(0, array.end - 1)}${isEmpty ? "" : ","}${item}${json.slice(array.end - 1)}`;
}

/** The text of each item of an array. */
export function itemsOf(json: string): string[] {
  const array = findValue(json, []);
  return array ? membersOf(json, array).map(({ start, end }) => json.slice(start, end)) : [];
}

function membersOf(json: string, { start, end }: Stretch): (Stretch & { key: string | number })[] {
  const members: (Stretch & { key: string | number })[] = [];
  if (json[start] !== "{" && json[start] !== "[") return members;
  let key: string | undefined;
  let from = start + 1;
  let depth = 0;
  for (let at = from; at < end; at++) {
    const char = json.charAt(at);
    if (char === '"') at = endOfJsonString(json, at) - 1;
    else if (char === "{" || char === "[") depth++;
    else if (depth > 0) depth -= char === "}" || char === "]" ? 1 : 0;
    else if (char === ":" || char === "," || at === end - 1) {
      const text = json.slice(from, at);
      const value = { start: from + text.search(/\S/), end: from + text.trimEnd().length };
      if (char === ":") key = JSON.parse(text);
      else if (text.trim() !== "") members.push({ key: key ?? members.length, ...value });
      from = at + 1;
    }
  }
  return members;
}
