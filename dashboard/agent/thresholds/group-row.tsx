import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { counted } from "../../ui/wording.js";
import { textInForce, valueAt } from "./draft.js";
import { FieldRow } from "./field-row.js";
import type { Form } from "./form.js";
import type { Group } from "./groups.js";

interface GroupRowProps {
  group: Group;
  form: Form;
  findings: number;
  startsOpen: boolean;
  /** The URL names it. */
  isAsked: boolean;
}

export function GroupRow({ group, form, findings, startsOpen, isAsked }: GroupRowProps): JSX.Element {
  const { title, summary, fields, headline, toggle } = group;
  const { settings, overrides } = form.config;
  const isEdited = fields.some(({ path }) => form.edits.has(path));
  const [isOpen, setOpen] = useState(startsOpen || isEdited);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (isAsked) button.current?.focus();
  }, [isAsked]);
  const values = headline.flatMap((field) => {
    const text = textInForce(field, settings);
    return text === "" ? [] : `${field.label} ${text}`;
  });
  return (
    <div class="setting-group">
      <button ref={button} type="button" aria-expanded={isOpen} data-row onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} size={12} />
        <span class="cluster">
          <b>{title}</b>
          {findings > 0 && <Badge>{counted(findings, "finding")}</Badge>}
          {toggle && textInForce(toggle, settings) === "false" && <Badge tone="warn">Off</Badge>}
          {fields.some(({ path }) => valueAt(overrides, path) !== undefined) && <Badge>Overridden</Badge>}
          {isEdited && <Badge tone="accent">Edited</Badge>}
          {fields.some(({ path }) => form.mistakes.has(path)) && <Badge tone="bad">Invalid</Badge>}
        </span>
        <span class="setting-values numeric">{!isOpen && values.join(" · ")}</span>
        <span class="agent-detail">{summary}</span>
      </button>
      {isOpen && (
        <fieldset aria-label={title}>
          {fields.map((field) => (
            <FieldRow key={field.path} field={field} form={form} />
          ))}
        </fieldset>
      )}
    </div>
  );
}
