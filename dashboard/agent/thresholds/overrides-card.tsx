import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button.js";
import { Dialog } from "../../ui/dialog.js";
import { Card } from "../../ui/page.js";
import { Text } from "../../ui/text.js";
import { counted } from "../../ui/wording.js";
import { WriteButton } from "../write-button.js";
import { type Field, leavesOf, textOf } from "./draft.js";

interface OverridesCardProps {
  overrides: unknown;
  fields: readonly Field[];
  onReset(): void;
}

/** Everything that outranks the file, also what the form has no control for. */
export function OverridesCard({ overrides, fields, onReset }: OverridesCardProps): JSX.Element | null {
  const [isAsking, setAsking] = useState(false);
  const leaves = leavesOf(overrides);
  if (leaves.length === 0) return null;
  const reset = (): void => {
    setAsking(false);
    onReset();
  };
  const ask = (
    <WriteButton small onClick={() => setAsking(true)}>
      Reset all
    </WriteButton>
  );
  const actions = (
    <>
      <Button onClick={() => setAsking(false)}>Cancel</Button>
      <Button variant="primary" onClick={reset}>
        Reset
      </Button>
    </>
  );
  return (
    <Card title="Saved over the config file" actions={ask}>
      <dl class="setting-list">
        {leaves.map(([path, value]) => (
          <div key={path}>
            <dt>
              <Text>{path}</Text>
            </dt>
            <dd>
              <Text>
                {textOf(fields.find((field) => field.path === path) ?? { kind: "text" }, value).replaceAll(
                  "\n",
                  ", ",
                ) || "empty"}
              </Text>
            </dd>
          </div>
        ))}
      </dl>
      {isAsking && (
        <Dialog title="Go back to the config file?" onClose={() => setAsking(false)} actions={actions}>
          <p class="muted">
            This removes {counted(leaves.length, "saved value")} at once, and whatever you have not saved.
          </p>
        </Dialog>
      )}
    </Card>
  );
}
