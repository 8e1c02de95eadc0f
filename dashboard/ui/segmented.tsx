import type { ComponentChildren, JSX } from "preact";
import "./segmented.css";

interface SegmentedProps<Value> {
  label: string;
  options: readonly { value: Value; label: ComponentChildren }[];
  /** Several, where they can be combined. */
  value: Value | readonly Value[];
  onChange(value: Value): void;
}

/** A few choices side by side, such as a range of time. */
export function Segmented<Value extends string>(props: SegmentedProps<Value>): JSX.Element {
  const chosen: readonly string[] = typeof props.value === "string" ? [props.value] : props.value;
  return (
    <fieldset class="segmented" aria-label={props.label}>
      {props.options.map(({ value, label }) => (
        <button key={value} type="button" aria-pressed={chosen.includes(value)} onClick={() => props.onChange(value)}>
          {label}
        </button>
      ))}
    </fieldset>
  );
}
