import { fitsPattern } from "../../../core/config/name-pattern.js";
import type { Silence } from "../../../core/engine/incidents/silences.js";
import type { Sequenced, SilenceRow } from "../../store/records.js";
import type { AgentNotes } from "../agent-notes.js";

export function coversAgent({ agent = "*" }: Silence, name: string): boolean {
  return fitsPattern(agent, name);
}

/** An agent that was only imported pages nobody, so it is told when it goes live. */
export function untoldSilences(
  rows: readonly Sequenced<SilenceRow>[],
  name: string,
  { onlyImported, silenceSeq = 0 }: AgentNotes,
): Sequenced<SilenceRow>[] {
  return onlyImported ? [] : rows.filter(({ seq, silence }) => seq > silenceSeq && coversAgent(silence, name));
}
