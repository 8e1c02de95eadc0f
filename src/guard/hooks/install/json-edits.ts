import { getNodeValue, type Node, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Json } from "../../../core/events/json.js";

// Edits JSON as text, so that all else in a file stays byte for byte: comments, spacing, order, long numbers.
// The parser's own `modify` would not do: it deletes the comments beside what it removes, and lays lines out anew.

export interface Span {
  start: number;
  end: number;
}

export interface JsonNode extends Span {
  /** The name, if it is the value of a property. */
  key?: string;
  /** Where the property's name starts. For any other value it equals `start`. */
  from: number;
  /** Where the comma after it stands. */
  comma?: number;
  children: JsonNode[];
}

export interface JsonText {
  text: string;
  value: Json;
  root: JsonNode;
  comments: Span[];
}

/** Throws a `SyntaxError` unless it is JSON, apart from comments. */
export function readJsonText(text: string): JsonText {
  const comments: Span[] = [];
  const commas: number[] = [];
  visit(text, {
    onComment: (start, length) => comments.push({ start, end: start + length }),
    onSeparator: (mark, offset) => mark === "," && commas.push(offset),
    onError(code, _offset, _length, line, column) {
      const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
      throw new SyntaxError(`it is not JSON at line ${line + 1}, column ${column + 1}: ${cause.toLowerCase()}`);
    },
  });
  const nodeOf = (item: Node): JsonNode => {
    const [name, value = item] = item.type === "property" ? (item.children ?? []) : [];
    const end = value.offset + value.length;
    const comma = item === item.parent?.children?.at(-1) ? undefined : commas.find((offset) => offset >= end);
    const children = value.children?.map(nodeOf) ?? [];
    return { key: name?.value, from: item.offset, start: value.offset, end, comma, children };
  };
  const tree = parseTree(text) as Node;
  return { text, value: getNodeValue(tree), root: nodeOf(tree), comments };
}

/** Of two properties with one name, the last counts. */
export function childOf(node: JsonNode | undefined, key: string): JsonNode | undefined {
  return node?.children.findLast((child) => child.key === key);
}

/** The text with a last item, or with `key` a last property, laid out like the rest. */
export function append({ text, root }: JsonText, parent: JsonNode, value: Json, key?: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const isOneLine = root.children.length > 0 && !text.slice(root.start, root.end).includes("\n");
  const unit = isOneLine ? "" : indentAt(text, root.children[0]?.from ?? 0) || "  ";
  const lineAt = (indent: string): string => (isOneLine ? "" : newline + indent);
  const last = parent.children.at(-1);
  const outer = indentAt(text, parent.start);
  const isOnOwnLine = last !== undefined && text.slice(parent.start, last.from).includes("\n");
  const line = lineAt(isOnOwnLine ? indentAt(text, last.from) : outer + unit);
  const name = key === undefined ? "" : `${JSON.stringify(key)}:${isOneLine ? "" : " "}`;
  const item = line + name + JSON.stringify(value, null, unit).replaceAll("\n", line);
  // The item goes after any closing comment, so that the comment stays beside its subject.
  const at = text.slice(0, parent.end - 1).trimEnd().length;
  const before = last ? `${text.slice(0, last.end)},${text.slice(last.end, at)}` : text.slice(0, at);
  const closing = last || text.slice(at, parent.end).includes("\n") ? "" : lineAt(outer);
  return before + item + closing + text.slice(at);
}

/** The text without the child and its comma. Comments beside it stay. */
export function remove({ text, comments }: JsonText, parent: JsonNode, child: JsonNode): string {
  const comma = child.comma ?? parent.children.at(-2)?.comma;
  const lead = text.slice(0, child.from).trimEnd().length;
  // What follows on the line must not slip into a line comment.
  const mustKeepBreak = comments.some(({ end }) => end >= lead && end <= child.from) && !endsLine(text, child);
  const cuts = [{ start: mustKeepBreak ? child.from : lead, end: child.end }];
  if (comma !== undefined) cuts.push({ start: comma, end: comma + 1 });
  return cuts
    .sort((one, other) => other.start - one.start)
    .reduce((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}

function endsLine(text: string, { end }: Span): boolean {
  return /^,?[ \t]*\r?\n/.test(text.slice(end));
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}
