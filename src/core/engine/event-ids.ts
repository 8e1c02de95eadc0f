import type { AnyEvent } from "../events/event.js";
import { hashJson } from "../events/hash.js";
import { remember } from "../facts/bounded.js";
import type { EventIds, Outcome } from "./arrival.js";
import { noEffects } from "./effects.js";
import { ALLOW } from "./runs/guard.js";
import type { Answer } from "./runs/run-state.js";

const MAX_KEY_CHARS = 200;

export function eventKey(id: string): string {
  return id.length > MAX_KEY_CHARS ? hashJson(id) : id;
}

/** Keeps the latest `max` answers in `table`. Agents that share a table each give their own `prefix`. */
export function recentIds(table: Map<string, Answer>, max: number, prefix = ""): EventIds {
  return {
    get: (key) => table.get(prefix + key),
    set: (key, answer) => void remember(table, prefix + key, answer, max),
  };
}

/** The outcome of an event whose id has come before, with the first one's verdict. */
export function repeatOf(event: AnyEvent, ids: EventIds): Outcome | undefined {
  const answer = event.id === undefined ? undefined : ids.get(eventKey(event.id));
  return answer && duplicate(event, answer);
}

export function duplicate(event: AnyEvent, answer: Answer = true): Outcome {
  const { run, step, ...verdict } = answer === true ? { ...ALLOW, run: undefined, step: undefined } : answer;
  return { fate: "duplicate", event, effects: noEffects(), verdict, given: "allow", runId: run, step };
}

/** A refused event may be sent again, so its id is not kept. */
export function noteAnswer({ event, fate, verdict, runId, step }: Outcome, ids: EventIds): void {
  if (event.id === undefined || fate === "refused") return;
  ids.set(eventKey(event.id), verdict.action === "allow" || { ...verdict, run: runId, step });
}
