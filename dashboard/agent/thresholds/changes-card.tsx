import type { JSX } from "preact";
import { Button } from "../../ui/button.js";
import { Card } from "../../ui/page.js";
import { Callout, EmptyState, LoadingState } from "../../ui/states.js";
import { printableLines, Text } from "../../ui/text.js";
import { counted } from "../../ui/wording.js";
import { READ_ONLY, WriteButton } from "../write-button.js";
import { type Field, textInForce, textOf } from "./draft.js";
import type { Form } from "./form.js";
import { PreviewResult } from "./preview-result.js";
import type { Preview } from "./use-preview.js";

interface ChangesCardProps {
  form: Form;
  fields: readonly Field[];
  preview: Preview;
  isSaving: boolean;
  onSave(): void;
  onDiscard(): void;
}

export function ChangesCard({ form, fields, preview, isSaving, onSave, onDiscard }: ChangesCardProps): JSX.Element {
  const edited = [...form.edits.keys()].flatMap((path) => fields.find((field) => field.path === path) ?? []);
  if (edited.length === 0) {
    return (
      <div class="changes-none">
        <Card flush>
          <EmptyState
            icon={form.isReadOnly ? "lock" : "sliders"}
            title={form.isReadOnly ? "Read-only" : "Try a change first"}
          >
            {form.isReadOnly
              ? READ_ONLY
              : "Edit a value to see what it would have done to this agent's recent runs. Nothing changes until you save."}
          </EmptyState>
        </Card>
      </div>
    );
  }
  const shown = (text: string): string => text.replaceAll("\n", ", ") || "not set";
  const unseen = edited.filter(({ isBeyondReplay }) => isBeyondReplay);
  return (
    <div class="changes">
      <Card title={counted(edited.length, "unsaved change")} flush>
        <div class="changes-body">
          <dl class="setting-list">
            {edited.map((field) => {
              const value = form.edits.get(field.path);
              return (
                <div key={field.path}>
                  <dt>{field.path}</dt>
                  <dd>
                    <Text>{shown(textInForce(field, form.config.settings))}</Text> →{" "}
                    <b>
                      <Text>{value === null ? "as in the file" : shown(textOf(field, value))}</Text>
                    </b>
                  </dd>
                </div>
              );
            })}
          </dl>
          <section class="preview" aria-label="Preview" aria-busy={preview.isPending}>
            {(preview.error || unseen.length < edited.length) && <Outcome preview={preview} />}
            {!preview.error && unseen.length > 0 && (
              <p class="agent-detail wrap">
                A replay has no clock, keeps no scores and takes no action, so it cannot show what{" "}
                {unseen.map(({ path }) => path).join(", ")} would do.
              </p>
            )}
          </section>
        </div>
        <div class="changes-actions">
          <Button onClick={onDiscard}>Discard</Button>
          <WriteButton
            variant="primary"
            busy={isSaving || preview.isPending}
            unavailable={preview.isRefused ? "Mend the value first." : undefined}
            onClick={onSave}
          >
            Save
          </WriteButton>
        </div>
      </Card>
    </div>
  );
}

function Outcome({ preview: { result, error, isRefused, reload } }: { preview: Preview }): JSX.Element {
  if (error === undefined) return result ? <PreviewResult preview={result} /> : <LoadingState rows={3} />;
  const retry = (
    <Button small onClick={reload}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Callout tone={isRefused ? "bad" : "warn"} icon="warning" action={!isRefused && retry}>
        <strong>{isRefused ? "This cannot be saved." : "There is no preview."}</strong>
        <p class="preview-error">{printableLines(error.message)}</p>
      </Callout>
    </div>
  );
}
