import { remember } from "../facts/bounded.js";
import { describeCall, safePreview } from "../facts/call.js";
import { lacksArguments, lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";

export const duplicateAction = defineDetector({
  id: "duplicate_action",
  severity: "high",
  isHarm: true,
  summary: "The same message, payment, order or transfer went out again and again",
  rule: "The same outward action (send, pay, order, transfer) succeeds `minCount` times in a run, adjacent or not, whatever its receipts say.",
  advice:
    "Check what went out and undo the copies. Give the tool an idempotency key, and a result that clearly says it is done.",
  wrongWhen:
    "Sending the same thing several times is the task, or the tool only has an outward-sounding name. Set its `kind`, or `exempt: true`, under `tools`.",
  options: {
    minCount: { default: 3, min: 2, description: "How many times one action must succeed to raise a finding." },
  },
  lacks: (coverage) => lacksArguments(coverage) ?? lacksResults(coverage),
  stateScope: "toolHistory",
  state: () => new Map<string, { count: number; unreportedSteps: number[] }>(),
  on: {
    callFinished({ call, succeeded }, { state, options, report }) {
      const { key, kind, action } = call.facts;
      if (kind !== "send" || !succeeded || key === undefined || call.exempt) return;
      const sent = remember(state, key, state.get(key) ?? { count: 0, unreportedSteps: [] }, 1000);
      sent.count++;
      if (sent.unreportedSteps.length < 100) sent.unreportedSteps.push(call.step);
      if (sent.count < options.minCount) return;
      const what = `${describeCall(call)} was carried out ${sent.count} times.`;
      report({
        subject: key,
        steps: sent.unreportedSteps.splice(0),
        count: sent.count,
        description: what,
        evidence: { tool: call.tool, args: safePreview(call.argsPreview), action, count: sent.count },
        nudge: `${what} Each one succeeded, so do not repeat it. Tell the user about the duplicates.`,
      });
    },
  },
});
