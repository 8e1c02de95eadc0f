import type { JSX } from "preact";
import type { Incident } from "../../src/core/engine/incidents/incident.js";
import { api } from "../data/session.js";
import { ActButton, TextField } from "./act-button.js";
import { SilenceButton } from "./silence-button.js";

/** Each button stays when its act is done, so that it keeps the focus. */
export function IncidentActions({ incident }: { incident: Incident }): JSX.Element {
  const { id, agent, state, resolved, types } = incident;
  const note = <TextField name="note" label="Note (optional)" maxLength={500} />;
  // A loop lists its tools, and a silence of any of them covers it.
  const tool = incident.tool?.split(", ")[0];
  const detector = tool === undefined && types.length === 1 ? types[0] : undefined;
  return (
    <>
      <ActButton
        label="Acknowledge"
        icon="user"
        variant={state === "open" ? "primary" : "plain"}
        question="Acknowledge this incident?"
        unavailable={state === "open" ? undefined : `It is ${state} already.`}
        act={(answers) =>
          api()
            .acknowledgeIncident(id, answers)
            .then(() => "Acknowledged")
        }
      >
        <p class="muted">Its reminders stop. People are told again only if it gets worse.</p>
        {note}
      </ActButton>
      <ActButton
        label="Resolve"
        icon="check"
        question="Resolve this incident?"
        unavailable={resolved && "It is resolved already."}
        act={(answers) =>
          api()
            .resolveIncident(id, answers)
            .then(() => "Resolved")
        }
      >
        <p class="muted">If its cause shows again, it reopens and is announced. A suspended agent stays suspended.</p>
        {note}
      </ActButton>
      <SilenceButton scope={{ agent, detector, tool }} />
      <ActButton
        label="Mark as false alarm"
        icon="ban"
        question="Was this a false alarm?"
        unavailable={resolved?.how === "falseAlarm" ? "It is marked already." : undefined}
        act={(answers) =>
          api()
            .markFalseAlarm(id, answers)
            .then(() => "Marked as a false alarm")
        }
      >
        <p class="muted">
          This resolves it and labels its runs for a backtest. You are then offered a config change that would have
          avoided it, which you are free to leave.
        </p>
        {note}
      </ActButton>
    </>
  );
}
