import type { JSX } from "preact";
import { Icon } from "./icon.js";
import "./filters.css";

interface SearchFieldProps {
  label: string;
  value: string;
  /** The id of a `datalist`. */
  list?: string;
  onInput(value: string): void;
  /** On Enter, and when the focus leaves. */
  onChange?(value: string): void;
  onFocus?(): void;
}

/** The field that `/` goes to. Escape leaves it. */
export function SearchField({ label, value, list, onInput, onChange, onFocus }: SearchFieldProps): JSX.Element {
  return (
    <span class="search-field">
      <Icon name="search" size={14} />
      <input
        class="input"
        type="search"
        data-search
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        list={list}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onChange={({ currentTarget }) => onChange?.(currentTarget.value)}
        onFocus={onFocus}
        onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
      />
      {value === "" && <kbd>/</kbd>}
    </span>
  );
}

interface SelectProps {
  label: string;
  /** The first one means no choice. */
  options: readonly { value: string; label: string }[];
  value: string;
  onChange(value: string): void;
}

export function Select({ label, options, value, onChange }: SelectProps): JSX.Element {
  return (
    <span class={value === options[0]?.value ? "select" : "select select-chosen"}>
      <select class="input" aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <Icon name="chevron-down" size={12} />
    </span>
  );
}
