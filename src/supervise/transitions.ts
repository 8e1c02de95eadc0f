import type { ProcessState } from "../guard/client/api.js";
import { ProcessError } from "./process-error.js";
import { MAX_QUEUED } from "./process-record.js";

const TRANSITIONS = {
  start: { to: "starting", from: ["created", "stopped", "failed"] },
  stop: { to: "stopping", from: ["starting", "running", "suspended", "stopping", "failed"] },
  suspend: { to: "suspended", from: ["running", "suspended"] },
  resume: { to: "running", from: ["suspended", "running"] },
};

export function checkTransition(name: string, state: ProcessState, transition: keyof typeof TRANSITIONS): void {
  const { to, from } = TRANSITIONS[transition];
  if (from.includes(state)) return;
  throw new ProcessError("illegal_transition", `The process "${name}" cannot go from ${state} to ${to}.`);
}

export function hasStarted(state: ProcessState): boolean {
  return TRANSITIONS.stop.from.includes(state);
}

export function checkAcceptsTriggers(name: string, state: ProcessState): void {
  if (state !== "stopping" && state !== "stopped") return;
  throw new ProcessError("conflict", `The process "${name}" is stopped, so it takes no triggers. Start it first.`);
}

export function queueIsFull(name: string): ProcessError {
  const message = `The queue of "${name}" already holds ${MAX_QUEUED} triggers, so this one is kept only as a dead letter.`;
  return new ProcessError("queue_full", message);
}
