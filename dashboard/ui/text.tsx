import type { JSX } from "preact";
import { cut } from "../../src/core/events/excerpt.js";
import { printable } from "../../src/core/events/printable.js";

/** On one line, a longer call would push out what is said of it. */
const MAX_QUOTE_CHARS = 44;

/** One line of an agent's text. Control and bidi characters are spelt out, and its direction stays its own. */
export function Text({ children, truncate }: { children: string; truncate?: boolean }): JSX.Element {
  const text = printable(children);
  return (
    <bdi class={truncate ? "truncate" : "wrap"} title={truncate ? text : undefined} dir="ltr">
      {text}
    </bdi>
  );
}

/** As `Text`, for a detector's sentence: what it quotes in backticks is set as code. */
export function Sentence({ children, truncate }: { children: string; truncate?: boolean }): JSX.Element {
  const text = printable(children);
  // A quoted call may hold backticks of its own, so only those at the edge of a word count.
  const parts = text.split(/(?<=^|[\s(])`(.+?)`(?=$|[\s.,:;)])/);
  return (
    <bdi class={truncate ? "sentence truncate" : "sentence wrap"} title={truncate ? text : undefined} dir="ltr">
      {parts.map((part, index) =>
        index % 2 === 1 ? <code key={index}>{truncate ? cut(part, MAX_QUOTE_CHARS) : part}</code> : part,
      )}
    </bdi>
  );
}

/** As `printable`, but line breaks and tabs stay. */
export function printableLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable);
}
