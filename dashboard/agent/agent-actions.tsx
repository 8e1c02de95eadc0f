import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { announceChange } from "../data/live.js";
import { api } from "../data/session.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Callout } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import type { AgentState } from "./agent-state.js";
import { type Action, useAction, WriteButton } from "./write-button.js";

interface ActionProps {
  state: AgentState;
  onChanged(): void;
}

/** One button for both ways, so that it keeps the focus. */
export function PauseButton(props: ActionProps): JSX.Element {
  const { name, process } = props.state;
  const { isBusy, run, isAsking, setAsking } = useAgentAction(props);
  const [reason, setReason] = useState("");
  const field = useId();
  const isSuspended = process.state === "suspended";
  const suspend = (): Promise<void> =>
    run(async () => {
      const { warning } = await api().suspendProcess(name, reason);
      setReason("");
      return warning ? `Marked ${name} as suspended, but nothing will obey it` : `Suspended ${name}`;
    });
  const resume = (): Promise<void> =>
    run(async () => {
      await api().resumeProcess(name);
      return `Resumed ${name}`;
    });
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!isBusy) void suspend();
  };
  const actions = (
    <>
      <Button onClick={() => setAsking(false)}>Cancel</Button>
      <Button variant="primary" icon="pause" busy={isBusy} onClick={suspend}>
        Suspend
      </Button>
    </>
  );
  return (
    <>
      <WriteButton
        variant={isSuspended ? "primary" : "plain"}
        icon={isSuspended ? "play" : "pause"}
        busy={isBusy}
        unavailable={
          isSuspended || process.state === "running" ? undefined : "Only a running process can be suspended."
        }
        onClick={isSuspended ? resume : () => setAsking(true)}
      >
        {isSuspended ? "Resume" : "Suspend"}
      </WriteButton>
      {isAsking && (
        <Dialog title="Suspend this agent?" onClose={() => setAsking(false)} actions={actions}>
          {process.pause_warning && <PauseWarning warning={process.pause_warning} />}
          <p class="muted">
            {process.kind === "supervised"
              ? "Its triggers wait in the queue until it is resumed. "
              : !process.pause_warning &&
                "It learns of this from the answer to its next events, and stops only if it heeds that answer. "}
            The time counts as downtime.
          </p>
          <form class="field" onSubmit={submit}>
            <label for={field}>Reason (optional)</label>
            <input
              id={field}
              class="input"
              autocomplete="off"
              value={reason}
              onInput={({ currentTarget }) => setReason(currentTarget.value)}
            />
          </form>
        </Dialog>
      )}
    </>
  );
}

export function PauseWarning({ warning }: { warning: string }): JSX.Element {
  return (
    <Callout tone="warn" icon="warning">
      <Sentence>{warning}</Sentence>
    </Callout>
  );
}

export function ReviewButton(props: ActionProps): JSX.Element {
  const { name } = props.state;
  const { isBusy, run, isAsking, setAsking } = useAgentAction(props);
  const review = (): Promise<void> =>
    run(async () => {
      await api().clearAnomalies(name);
      return `Marked ${name} as reviewed`;
    });
  const actions = (
    <>
      <Button onClick={() => setAsking(false)}>Cancel</Button>
      <Button variant="primary" busy={isBusy} onClick={review}>
        Mark as reviewed
      </Button>
    </>
  );
  return (
    <>
      <WriteButton icon="check" onClick={() => setAsking(true)}>
        Mark as reviewed
      </WriteButton>
      {isAsking && (
        <Dialog title="Mark this agent as reviewed?" onClose={() => setAsking(false)} actions={actions}>
          <p class="muted">
            This also clears its list of anomalies in the API. Its incidents, findings and runs stay as they are, and so
            does a pause.
          </p>
        </Dialog>
      )}
    </>
  );
}

/** The dialog closes on a failure too, since it would hide the message. */
function useAgentAction({
  state,
  onChanged,
}: ActionProps): Action & { isAsking: boolean; setAsking(isAsking: boolean): void } {
  const action = useAction();
  const [isAsking, setAsking] = useState(false);
  async function run(work: () => Promise<string>): Promise<void> {
    await action.run(work);
    setAsking(false);
    onChanged();
    announceChange([state.name]);
  }
  return { isBusy: action.isBusy, run, isAsking, setAsking };
}
