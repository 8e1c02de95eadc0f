import type { HealthSettings } from "../config/settings.js";
import { slide } from "../facts/bounded.js";
import { lacksReply } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface State {
  /** The lengths of the current streak of short replies. */
  lengths: number[];
}

export const emptyResponse = defineDetector<{ anyShortReply: boolean }, undefined, State>({
  id: "empty_response",
  severity: "medium",
  summary: "Run after run succeeds with next to no reply",
  rule: 'The last `health.emptyThreshold` replies of successful runs each have at most `health.emptyMaxChars` code points, trimmed, and no content: they are blank, only marks, a filler such as "OK" or "null", or "Done." after a run that changed nothing. "8080" and "No." are answers. Failed runs, and such replies to a notification, neither extend nor break the streak.',
  advice: "Check that the agent still gets its input, and that its prompt and model are the ones you expect.",
  wrongWhen:
    'Short replies such as "OK" are right for this agent. List them in `health.silentReplies`, or set `health.emptyMaxChars: 0`.',
  options: {
    anyShortReply: {
      default: false,
      description: "When on, every short reply counts as empty, whatever it says or answers.",
    },
  },
  reads: ["health.emptyThreshold", "health.emptyMaxChars", "health.silentReplies"],
  lacks: lacksReply,
  acrossRuns: {
    state: (): State => ({ lengths: [] }),
    on: {
      reply({ length, silent, hasContent, answersNotification }, { state, options, settings: { health }, report }) {
        const isAnswer = length > health.emptyMaxChars || (hasContent && length > 0 && !options.anyShortReply);
        if (!isAnswer && answersNotification && !options.anyShortReply) return;
        if (silent || isAnswer) state.lengths = [];
        else slide(state.lengths, length, 10_000);
        const streak = streakOf(state, health);
        if (streak < health.emptyThreshold) return;
        const how = health.emptyMaxChars === 0 ? "were blank" : `had at most ${health.emptyMaxChars} characters each`;
        report({
          count: streak,
          description: `The last ${streak} replies ${how}.`,
          evidence: {
            consecutiveCount: streak,
            maxChars: health.emptyMaxChars,
            lengths: state.lengths.slice(-health.emptyThreshold),
          },
        });
      },
    },
    stillHolds: ({ state, settings }) => streakOf(state, settings.health) > 0,
  },
});

/** The streak is recounted each time, because `emptyMaxChars` may have been lowered. */
function streakOf({ lengths }: State, { emptyMaxChars }: HealthSettings): number {
  return lengths.length - 1 - lengths.findLastIndex((length) => length > emptyMaxChars);
}
