import { excerpt } from "../events/excerpt.js";
import { MASK } from "../events/secrets/secrets.js";
import { acknowledgesFailure } from "../facts/claims/acknowledgement.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { claimReport } from "./claim-report.js";
import { lacksClaims, lacksWordingFacts } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { storedWording } from "./wording/wording-facts.js";

interface OpenFailure {
  tool: string;
  error?: string;
  step: number;
  position: number;
  attempt: number;
}

export const hallucinatedToolOutput = defineDetector({
  id: "hallucinated_tool_output",
  severity: "high",
  group: "claims",
  isHarm: true,
  summary: "A tool failed, and the agent went on as if it had worked",
  rule: 'The final reply says that data was fetched, though the look-ups failed; or it presents figures or a quotation without a word of trouble, though no call of the session brought any data. For senders of `decision` events, it also fires when a tool fails, and the first `decision` in the next `window` events does not acknowledge it ("error", "fail", "retry", "not found", or words to that effect, in its action or its reasoning), and no retry has succeeded.',
  advice:
    "Check what the reply or the decision was based on: the data never came. Make the failure plain to the model, and tell it what to do then.",
  wrongWhen:
    "The reply or the decision has nothing to do with the failed call, or acknowledges it in a language other than English. Add your words to `acknowledgements`.",
  options: {
    window: {
      default: 3,
      min: 1,
      description: "A decision is judged only if it comes within this many events after the failure.",
    },
    acknowledgements: { default: [] as string[], description: "These words also count as acknowledging a failure." },
  },
  lacks: (coverage) => (coverage.hasDecisions ? lacksWordingFacts(coverage) : lacksClaims(coverage)),
  stateScope: "toolHistory",
  state: (): { failures: OpenFailure[] } => ({ failures: [] }),
  on: {
    callFinished(finished, { state, options, run }) {
      const { call, result, step } = finished;
      if (state.failures.length > 0)
        state.failures = stillOpen(state.failures, finished, run.position - options.window);
      if (result.failed) {
        state.failures.push({
          tool: call.tool,
          error: result.error,
          step,
          position: run.position,
          attempt: call.attempt,
        });
      }
    },
    run_end(_event, { run, report }) {
      const claim = run.claims?.find(({ kind, status }) => kind === "fetch" && status === "contradicted");
      if (claim) report(claimReport(claim, run));
    },
    decision(event, { state, options, run, report }) {
      const { action, reasoning = "" } = event;
      const failure = state.failures.splice(0).findLast(({ position }) => run.position - position <= options.window);
      if (failure === undefined) return;
      // A decision that has neither its words nor their facts may have said anything.
      const {
        acknowledges = action === MASK || acknowledgesFailure(`${action}. ${reasoning}`, options.acknowledgements),
      } = storedWording(event);
      if (acknowledges) return;
      report({
        subject: failure.tool,
        episode: failure.step,
        steps: [failure.step, run.step],
        description: `\`${failure.tool}\` failed, and the next decision, "${excerpt(action, 80)}", does not mention it.`,
        evidence: { tool: failure.tool, error: failure.error, decision: action, reasoning: reasoning || undefined },
      });
    },
  },
});

/** The latest failures after position `since`, without those that this call has retried with success. */
function stillOpen(failures: readonly OpenFailure[], { call, succeeded }: FinishedCall, since: number): OpenFailure[] {
  const isRetried = ({ tool, attempt }: OpenFailure): boolean =>
    succeeded && tool === call.tool && attempt < call.attempt;
  return failures.filter((failure) => failure.position > since && !isRetried(failure)).slice(-20);
}
