import { type Call, describeCall } from "../facts/call.js";
import { wasCutOff } from "../facts/checks/checks.js";
import { lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";

export const unverified = defineDetector({
  id: "unverified",
  severity: "low",
  summary: "Code was changed, and no check ran afterwards",
  rule: "Code was changed and the run ended ok, but after the last change no test, lint or type check ran to a result, and no script or snippet tried the code out. A script that edits files tries nothing. Changes to prose and data files do not count.",
  advice: "Run the tests before you rely on this change, and tell the agent how to run them.",
  wrongWhen: "The agent checked its work by a program that is not recognised. Send a `check` event for it.",
  lacks: lacksResults,
  // The state is shared, because a check that a subagent runs also covers its parent's change.
  stateScope: "family",
  state: (): { lastEdit?: Pick<Call, "tool" | "argsPreview" | "step"> & { run: string } } => ({}),
  on: {
    callFinished({ call, changed, blocked, result }, { state, run }) {
      const { tool, argsPreview, step, facts } = call;
      if (facts.triesCode && !blocked && !wasCutOff(result.exitCode)) state.lastEdit = undefined;
      else if (changed && facts.editsCode) state.lastEdit = { tool, argsPreview, step, run: run.id };
    },
    checkFinished(_check, { state }) {
      state.lastEdit = undefined;
    },
    run_end({ status = "ok" }, { state, run, report }) {
      const { lastEdit } = state;
      if (status !== "ok" || lastEdit === undefined || run.parent !== undefined) return;
      report({
        steps: lastEdit.run === run.id ? [lastEdit.step] : undefined,
        description: `No test, lint or type check ran after the last change to code, ${describeCall(lastEdit, 70)}.`,
        evidence: { lastChange: describeCall(lastEdit, 200).slice(1, -1) },
      });
    },
  },
});
