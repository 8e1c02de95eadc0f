import type { JSX } from "preact";
import { printable } from "../../src/events/printable.js";

/** A detector's sentence, which marks code with backticks. */
export function Prose({ children }: { children: string }): JSX.Element {
  const parts = printable(children).split(/`([^`]+)`/);
  return (
    <bdi class="prose wrap" dir="ltr">
      {parts.map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}
    </bdi>
  );
}
