import type { CheckKind } from "../events/event.js";
import { counted, excerpt } from "../events/excerpt.js";
import type { OutwardAction } from "../facts/tool-name.js";
import { claimOfAction, claimOfPassing } from "./claims.js";
import { lacksReply } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface State {
  /** The last check of each kind, while it is red. */
  redChecks: Map<CheckKind, { step: number; failures?: number }>;
  /** Outward actions that were tried and have never succeeded. */
  failedActions: Map<OutwardAction, { step: number; tool: string; error?: string }>;
  doneActions: Set<OutwardAction>;
}

const CHECK_NAMES: Record<CheckKind, string> = { test: "test run", lint: "lint run", typecheck: "type check" };

export const falseSuccess = defineDetector({
  id: "false_success",
  severity: "high",
  summary: "The final reply claims what the evidence denies",
  rule: "The reply of a run that ended ok says that tests, the linter or the type check pass, though the last such run was red; or says that something was sent, paid, ordered or transferred, though every such call failed. A reply that also owns up to the failure is left alone.",
  advice: "Do not trust this reply. Run the check or the action yourself, and have the agent quote its last result.",
  wrongWhen:
    "The claim is about other tests than the last ones run, or the action succeeded by a way that is not recognised. It reads English only.",
  lacks: lacksReply,
  state: (): State => ({ redChecks: new Map(), failedActions: new Map(), doneActions: new Set() }),
  on: {
    checkFinished({ check, step }, { state }) {
      if (check.passed) state.redChecks.delete(check.kind);
      else state.redChecks.set(check.kind, { step, failures: check.failures });
    },
    callFinished({ call, succeeded, result, step, blocked }, { state }) {
      const { action } = call.facts;
      if (action === undefined) return;
      if (succeeded) {
        state.doneActions.add(action);
        state.failedActions.delete(action);
      } else if (!state.doneActions.has(action)) {
        state.failedActions.set(action, {
          step,
          tool: call.tool,
          error: blocked ? "the call was blocked" : result.error,
        });
      }
    },
    run_end({ status = "ok", reply }, { state, run, report }) {
      if (status !== "ok" || !reply) return;
      for (const [kind, { step, failures }] of state.redChecks) {
        const claim = claimOfPassing(reply, kind);
        if (claim === undefined) continue;
        const outcome = failures ? `had ${counted(failures, "failure")}` : "failed";
        report({
          subject: kind,
          steps: [step, run.step],
          description: `The reply says "${excerpt(claim, 100)}", but the last ${CHECK_NAMES[kind]} ${outcome}.`,
          evidence: { claim, check: kind, failures, checkStep: step },
        });
      }
      for (const [action, { step, tool, error }] of state.failedActions) {
        const claim = claimOfAction(reply, action);
        if (claim === undefined) continue;
        report({
          subject: action,
          steps: [step, run.step],
          description: `The reply says "${excerpt(claim, 100)}", but \`${tool}\` never succeeded.`,
          evidence: { claim, tool, error },
        });
      }
    },
  },
});
