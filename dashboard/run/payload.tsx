import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { CodeBlock } from "../ui/code-block.js";
import { ShowMore } from "../ui/show-more.js";
import { counted } from "../ui/wording.js";
import { inFull, isWithheld } from "./shown-text.js";

const SHORT = { lines: 16, chars: 1200 };

interface PayloadProps {
  label: string;
  value: unknown;
  /** Words rather than data. */
  isProse?: boolean;
}

/** A whole value from an agent, as text. Nothing, if it is absent. */
export function Payload({ label, value, isProse }: PayloadProps): JSX.Element | null {
  const [showsAll, setShowsAll] = useState(false);
  if (value === undefined) return null;
  const text = inFull(value);
  if (isWithheld(value)) return <Part label={label} note="Not stored: it is a secret, or capture is off." />;
  if (text.trim() === "") return <Part label={label} note="Empty" />;
  const lines = text.split("\n").length;
  const isLong = lines > SHORT.lines || text.length > SHORT.chars;
  return (
    <Part label={label}>
      <div class={`payload${isProse ? " payload-prose" : ""}${isLong && !showsAll ? " payload-cut" : ""}`}>
        <CodeBlock>{text}</CodeBlock>
      </div>
      {isLong && (
        <ShowMore showsAll={showsAll} onChange={setShowsAll}>
          {showsAll
            ? "Show less"
            : `Show all ${lines > SHORT.lines ? counted(lines, "line") : counted(text.length, "character")}`}
        </ShowMore>
      )}
    </Part>
  );
}

export function Part({
  label,
  note,
  children,
}: {
  label: string;
  note?: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="inspector-part">
      <h3>{label}</h3>
      {note && <p class="faint">{note}</p>}
      {children}
    </div>
  );
}

/** Names and values side by side. Those without a value are left out. */
export function Fields({ fields }: { fields: readonly (readonly [string, ComponentChildren])[] }): JSX.Element | null {
  const given = fields.filter(([, value]) => value !== undefined && value !== "");
  if (given.length === 0) return null;
  return (
    <dl class="run-fields">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="wrap">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
