/** How a broken record stands in its file. */
interface Layout {
  /** The record's first line, or the start of it. */
  opening: string;
  isWholeLine: boolean;
  indent: number;
  startsLine: boolean;
  isInArray: boolean;
}

export const NEXT_LINE = /(?=\n)/g;
const NEXT_LINE_OR_OBJECT = /(?=\n)|\}(?= ?\{ ?"\w)/g;

/** A pattern that ends where the record after a broken one begins. Its brackets cannot be trusted, but its layout can. */
export function resumePattern({ opening, isWholeLine, indent, startsLine, isInArray }: Layout): RegExp {
  const isPrettyPrinted = isWholeLine && /[{[,]$/.test(opening.trimEnd());
  if (isPrettyPrinted) {
    const margin = `\\n[ \\t]{0,${Math.min(indent, 200)}}`;
    return new RegExp(`(?=${margin}[{[${isInArray ? "\\]" : ""}])|${margin}\\}(?=,? ?\\{)`, "g");
  }
  if (!isInArray) return NEXT_LINE_OR_OBJECT;
  if (startsLine) return NEXT_LINE;
  // Elements that share a line usually open with the same key, and nested objects seldom do.
  const firstKey = /^\{ ?"(\w{1,40})"/.exec(opening)?.[1] ?? "\\w{1,40}";
  return new RegExp(`(?=\\n)|, ?(?=\\{ ?"${firstKey}")`, "g");
}
