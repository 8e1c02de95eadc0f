import type { JSX } from "preact";
import { printable } from "../../src/events/printable.js";

/** One line of an agent's text. Control and bidi characters are spelt out, and its direction stays its own. */
export function Text({ children, truncate }: { children: string; truncate?: boolean }): JSX.Element {
  const text = printable(children);
  return (
    <bdi class={truncate ? "truncate" : "wrap"} title={truncate ? text : undefined} dir="ltr">
      {text}
    </bdi>
  );
}

/** As `printable`, but line breaks and tabs stay. */
export function printableLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable);
}
