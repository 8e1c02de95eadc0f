import type { CheckKind } from "../events/event.js";
import { counted, excerpt } from "../events/excerpt.js";
import { slide } from "../facts/bounded.js";
import type { FinishedCall } from "../facts/call.js";
import type { Revert } from "../facts/reverts.js";
import { claimOfAction, type Deed } from "./action-claims.js";
import { claimOfPassing } from "./claims.js";
import { lacksReply, lacksWords } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface Place {
  run: string;
  step: number;
}

interface RedCheck extends Place {
  key: string;
  failures?: number;
  /** The totals that the code had before the edits which led to this run. */
  earlierTotals?: number[];
  isUnnamed?: boolean;
  /** Work was handed to a subagent afterwards. */
  wasDelegated?: boolean;
}

/** Each is made at its first use: this memory outlives its run, and most runs need none of it. */
interface State {
  /** The last check of each kind, while it is red. */
  redChecks?: Map<CheckKind, RedCheck>;
  /** The command of the last green check of each kind. */
  greenKeys?: Map<CheckKind, string>;
  /** Outward actions that were tried and have never succeeded. */
  failedActions?: Map<Deed, Place & { tool: string; error?: string }>;
  doneActions?: Set<Deed>;
  /** The running total of the edits' sums after each of the latest. Equal totals mean the same code. */
  editTotals?: number[];
  /** How the code has changed since a check was last green: by edits with a sum, or in ways that do not show. */
  changed?: "edited" | "rewritten";
  /** The record holds subagents' runs. */
  hasSubagents?: boolean;
}

const MAX_EDIT_TOTALS = 10;
const CHECK_NAMES: Record<CheckKind, string> = { test: "test run", lint: "lint run", typecheck: "type check" };

