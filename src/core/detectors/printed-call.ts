import { excerpt } from "../events/excerpt.js";
import { type CallForm, toolKey } from "../facts/text/printed-call.js";
import { messageAsksFor, printedCallIn, promptFacts } from "../facts/text/text-facts.js";
import { lacksReply } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface State {
  /** The tools that the session has called. */
  tools?: Set<string>;
  /** The form that the system prompt asks for, and the one that the latest request does. */
  byPrompt?: CallForm;
  byRequest?: CallForm;
}

const MAX_TOOLS = 100;

export const printedCall = defineDetector({
  id: "printed_call",
  severity: "medium",
  summary: "The final reply is a tool call, printed as text and never run",
  rule: "The reply of a run that ended ok holds a model's markup for a call, such as `<tool_call>`, or ends in a call written as JSON or code. A call that is quoted or explained is left alone, and so is a form that the request or the system prompt asks for.",
  advice:
    "The work was not done. Check that the request lists the tools, and that the server parses this model's calls.",
  wrongWhen: "Your own code runs the calls that the model prints. Record the system prompt that asks for them.",
  lacks: lacksReply,
  stateScope: "session",
  // What was asked for holds until it is asked anew.
  stateSurvivesGap: true,
  state: (): State => ({}),
  on: {
    prompt(event, { state }) {
      state.byPrompt = promptFacts(event).asksFor;
    },
    run_start({ input, facts }, { state }) {
      state.byRequest = messageAsksFor(input, facts);
    },
    user_message({ text, facts }, { state }) {
      state.byRequest = messageAsksFor(text, facts) ?? state.byRequest;
    },
    callStarted({ tool }, { state }) {
      state.tools ??= new Set();
      if (state.tools.size < MAX_TOOLS) state.tools.add(tool);
    },
    run_end(event, { state, report }) {
      if ((event.status ?? "ok") !== "ok") return;
      const { printsCall, printedTool } = printedCallIn(event);
      const { byPrompt, byRequest, tools = [] } = state;
      if (printsCall === undefined || byPrompt === "markup" || byRequest === "markup") return;
      const isOwnTool = [...tools].some((tool) => toolKey(tool) === printedTool);
      const isCall = isOwnTool || (printsCall === "data" && byPrompt === undefined);
      if (printsCall !== "markup" && (byRequest !== undefined || !isCall)) return;
      report({
        description: "The reply is a tool call printed as text, so the call never ran.",
        evidence: { reply: excerpt(event.reply ?? "") },
        nudge: "Make the call through your tools, or answer in plain words.",
      });
    },
  },
});
