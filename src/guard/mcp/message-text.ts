// The proxy edits messages as text, because parsing and writing one again would round its long numbers.
import { findNodeAtLocation, type JSONPath, type Node, parseTree } from "jsonc-parser";

/** The text of the value at `path`. */
export function textAt(json: string, path: JSONPath): string | undefined {
  const node = nodeAt(json, path);
  return node && textOf(node, json);
}

/** The text of each item of an array. */
export function itemsOf(json: string): string[] {
  return nodeAt(json, [])?.children?.map((item) => textOf(item, json)) ?? [];
}

/** Adds a last item, given as JSON, to the array at `path`. Without such an array, the text stays as it is. */
export function appendItem(json: string, path: JSONPath, item: string): string {
  const array = nodeAt(json, path);
  if (array?.type !== "array") return json;
  const closer = array.offset + array.length - 1;
  return `${json.slice(0, closer)}${array.children?.length ? "," : ""}${item}${json.slice(closer)}`;
}

function nodeAt(json: string, path: JSONPath): Node | undefined {
  const root = parseTree(json);
  return root && findNodeAtLocation(root, path);
}

function textOf({ offset, length }: Node, json: string): string {
  return json.slice(offset, offset + length);
}
