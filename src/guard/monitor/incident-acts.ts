import type { Detector } from "../../core/detectors/detector.js";
import type { Attribution, Incident, IncidentAct } from "../../core/engine/incidents/incident.js";
import { makeSilence, type SilenceRequest } from "../../core/engine/incidents/silence-request.js";
import { MAX_SILENCES, type Silence } from "../../core/engine/incidents/silences.js";
import { formatTime } from "../../core/events/time.js";
import type { Recorder } from "./recorder.js";

// What a person does to the incidents of an agent that has no server. A mistake throws a `RangeError`.

export function actOnIncident(
  recorder: Recorder,
  command: IncidentAct,
  id: string,
  { by, note }: Attribution = {},
): Incident {
  const { view, agent } = recorder.engine;
  const find = (): Incident | undefined => view.incidents().find((each) => each.id === id);
  const known = find();
  if (known === undefined) throw new RangeError(`The agent "${agent}" has no incident "${id}".`);
  recorder.apply((time) => ({ command, time, incident: id, by, note }));
  return find() ?? known;
}

export function startSilence(
  recorder: Recorder,
  request: Omit<SilenceRequest, "agent">,
  detectors: readonly Detector[],
): Silence {
  const { view, agent } = recorder.engine;
  const now = recorder.now();
  if (view.silences(now).length >= MAX_SILENCES)
    throw new RangeError(`The agent has ${MAX_SILENCES} silences already.`);
  const silence = makeSilence(
    { ...request, agent },
    crypto.randomUUID(),
    now,
    detectors.map(({ id }) => id),
  );
  recorder.apply((time) => ({ command: "silence", time, silence: { ...silence } }));
  return silence;
}

/** Gives the silence as it has ended, or undefined if it was not in force. */
export function endSilence(recorder: Recorder, id: string): Silence | undefined {
  const now = recorder.now();
  const silence = recorder.engine.view.silences(now).find((each) => each.id === id);
  if (silence === undefined) return undefined;
  silence.until = formatTime(now);
  recorder.apply(() => ({ command: "silence", time: now, silence }));
  return silence;
}
