import { printable } from "../../../core/events/printable.js";
import type { Inline, Span } from "./document.js";

interface Piece {
  kind: "plain" | "code" | "strong";
  text: string;
}

/**
 * Words that a renderer may turn into a link, a mention, a reference or an emoji. GitHub does that after it has read
 * the escapes, so only a code span prevents it.
 */
const ACTIVE_WORD = /\/\/|@|www\.|#\d|:[a-z+-][\w+-]{0,40}:|.\.[^\s\d.,)"'…]{2}/iu;
/** An underscore inside a word starts no emphasis. */
const MARKUP = /[\\*[\]<>|~$#^]|&(?! )|(?<![a-z\d])_|_(?![a-z\d])/gi;

/** One line of Markdown that reads as exactly this text. */
export function markdownLine(inline: Inline, inTable = false): string {
  const pieces: Piece[] = [];
  for (const piece of mergeAlike(inline.map(pieceOf)))
    pieces.push(...(piece.kind === "plain" ? byWord(piece) : [piece]));
  return mergeAlike(pieces)
    .map(({ kind, text }) => {
      if (kind === "code") return inTable ? codeInTable(text) : codeSpan(text);
      return kind === "strong" ? `**${escaped(text)}**` : escaped(text);
    })
    .join("")
    .trim();
}

/** A line that begins a block, escaped so that it does not become a list or a rule. */
export function markdownParagraph(inline: Inline): string {
  return markdownLine(inline).replace(/^(\d*)((?<=\d)[.)](?= |$)|^[-+](?=[ -]|$))/, "$1\\$2");
}

/** A block of code, in a fence that nothing in it can close. */
export function markdownFence(lines: readonly string[], language: string): string {
  const text = lines.map(printable).join("\n");
  const fence = "`".repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}

function pieceOf(span: Span): Piece {
  if (typeof span === "string") return { kind: "plain", text: printable(span) };
  const isStrong = span.style === "badge" && span.tone !== "neutral" && span.tone !== "good";
  return { kind: span.style === "code" ? "code" : isStrong ? "strong" : "plain", text: printable(span.text) };
}

/** Merges neighbours of one kind, since two halves may form a link and adjacent code spans would run together. */
function mergeAlike(pieces: readonly Piece[]): Piece[] {
  const merged: Piece[] = [];
  for (const { kind, text } of pieces) {
    const last = merged.at(-1);
    if (last?.kind === kind) last.text += text;
    else if (text !== "") merged.push({ kind, text });
  }
  return merged;
}

function byWord({ text }: Piece): Piece[] {
  return text.split(/( )/).flatMap((word): Piece[] => {
    if (!ACTIVE_WORD.test(word)) return [{ kind: "plain", text: word }];
    const start = /^[("]{0,3}/.exec(word)?.[0].length ?? 0;
    const end = word.length - (/[,;)"]{1,3}$|[)"]?\.$/.exec(word)?.[0].length ?? 0);
    return [
      { kind: "plain", text: word.slice(0, start) },
      { kind: "code", text: word.slice(start, end) },
      { kind: "plain", text: word.slice(end) },
    ];
  });
}

function escaped(text: string): string {
  // An escaped backtick beside a code span is read differently by different parsers.
  return text.replace(MARKUP, "\\$&").replaceAll("`", "&#96;");
}

function codeSpan(text: string): string {
  if (text.trim() === "") return text;
  const fence = "`".repeat(longestBackticks(text) + 1);
  const padding = /^[` ]|[` ]$/.test(text) ? " " : "";
  return `${fence}${padding}${text}${padding}${fence}`;
}

/** Parsers disagree on a pipe that follows a backslash, so such a pipe stands outside the span. */
function codeInTable(text: string): string {
  return text
    .split(/(?<=\\)\|/)
    .map((part) => codeSpan(part).replaceAll("|", "\\|"))
    .join("\\|");
}

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
