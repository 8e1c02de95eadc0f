import type { AnyEvent } from "../events/event.js";
import type { Verdict, VerdictAction } from "../events/finding.js";
import type { Call } from "../facts/call.js";
import type { FinishedCall } from "../facts/finished-call.js";
import type { Effects, RunEffects } from "./effects.js";
import type { Ancestor, Answer, RunReading } from "./runs/run-state.js";

/** How an event reached the engine. The defaults are those of a guard beside a live agent. */
export interface Arrival {
  /** A response gets no estimate of its cost here. For a caller that shows none, and would pay for the table at each start. */
  skipsEstimate?: boolean;
  /**
   * The receiver's clock, in Unix milliseconds. An event without a time gets this one. Silence is measured from it,
   * so a sender whose clock is behind is not taken for stalled.
   */
  now?: number;
  /** The strongest verdict that can reach the agent. A stronger one only would have been given. Default `stop`. */
  canGive?: VerdictAction;
  /** The event is from a trace, so it gets no verdict, causes no action, and its run cannot stall. */
  isPast?: boolean;
  /** Leaves the agent's health alone. The caller may pass the signals on later, with the `signals` command. */
  runOnly?: boolean;
  /** Where the ids of earlier events are kept. Default: the engine remembers the latest itself. */
  ids?: EventIds;
  others?: OtherAgents;
}

/** The answers of earlier events, by `eventKey`. */
export interface EventIds {
  get(key: string): Answer | undefined;
  set(key: string, answer: Answer): void;
}

/** An agent that has a run of some id. */
export interface Owner {
  agent: string;
  isOpen: boolean;
  ancestors?: readonly Ancestor[];
}

/** The other agents that an engine can reach. */
export interface OtherAgents {
  ownersOf(run: string): readonly Owner[];
  /** Records the copy in the engine of the agent that it names. */
  record(copy: AnyEvent & Ancestor): Pick<Outcome, "effects"> | undefined;
}

/** What an event did. */
export interface Outcome {
  /**
   * `folded`: it was judged in its run. `agent`: it belongs to no run. `subagent`: it was a copy from a subagent of
   * another agent. `late`: its run had ended. `duplicate`: it had come before. `refused`: too many runs are open.
   */
  fate: "folded" | "agent" | "subagent" | "late" | "duplicate" | "refused";
  /** As it was judged: with a time if there is a clock, and with the status `stopped` if it ends a stopped run. */
  event: AnyEvent;
  effects: Effects;
  /** What the rules answer. */
  verdict: Verdict;
  /** The verdict that the agent really got: the one that the event states, or else `verdict` if that could reach it. */
  given: VerdictAction;
  /** The run that it changed. */
  run?: RunReading;
  runId?: string;
  step?: number;
  call?: Call;
  finished?: FinishedCall;
  /** Gives the fingerprints of its values, if a detector traces values. */
  values?: () => readonly string[];
  /** The agents above it that have a copy of the event. */
  copiedTo?: string[];
  /** Idle runs that were given up to make room for this one. */
  abandoned?: readonly RunEffects[];
}

export function strongestToGive({ isPast, canGive = "stop" }: Arrival): VerdictAction {
  return isPast ? "allow" : canGive;
}
