// Lines and indentation show where a record ends without parsing it, and still do when its brackets are damaged.

/** How the current record stands in its file. */
export interface Layout {
  indent: number;
  startsLine: boolean;
  isInArray: boolean;
}

/** No pattern needs to look further ahead than this, so the size of the chunks never changes the records. */
export const LOOKAHEAD = 512;
export const LINE_END = /(?=\n)/g;

/** Where the record that starts a line at `start` most likely ends: with that line, or with the block that it opens. */
export function likelyEnd(text: string, start: number, layout: Layout): number {
  const lineEnd = text.indexOf("\n", start);
  if (lineEnd === -1) return text.length;
  if (text[lineEnd - 1] === "{")
    return endOfMatch(new RegExp(`${margin(layout)}[{}[\\]]`, "g"), text, lineEnd) ?? text.length;
  return text[lineEnd - 1] === "," ? lineEnd - 1 : lineEnd;
}

/** A pattern that ends where the broken record at `start` does. */
export function brokenRecordEnd(text: string, start: number, layout: Layout): RegExp {
  const [opening = ""] = text.slice(start, start + LOOKAHEAD).split("\n", 1);
  if (opening.length < LOOKAHEAD && /[{[,]$/.test(opening.trimEnd())) return blockEnd(layout);
  if (!layout.isInArray) return /(?=\n)|\}(?= ?\{ ?"\w)/g;
  // Elements that share a line usually open with the same key, and nested objects seldom do.
  const key = layout.startsLine ? undefined : /^\{ ?("\w+")/.exec(opening)?.[1];
  return key ? new RegExp(`(?=\\n)|, ?(?=\\{ ?${key})`, "g") : LINE_END;
}

/** Ends after the closing brace, or before the next bracket, that is indented no more than the record. */
function blockEnd(layout: Layout): RegExp {
  return new RegExp(`${margin(layout)}\\}|(?=${margin(layout)}[{[${layout.isInArray ? "\\]" : ""}])`, "g");
}

function margin({ indent }: Layout): string {
  return `\\n[ \\t\\u00a0]{0,${Math.min(indent, 200)}}`;
}

/** The index after the first match of a global or sticky pattern. */
export function endOfMatch(pattern: RegExp, text: string, from: number): number | undefined {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let index = text.indexOf("\n"); index !== -1; index = text.indexOf("\n", index + 1)) count++;
  return count;
}
