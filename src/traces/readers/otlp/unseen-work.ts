import { type Activity, hasKind, type ModelMeaning } from "./activity.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { emitGap, type Fold, type Run } from "./trace-state.js";

// Some rules rest on what a run did not do. A gap keeps them quiet where the spans show that there was more.

/** Leaves a gap if the model is asked again after calls that no span or message has shown. */
export function noteUnseenCalls(fold: Fold, run: Run, next: Activity<ModelMeaning>): void {
  if (run.turn || run.askedAt === undefined || next.start < (run.respondedAt ?? 0) - CLOCK_SLACK_MS) return;
  const hasCalled = run.unfinished || next.meaning.results !== undefined;
  const isRunning = fold.upcoming().some((span) => hasKind(span, "tool") && span.start <= next.start);
  if (!hasCalled || isRunning || run.asks.length > 0 || (run.calledAt ?? 0) >= run.askedAt) return;
  // Between calls that are shown, each loss matters. Otherwise it is enough to say so once.
  if (run.calledAt !== undefined || !run.hasGap) emitGap(fold, run, next.id, next.start);
}

/** Leaves a gap if a reply follows responses that may have asked for tools, in a run that shows no calls. */
export function noteUnseenEnding(fold: Fold, run: Run, span: string, time: number): void {
  const mayHaveCalled = run.hasUnreadResponse || (run.unfinished && run.asks.length === 0);
  if (mayHaveCalled && !run.turn && run.calledAt === undefined && !run.hasGap) emitGap(fold, run, span, time);
}
