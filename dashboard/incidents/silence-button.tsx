import type { JSX } from "preact";
import type { Silence } from "../../src/core/engine/incidents/silences.js";
import { api } from "../data/session.js";
import { ActButton, type Answers, TextField } from "./act-button.js";

type Scope = Pick<Silence, "agent" | "detector" | "tool">;

/** `scope` is what the form offers at first. */
export function SilenceButton({ scope }: { scope: Scope }): JSX.Element {
  async function silence({ for: duration = "", reason = "", ...rest }: Answers): Promise<string> {
    return `Silenced ${wordScope(await api().createSilence({ ...rest, for: duration, reason }))}`;
  }
  return (
    <ActButton label="Silence" icon="bell-off" question="Hold back messages for a time?" act={silence}>
      <p class="muted">
        Nobody is told of alarms that fit all three names, in which * stands for any text. Incidents, pauses and the
        status go on as before.
      </p>
      <TextField name="reason" label="Reason" required maxLength={500} />
      <div class="silence-fields">
        <TextField name="agent" label="Agent" initial={scope.agent} placeholder="A name, or *" required />
        <TextField name="detector" label="Detector" initial={scope.detector} placeholder="Every detector" />
        <TextField name="tool" label="Tool" initial={scope.tool} placeholder="Every tool" />
        <TextField name="for" label="Duration" initial="1h" placeholder="Such as 30m or 2d" required />
      </div>
    </ActButton>
  );
}

/** "tool query_db of shop". */
export function wordScope({ agent = "*", detector, tool }: Scope): string {
  const parts = [detector && `detector ${detector}`, tool && `tool ${tool}`].filter(Boolean);
  return `${parts.join(" on ") || "all messages"} of ${agent === "*" ? "every agent" : agent}`;
}
