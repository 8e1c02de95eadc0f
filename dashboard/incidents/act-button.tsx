import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../src/core/events/printable.js";
import { WriteButton } from "../agent/write-button.js";
import { readStored, writeStored } from "../data/browser-storage.js";
import { announceChange } from "../data/live.js";
import { Button, type ButtonProps } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Callout } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { toast } from "../ui/toast.js";

/** The form's fields by name, without those that were left empty. */
export type Answers = Partial<Record<string, string>>;

interface ActProps extends Pick<ButtonProps, "icon" | "variant"> {
  label: string;
  question: string;
  unavailable?: string;
  /** Gives the words that tell of its success. */
  act(answers: Answers): Promise<string>;
  /** What the act does, and its fields. */
  children: ComponentChildren;
}

/** Asks before it acts, and for the person's name: a token does not say who holds it. */
export function ActButton(props: ActProps): JSX.Element {
  const { label, icon, variant, unavailable } = props;
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <WriteButton icon={icon} variant={variant} unavailable={unavailable} onClick={() => setAsking(true)}>
        {label}
      </WriteButton>
      {isAsking && <ActDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}

/** It stays open after a refusal, so that nothing has to be typed again. */
function ActDialog({ label, question, act, children, onClose }: ActProps & { onClose(): void }): JSX.Element {
  const [{ isBusy, refusal }, setOutcome] = useState<{ isBusy?: boolean; refusal?: string }>({});
  async function submit(form: HTMLFormElement): Promise<void> {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).trim() || undefined]);
    const answers: Answers = Object.fromEntries(fields);
    setOutcome({ isBusy: true });
    try {
      toast(await act(answers));
      writeStored("localStorage", "name", answers.by);
      onClose();
    } catch (error) {
      setOutcome({ refusal: messageOf(error) });
    }
    announceChange("all");
  }
  return (
    <Dialog title={question} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(event.currentTarget);
        }}
      >
        {children}
        <TextField
          name="by"
          label="Your name (optional)"
          maxLength={100}
          initial={readStored("localStorage", "name")}
        />
        {refusal !== undefined && (
          <div role="alert">
            <Callout tone="bad" icon="warning">
              <Text>{refusal}</Text>
            </Callout>
          </div>
        )}
        <div class="dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={isBusy}>
            {label}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

interface TextFieldProps {
  name: string;
  label: string;
  initial?: string;
  placeholder?: string;
  required?: boolean;
  maxLength?: number;
}

export function TextField({ label, initial, ...input }: TextFieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input class="input" autocomplete="off" defaultValue={initial} {...input} />
    </label>
  );
}
