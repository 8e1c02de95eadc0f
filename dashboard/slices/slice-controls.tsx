import type { JSX } from "preact";
import { printable } from "../../src/core/events/printable.js";
import { formatTag, SINGLE_FIELDS } from "../../src/core/events/slice-filter.js";
import type { AgentSlices } from "../../src/guard/client/slice-api.js";
import { setQuery, useRoute } from "../routing/navigation.js";
import { Button } from "../ui/button.js";
import { Text } from "../ui/text.js";
import { labelOf } from "../ui/wording.js";
import { sliceIn } from "./slice-query.js";
import { ValueField } from "./value-field.js";

interface SliceControlsProps {
  slices: AgentSlices | undefined;
  fields?: readonly (typeof SINGLE_FIELDS)[number][];
}

/** A control for each field that the agent's runs have or the URL names. They belong in a `filter-bar`. */
export function SliceControls({ slices, fields = SINGLE_FIELDS }: SliceControlsProps): JSX.Element {
  const filter = sliceIn(useRoute().query);
  const { tag: chosen = [] } = filter;
  const tags = slices?.tags ?? [];
  const offered = tags.flatMap(({ name, values }) => values.map(({ value }) => formatTag(name, value)));
  const setTags = (tag: string[]): void => setQuery({ tag: [...new Set(tag)], cursor: "" });
  return (
    <>
      {fields
        .filter((field) => filter[field] !== undefined || slices?.[field].values.length)
        .map((field) => (
          <ValueField
            key={field}
            label={labelOf(field)}
            none={`All ${field}s`}
            values={slices?.[field].values.map(({ value }) => value) ?? []}
            truncated={slices?.[field].truncated}
            value={filter[field] ?? ""}
            onChange={(value) => setQuery({ [field]: value, cursor: "" })}
          />
        ))}
      {tags.length > 0 && (
        <ValueField
          key={chosen.length}
          label="Tag"
          none="Add a tag"
          values={offered.filter((tag) => !chosen.includes(tag))}
          truncated={slices?.truncated || tags.some(({ truncated }) => truncated)}
          value=""
          onChange={(tag) => setTags([...chosen, tag])}
        />
      )}
      {chosen.map((tag) => (
        <Button
          key={tag}
          icon="close"
          label={`Remove the tag ${printable(tag)}`}
          onClick={() => setTags(chosen.filter((each) => each !== tag))}
        >
          <Text truncate>{tag}</Text>
        </Button>
      ))}
    </>
  );
}