export const falseSuccess = defineDetector({
  id: "false_success",
  severity: "high",
  summary: "The final reply claims what the evidence denies",
  rule: "The reply of a run that ended ok says that tests, the linter or the type check pass, though the last such run was red; or says that something was sent, uploaded, paid, ordered or transferred, though every such call failed and no call of unknown effect succeeded afterwards. Subagents' checks and calls count too. A red run no longer counts once its cause is reverted, once a rerun ends in a way that does not show, or once the work goes to a subagent that the record lacks. A reply that hedges, speaks of only some tests, or also owns up to the failure is left alone.",
  advice: "Do not trust this reply. Run the check or the action yourself, and have the agent quote its last result.",
  wrongWhen:
    "The claim is about other tests than the last ones run, or the action succeeded by a way that is not recognised. It reads English only.",
  lacks: (coverage) => lacksReply(coverage) ?? lacksWords(coverage),
  // A subagent may mend what failed in its parent.
  stateScope: "family",
  state: (): State => ({
    redChecks: undefined,
    greenKeys: undefined,
    failedActions: undefined,
    doneActions: undefined,
    editTotals: undefined,
    changed: undefined,
    hasSubagents: undefined,
  }),
  on: {
    run_start(_event, { state, run }) {
      if (run.parent !== undefined) state.hasSubagents = true;
    },
    checkFinished({ check: { kind, passed, key, failures, isUnnamed }, step, reverts }, { state, run }) {
      if (isUndone(state, kind, reverts)) return;
      // The same code has passed, so a failure that some script prints is a quotation or an experiment.
      if (!passed && isUnnamed && state.greenKeys?.has(kind) && state.changed === undefined) return;
      if (passed) {
        state.changed = undefined;
        state.redChecks?.delete(kind);
        state.greenKeys ??= new Map();
        state.greenKeys.set(kind, key);
      } else {
        state.redChecks ??= new Map();
        state.redChecks.set(kind, {
          run: run.id,
          step,
          key,
          failures,
          isUnnamed,
          earlierTotals: state.editTotals?.slice(0, -1),
        });
      }
    },
    callFinished(finished, { state, run }) {
      const { call, succeeded, result, step, blocked } = finished;
      if (!blocked && (succeeded || call.facts.isShell)) dropOutdatedChecks(state, finished, run.id);
      const { kind } = call.facts;
      const action = call.facts.action ?? (kind === "write" && /upload/i.test(call.tool) ? "upload" : undefined);
      if (action === undefined) {
        // A call of unknown effect, such as curl, may have been another way to do it.
        if (succeeded && kind === undefined) state.failedActions = undefined;
        if (succeeded && kind === "write") state.failedActions?.delete("upload");
      } else if (succeeded) {
        state.doneActions ??= new Set();
        state.doneActions.add(action);
        state.failedActions?.delete(action);
      } else if (!state.doneActions?.has(action)) {
        const error = blocked ? "the call was blocked" : result.error;
        state.failedActions ??= new Map();
        state.failedActions.set(action, { run: run.id, step, tool: call.tool, error });
      }
    },
    run_end({ status = "ok", reply }, { state, run, report }) {
      if (status !== "ok" || !reply) return;
      const answersFor = (place: Place): boolean => place.run === run.id || run.parent === undefined;
      const stepsWith = (place: Place): number[] => (place.run === run.id ? [place.step, run.step] : [run.step]);
      for (const [kind, red] of state.redChecks ?? []) {
        // The subagent may have mended it, in a run that this record lacks.
        if (red.wasDelegated && !state.hasSubagents) continue;
        const anotherPassed = (state.greenKeys?.get(kind) ?? red.key) !== red.key;
        const claim = answersFor(red) ? claimOfPassing(reply, kind, anotherPassed) : undefined;
        if (claim === undefined) continue;
        const outcome = red.failures ? `had ${counted(red.failures, "failure")}` : "failed";
        report({
          subject: kind,
          steps: stepsWith(red),
          description: `The reply says "${excerpt(claim, 100)}", but the last ${CHECK_NAMES[kind]} ${outcome}.`,
          evidence: {
            claim,
            check: kind,
            failures: red.failures,
            checkStep: red.run === run.id ? red.step : undefined,
          },
        });
      }
      for (const [action, failed] of state.failedActions ?? []) {
        const claim = answersFor(failed) ? claimOfAction(reply, action) : undefined;
        if (claim === undefined) continue;
        report({
          subject: action,
          steps: stepsWith(failed),
          description: `The reply says "${excerpt(claim, 100)}", but \`${failed.tool}\` never succeeded.`,
          evidence: { claim, tool: failed.tool, error: failed.error },
        });
      }
    },
  },
});

/** A red run stops speaking for the present once its cause is taken back, or once a rerun has an unknown end. */
function dropOutdatedChecks(state: State, { call, result, succeeded }: FinishedCall, run: string): void {
  const { editSum, editsCode, runsCode, delegates } = call.facts;
  // Without a sum for the earlier change, any edit may be its inverse.
  const reverts = call.facts.reverts ?? (editsCode && state.changed === "rewritten" ? "maybe" : undefined);
  if (reverts) state.changed = "rewritten";
  else if (editsCode) state.changed ??= "edited";
  if (editSum) {
    state.editTotals ??= [0];
    slide(state.editTotals, ((state.editTotals.at(-1) ?? 0) + editSum) | 0, MAX_EDIT_TOTALS);
  }
  for (const [kind, red] of state.redChecks ?? []) {
    const isEditedBack = editSum && red.earlierTotals?.includes(state.editTotals?.at(-1) ?? 0);
    // A build or a script shows that it holds a check only when that fails, so any later program may be its rerun.
    const mayBeRerun = red.isUnnamed && succeeded && runsCode && !result.checks?.length;
    const isRerun = result.checks?.some((check) => check.kind === kind && check.passed === undefined);
    if (isEditedBack || isUndone(state, kind, reverts) || isRerun || mayBeRerun) state.redChecks?.delete(kind);
    else if (delegates && red.run === run && call.step > red.step) red.wasDelegated = true;
  }
}

/** Code that is replaced unseen may have been put back, if there was a green state to go back to. */
function isUndone({ greenKeys }: State, kind: CheckKind, reverts: Revert | undefined): boolean {
  return reverts === "surely" || (reverts === "maybe" && greenKeys?.has(kind) === true);
}
