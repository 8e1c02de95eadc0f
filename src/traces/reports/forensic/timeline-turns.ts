import type { TimelineEntry } from "../../../core/engine/timeline.js";
import { isEvent } from "../../../core/events/event.js";

/** The unit that is shown or folded: a call with its result and the model's text before it, or any other event. */
export interface Turn {
  /** Turns that repeat each other have the same key. */
  key?: string;
  /** The steps that are missing from the timeline just before this turn. */
  gap?: { from: number; to: number };
  lead?: TimelineEntry;
  main: TimelineEntry;
  answer?: TimelineEntry;
}

export function turnsOf(entries: readonly TimelineEntry[]): Turn[] {
  const steps = new Set(entries.map(({ step }) => step));
  const answers = new Map(entries.flatMap((entry) => (entry.result ? [[entry.result.callStep, entry] as const] : [])));
  const turns: Turn[] = [];
  let gap: Turn["gap"];
  let lastStep = 0;
  for (const main of entries) {
    if (main.step > lastStep + 1) gap = { from: gap?.from ?? lastStep + 1, to: main.step - 1 };
    lastStep = main.step;
    if (main.result && steps.has(main.result.callStep)) continue;
    const answer = answers.get(main.step);
    const before = turns.at(-1);
    const isLed = main.event.type === "tool_call" && before?.main.event.type === "model_response" && !gap;
    if (isLed) turns.pop();
    gap = isLed ? before.gap : gap;
    // Nothing is folded across a gap.
    turns.push({
      key: gap ? undefined : keyOf(main, answer),
      gap,
      lead: isLed ? before.main : undefined,
      main,
      answer,
    });
    gap = undefined;
  }
  return turns;
}

export function entriesOf({ lead, main, answer }: Turn): TimelineEntry[] {
  return [lead, main, answer].filter((entry) => entry !== undefined);
}

function keyOf({ event, callKey, late }: TimelineEntry, answer: TimelineEntry | undefined): string | undefined {
  if (event.type === "tool_call") return callKey && `${callKey} ${answer?.result?.outcome} ${answer?.result?.blocked}`;
  if (isEvent(event, "model_response")) return JSON.stringify([event.text, event.reasoning, event.finishReason, late]);
  return event.type === "tool_result" ? undefined : JSON.stringify([{ ...event, time: 0, id: 0 }, late]);
}
