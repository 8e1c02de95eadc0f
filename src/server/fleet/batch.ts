import type { Settings } from "../../core/config/settings.js";
import { withRunsInOrder } from "../../core/engine/event-order.js";
import { formatDuration } from "../../core/events/duration.js";
import type { AnyEvent } from "../../core/events/event.js";
import { gapInPlaceOf } from "../../core/events/gap.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { formatTime } from "../../core/events/time.js";
import type { IngestAnswer } from "../../guard/client/api.js";
import { emptyAnswer } from "../../guard/client/empty-answer.js";
import { type Steering, takeSteering } from "./steering.js";

export interface IngestOptions {
  /** The events are of the past: they page nobody and cause no action. */
  imported?: boolean;
  /** The sender gets no answer, as with spans, so no verdict is really given. */
  unanswered?: boolean;
  /** Set if the events come from another machine, whose clock may be behind. */
  sender?: Sender;
}

export interface Sender {
  /** When it sent the request, by its own clock, if it says so. */
  sentAt?: number;
}

/** An event, and its place in what was sent. */
export interface BatchItem {
  index: number;
  event: AnyEvent & { agent: string };
  /** What the event shows of how its sender can be steered. */
  steering?: Steering["by"];
  /** It is feedback that names no agent. */
  lacksAgent?: true;
}

/** A validated batch, and the answer as far as validation gives it. */
export interface Batch extends IngestOptions {
  items: BatchItem[];
  /** Those that its events name. Folding may add the agents of their parents. */
  agents: Set<string>;
  answer: IngestAnswer;
}

/** Stands for the index of an event that the server has made itself, of which the sender hears nothing. */
export const UNSENT = -1;

/** How far ahead of ours a sender's clock may be before its times are corrected. */
const CLOCK_TOLERANCE_MS = 60_000;
const MAX_CORRECTED_SPAN_MS = 3_600_000;
const MAX_WARNINGS = 100;

export function readBatch(
  inputs: readonly unknown[],
  { limits }: Settings,
  now: number,
  options: IngestOptions,
): Batch {
  const answer = emptyAnswer();
  const items: BatchItem[] = [];
  const byAgent = new Map<string, BatchItem[]>();
  for (const [index, input] of inputs.entries()) {
    const parsed = input instanceof Error ? { problem: input.message } : parseEvent(input, limits);
    if (parsed.problem !== undefined) {
      answer.rejected.push({ index, reason: parsed.problem });
    } else if (parsed.warning) warn(answer, index, parsed.warning);
    const event = parsed.event ?? (input instanceof Error ? undefined : gapInPlaceOf(input, limits));
    if (event === undefined) continue;
    const item = {
      index: parsed.event ? index : UNSENT,
      ...(event.type === "feedback" && event.agent === undefined && { lacksAgent: true as const }),
      event: Object.assign(event, { agent: event.agent ?? "default" }),
      steering: takeSteering(event, !options.unanswered),
    };
    items.push(item);
    if (byAgent.get(item.event.agent)?.push(item) === undefined) byAgent.set(item.event.agent, [item]);
  }
  for (const own of byAgent.values()) correctFutureTimes(own, now, answer);
  return { items: withRunsInOrder(items, ({ event }) => event), agents: new Set(byAgent.keys()), answer, ...options };
}

export function warn({ warnings }: IngestAnswer, index: number, message: string): void {
  if (warnings.length < MAX_WARNINGS) warnings.push({ index, message });
}

/** A time in the future would hold off the agent's alarms until then. The gaps between such events are kept. */
function correctFutureTimes(items: readonly BatchItem[], now: number, answer: IngestAnswer): void {
  const ahead = items.filter(({ event }) => (event.time ?? 0) > now + CLOCK_TOLERANCE_MS);
  const latest = ahead.reduce((max, { event }) => Math.max(max, event.time ?? 0), 0);
  for (const { event } of ahead) {
    const { time = latest } = event;
    event.senderTime = formatTime(time);
    event.time = now - Math.min(latest - time, MAX_CORRECTED_SPAN_MS);
  }
  if (ahead[0] === undefined) return;
  const message = `the sender's clock is ${formatDuration((latest - now) / 1000)} ahead, so its times were moved back`;
  answer.warnings.push({ index: ahead[0].index, message });
}
