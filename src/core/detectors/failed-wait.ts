import type { Cause } from "../events/finding.js";
import { remember, slide } from "../facts/bounded.js";
import type { Call } from "../facts/call.js";
import { causeOf, FAILING, isSameCause } from "./cause.js";
import { lacksArguments, lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { isCounted } from "./signal.js";

type Wait = { tool: string; pattern?: string; error?: string };

interface RunState {
  /** The probes that were retried patiently and have not come good, by what they ask. */
  waits?: Map<string, Wait>;
}

interface AgentState {
  /** How many runs have ended. */
  runs: number;
  failed: { cause?: Cause; run?: string; runsBefore: number }[];
}

const MAX_WAITS = 20;
const WINDOW_RUNS = 20;

export const failedWait = defineDetector<{ minRuns: number }, RunState, AgentState>({
  id: "failed_wait",
  severity: "medium",
  group: FAILING,
  summary: "Run after run waits for a service that never answers",
  rule: `In \`minRuns\` of the last ${WINDOW_RUNS} runs, a call is retried patiently on the same error, such as a refused connection, and has not succeeded when the run ends. It makes no difference that the runs end ok.`,
  advice: "The service is down, and the runs end without it. Bring it back, and check what they left undone.",
  wrongWhen: "The service is optional. Set `exempt: true` for the tool under `tools`.",
  options: {
    minRuns: { default: 3, min: 2, max: WINDOW_RUNS, description: "How many such runs raise a finding." },
  },
  lacks: (coverage) => lacksResults(coverage) ?? lacksArguments(coverage),
  state: (): RunState => ({}),
  on: {
    callFinished({ call, result, waiting, succeeded }, { state }) {
      if (succeeded) state.waits?.delete(targetOf(call));
      // A missing file may never have been due, but a probe that is told to be silent has no other way to fail.
      const isDown = result.failed && (result.transient || result.error === undefined);
      if (!isDown || waiting === undefined || call.exempt) return;
      state.waits ??= new Map();
      const wait = { tool: call.tool, pattern: result.pattern, error: result.error };
      remember(state.waits, targetOf(call), wait, MAX_WAITS);
    },
    run_end({ status, willRetry, paused }, { state, emit }) {
      const last = [...(state.waits?.values() ?? [])].at(-1);
      if (last && status !== "cancelled" && !willRetry && !paused) emit(last);
    },
  },
  acrossRuns: {
    state: (): AgentState => ({ runs: 0, failed: [] }),
    on: {
      own({ data }, { state, options, run, report }) {
        const { tool, pattern, error } = data as Wait;
        const cause = causeOf(tool, pattern);
        // A run that is judged afresh may tell of its wait again.
        state.failed = state.failed.filter((each) => each.run !== run);
        slide(state.failed, { cause, run, runsBefore: state.runs }, WINDOW_RUNS);
        const recent = state.failed.filter(({ runsBefore }) => state.runs - runsBefore < WINDOW_RUNS);
        const count = recent.filter((each) => isSameCause(each.cause, cause)).length;
        if (count < options.minRuns) return;
        report({
          cause,
          count,
          description: `${count} recent runs waited for \`${tool}\` to succeed, and it never did${error ? `: ${error}` : "."}`,
          evidence: { tool, error, runs: count },
        });
      },
      runEnded(run, { state }) {
        if (isCounted(run)) state.runs++;
      },
    },
  },
});

/** Any success of a tool shows that its service is up. A shell runs many programs, so there the command counts. */
function targetOf({ tool, facts }: Call): string {
  return facts.isShell ? (facts.probe ?? facts.key ?? tool) : tool;
}
