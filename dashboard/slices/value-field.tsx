import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { printable } from "../../src/core/events/printable.js";
import { Select } from "../ui/filters.js";
import "./value-field.css";

interface ValueFieldProps {
  label: string;
  /** What no choice reads as. Without it, a value must be chosen. */
  none?: string;
  values: readonly string[];
  truncated?: boolean;
  value: string;
  onChange(value: string): void;
}

/** A choice among the values of a field. Where there are too many to list, any value can be typed. */
export function ValueField({ label, none, values, truncated, value, onChange }: ValueFieldProps): JSX.Element {
  const id = useId();
  if (!truncated) {
    const options = [...new Set([none === undefined ? value : "", ...values, value])];
    const listed = none === undefined && values.includes(value) ? values : options;
    const labelled = listed.map((each) => ({ value: each, label: printable(each) || (none ?? "") }));
    return <Select label={label} options={labelled} value={value} onChange={onChange} />;
  }
  return (
    <span class="value-field">
      <input
        key={value}
        class="input"
        aria-label={label}
        aria-describedby={`${id}-note`}
        placeholder={none}
        list={id}
        defaultValue={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
      />
      <datalist id={id}>
        {values.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      <small id={`${id}-note`}>Only the latest are listed. Type any other.</small>
    </span>
  );
}
