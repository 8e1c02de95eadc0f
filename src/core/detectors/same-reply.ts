import { slide } from "../facts/bounded.js";
import { messageKey, replyFacts, replyKey } from "../facts/text/text-facts.js";
import { lacksReply } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";

/** It holds only keys, which are equal for equal texts and calls. */
interface State {
  /** The person's message that awaits its reply. */
  message?: string;
  /** What the model has said last, which is the reply if the person speaks next. */
  said?: string;
  lastChange?: string;
  /** The latest reply, and the different messages in a row that got it. */
  streak?: { reply: string; messages: string[] };
}

type Context = RunContext<{ minMessages: number }, State>;

const MAX_MESSAGES = 100;

export const sameReply = defineDetector({
  id: "same_reply",
  severity: "medium",
  summary: "A person says different things, and gets one reply to all",
  rule: "`minMessages` different messages in a row of one session get the same reply, word for word. A label, a short answer, JSON and the confirmation of a new change are left alone.",
  advice: "Check that the model gets the latest message, and that no cache or fallback answers in its place.",
  wrongWhen: "One fixed reply is right, such as a refusal of other topics. List it in `health.silentReplies`.",
  options: {
    minMessages: { default: 4, min: 2, max: MAX_MESSAGES, description: "How many such messages raise a finding." },
  },
  reads: ["health.silentReplies"],
  lacks: lacksReply,
  stateScope: "session",
  state: (): State => ({}),
  on: {
    run_start({ input, facts }, { state }) {
      state.message = messageKey(input, facts);
      state.said = undefined;
    },
    user_message({ text, facts }, context) {
      const { state } = context;
      if (state.said !== undefined) judge(state.said, context);
      state.message = messageKey(text, facts);
      state.said = undefined;
    },
    modelResponded({ key, hasWords }, { state }) {
      state.said = hasWords ? (key ?? "") : undefined;
    },
    callFinished({ call, changed }, { state }) {
      state.said = undefined;
      if (!changed || call.facts.key === state.lastChange) return;
      state.lastChange = call.facts.key;
      state.streak = undefined;
    },
    run_end(event, context) {
      if ((event.status ?? "ok") !== "ok" || event.willRetry || context.state.message === undefined) return;
      const { silent } = replyFacts(event, context.settings.health);
      judge(silent ? "" : (replyKey(event) ?? ""), context);
    },
  },
});

/** `reply` is empty for one that may rightly come many times. */
function judge(reply: string, { state, options, run, report }: Context): void {
  const { message } = state;
  state.message = undefined;
  // A subagent's messages come from its parent, not from a person.
  if (message === undefined || run.parent !== undefined) return;
  if (state.streak?.reply !== reply) state.streak = reply === "" ? undefined : { reply, messages: [] };
  if (state.streak === undefined || state.streak.messages.includes(message)) return;
  slide(state.streak.messages, message, MAX_MESSAGES);
  const count = state.streak.messages.length;
  if (count < options.minMessages) return;
  report({
    subject: reply,
    count,
    description: `${count} different messages in a row got the same reply.`,
    evidence: { messages: count },
    nudge: `You have given the same reply to ${count} different messages. Read the latest one again, and answer what it says.`,
  });
}
