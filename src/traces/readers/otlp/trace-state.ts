import type { EventFields, EventInput, EventType } from "../../../core/events/event.js";
import { formatTime } from "../../../core/events/time.js";
import type { Activity, RequestedCall } from "./activity.js";
import { defined } from "./defined.js";
import { CLOCK_SLACK_MS, type Signal } from "./span.js";
import type { SpanTree } from "./span-tree.js";

/** All that is remembered of one trace between folds: bounded, and plain JSON. */
export interface TraceState {
  version: 1;
  traceId: string;
  tree: SpanTree;
  /** In the order of their opening. */
  runs: Run[];
  /** Spans that are due but not folded, because the run of the first of them is not known yet. */
  waiting: Activity[];
  /** The latest end among the folded spans. */
  time: number;
  /** When tokens were last counted. */
  countedAt?: number;
  /** Where a coding agent records a call twice under no common id, only this signal counts. Logs are preferred. */
  signal?: Signal;
  /** The trace went on after it was closed as idle, so its runs may have begun before. */
  isResumed?: true;
}

export interface Run {
  id: string;
  /** The span whose end ends the run. Until that span has come, it is the highest ancestor whose id is known. */
  owner: string;
  agent?: string;
  service?: string;
  session?: string;
  ended?: true;
  /** The latest time among its events. */
  time?: number;
  /** The time of the model's latest response in the run's own conversation. */
  respondedAt?: number;
  /** The time of its latest guardrail. */
  guardedAt?: number;
  /** A digest of the system prompt in force. */
  prompt?: string;
  /** The text of the latest response, unless it asked for tools. */
  reply?: string;
  /** The latest response asked for tools, so the model had not finished. */
  unfinished?: boolean;
  /** Calls that a model asked for and no tool span has shown yet. */
  asks: OpenRequest[];
  recent: CountedCall[];
  /** The batch of the latest tool span, and that span's times. */
  batch?: { id: string; start?: number; end: number };
  hasToolSpans?: true;
  /** When the model's latest answered request began, and when the latest call ended. */
  askedAt?: number;
  calledAt?: number;
  /** A response had neither content nor a finish reason. */
  hasUnreadResponse?: true;
  hasGap?: true;
  /** Only the runs of a coding agent's session have this. */
  turn?: Turn;
}

interface Turn {
  subagent?: string;
  since: number;
  hasPrompt?: boolean;
  /** How the model's call ended, if that was the latest step and the turn may be over with it. */
  last?: Pick<Activity, "outcome" | "error">;
}

/** A call that a model asked for, and whose tool span has not been folded. */
export interface OpenRequest extends RequestedCall {
  /** The model's span, and the call's position in its response. */
  span: string;
  index: number;
  time: number;
  /** A fingerprint of the tool and its arguments. */
  print: string;
  /** The response has no other call to this tool, so the name is enough to pair it with a span. */
  isSole: boolean;
}

/** A model or tool call that was counted. It is kept so that a second record of it is not counted too. */
export interface CountedCall {
  start: number;
  end: number;
  id?: string;
  /** A fingerprint of a tool call, or the token counts of a model call. */
  print?: string;
  /** The instrumentations that have recorded it. */
  sources: string[];
}

/** An event, with the id of the span that it came from. */
export type SpanEvent = EventInput & { span: string; time?: string };

/** What the steps of one fold share. */
export interface Fold {
  state: TraceState;
  events: SpanEvent[];
  /** The spans at hand that are not folded yet. */
  pending: Map<string, Activity>;
  /** Those among them that can end a run, in folding order. */
  pendingOwners: Set<Activity>;
  runsByOwner: Map<string, Run>;
  /** The next few spans after the one being folded. */
  upcoming(): Activity[];
}

/** Where an event comes from. `role` tells the events of one span apart. */
export interface Origin {
  span: string;
  role: string;
  time: number;
}

export function newTraceState(traceId: string): TraceState {
  return { version: 1, traceId, tree: {}, runs: [], waiting: [], time: 0 };
}

/** Adds an event to the fold, and returns the time that it got. */
export function emit(
  fold: Fold,
  run: Run,
  { span, role, time: stated }: Origin,
  fields: { [Type in EventType]: { type: Type; span?: string; facts?: object } & EventFields[Type] }[EventType],
): number {
  const latest = run.time ?? 0;
  // Spans that followed each other can seem to overlap, and must not change places for that.
  const time = latest - stated <= CLOCK_SLACK_MS ? Math.max(latest, stated) : stated;
  run.time = Math.max(latest, time);
  if (/^(?:tool_|handoff|retrieval)/.test(fields.type)) run.calledAt = Math.max(run.calledAt ?? 0, time);
  const envelope = {
    id: `${fold.state.traceId}:${span}:${role}`,
    agent: run.agent,
    run: run.id,
    session: run.session,
    time: time > 0 ? formatTime(time) : undefined,
    span: fields.span ?? span,
  };
  fold.events.push(Object.assign(defined(fields), defined(envelope)));
  return time;
}

/** Says that the run did work which the telemetry does not show. */
export function emitGap(fold: Fold, run: Run, span: string, time: number): void {
  run.hasGap = true;
  emit(fold, run, { span, role: `gap-${run.id}`, time }, { type: "gap" });
}
