import type { JSX } from "preact";
import { useEffect, useId } from "preact/hooks";
import { Button } from "../../ui/button.js";
import { Icon } from "../../ui/icon.js";
import { Text } from "../../ui/text.js";
import { labelOf } from "../../ui/wording.js";
import { type Field, textInForce, valueAt } from "./draft.js";
import type { Form } from "./form.js";

const HINTS: Partial<Record<Field["kind"], string>> = { duration: " Such as 90s or 10m.", list: " One on each line." };

export function FieldRow({ field, form }: { field: Field; form: Form }): JSX.Element {
  const { path, label, description, kind } = field;
  const id = useId();
  const mistake = form.mistakes.get(path);
  const isEdited = form.edits.has(path);
  const canReset = !form.isReadOnly && valueAt(form.config.overrides, path) !== undefined;
  // On a phone, the preview rises over the field that is being typed in.
  useEffect(() => {
    if (document.activeElement?.id === id) document.activeElement.scrollIntoView({ block: "nearest" });
  }, [isEdited]);
  const undoOrReset = (): void => {
    form.edit(path, isEdited ? undefined : null);
    // An undo may take this button away.
    if (!canReset) document.getElementById(id)?.focus();
  };
  return (
    <div class={isEdited ? "setting setting-edited" : "setting"}>
      <div>
        <label for={id}>{label}</label> <code class="faint wrap">{path}</code>
        <p id={`${id}-about`} class="row-detail">
          {description}
          {HINTS[kind]}
        </p>
      </div>
      <div class="setting-control">
        <Control id={id} field={field} form={form} />
      </div>
      <div>
        {(isEdited || canReset) && (
          <Button
            small
            variant="quiet"
            label={`${isEdited ? "Undo" : "Reset"} ${label}`}
            title={isEdited ? "Back to the value in force" : "Back to the config file's value"}
            onClick={undoOrReset}
          >
            {isEdited ? "Undo" : "Reset"}
          </Button>
        )}
      </div>
      {mistake && (
        <p id={`${id}-mistake`} class="setting-mistake">
          <Text>{mistake}</Text>
        </p>
      )}
    </div>
  );
}

function Control({ id, field, form }: { id: string; field: Field; form: Form }): JSX.Element {
  const { path, kind, choices } = field;
  const typed = form.draft[path];
  // The server does not tell what the file says while an override hides it.
  const isReset = form.edits.get(path) === null;
  const value = isReset ? "" : (typed ?? textInForce(field, form.config.settings));
  const isWrong = form.mistakes.has(path);
  const common = {
    id,
    class: "input",
    value,
    disabled: form.isReadOnly,
    "aria-invalid": isWrong,
    "aria-describedby": isWrong ? `${id}-mistake ${id}-about` : `${id}-about`,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => form.edit(path, currentTarget.value),
  };
  if (kind === "flag" || kind === "choice") {
    const options = choices?.map((choice) => [choice, labelOf(choice)]) ?? [
      ["true", "On"],
      ["false", "Off"],
    ];
    return (
      <span class="select">
        <select {...common}>
          {isReset && <option value="">As in the file</option>}
          {options.map(([choice, label]) => (
            <option key={choice} value={choice}>
              {label}
            </option>
          ))}
        </select>
        <Icon name="chevron-down" size={12} />
      </span>
    );
  }
  const placeholder = isReset ? "As in the file" : "Not set";
  if (kind === "list") return <textarea {...common} rows={3} placeholder={placeholder} spellcheck={false} />;
  const inputMode = kind === "count" ? "numeric" : kind === "number" ? "decimal" : "text";
  return (
    <input
      {...common}
      type="text"
      inputMode={inputMode}
      autocomplete="off"
      placeholder={placeholder}
      spellcheck={false}
    />
  );
}
