import { DEFAULT_SETTINGS } from "../src/core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import type { Detector } from "../src/core/detectors/detector.js";
import { counted } from "../src/core/events/excerpt.js";
import { isAlarm } from "../src/core/events/finding.js";
import { groupBy } from "../src/traces/backtest/families.js";
import { percent } from "../src/traces/reports/backtest-figures.js";
import { formatCount } from "../src/traces/reports/quantities.js";
import { type CallStep, type CorpusTrace, isCall, type RunContent } from "./corpus.js";
import { markdownTable } from "./pages.js";

export interface DetectorRate {
  type: string;
  /** What a trace must hold for the detector's silence to mean anything. */
  needs: string;
  /** Successful traces that hold it. */
  exercised: number;
  alarms: number;
  low: number;
}

/** `siblings` are all runs of the run's agent. */
type Need = [what: string, isMet: (run: RunContent, siblings: readonly RunContent[]) => boolean];

const { health } = DEFAULT_SETTINGS;

const callsOf = ({ turns }: RunContent): CallStep[] => turns.flat().filter(isCall);
const hasOutwardAction = (run: RunContent): boolean => callsOf(run).some(({ facts }) => facts.kind === "send");
const hasClaim = ({ row }: RunContent): boolean => row.claims !== undefined;
const hasReply = ({ row, coverage }: RunContent): boolean => row.status === "ok" && !coverage.lacksReply;
const callsInARun = (count: number): Need => [
  `${count} calls in one run`,
  ({ turns }) => turns.some((turn) => turn.filter(isCall).length >= count),
];

/** On top of each detector's own `lacks`, which only knows whether the kind of data was recorded. */
function needsOf({ id, options }: Detector): Need {
  const option = (name: string): number => Number(options?.[name]?.default);
  const needs: Record<string, Need> = {
    stuck: callsInARun(health.stuckThreshold),
    loop: callsInARun(2 * health.loopMinRepeats),
    no_progress: callsInARun(option("minRepeats") + 1),
    repeated_failure: ["a failed call", ({ row }) => row.failedToolCalls > 0],
    duplicate_action: ["an outward action", hasOutwardAction],
    text_loop: ["the model's text", () => true],
    handoff_loop: [
      "a handoff",
      (run) => run.types.has("handoff") || callsOf(run).some(({ facts }) => facts.handsTo !== undefined),
    ],
    compaction_loop: ["a compaction", ({ types }) => types.has("compaction")],
    error_storm: ["an `error` event", ({ types }) => types.has("error")],
    same_reply: [
      `${option("minMessages")} replies in one session`,
      ({ row }, siblings) =>
        row.session !== undefined &&
        siblings.filter((run) => run.row.session === row.session && hasReply(run)).length >= option("minMessages"),
    ],
    printed_call: ["a final reply", hasReply],
    failed_wait: [
      "a failed call and a sleep",
      (run) => run.row.failedToolCalls > 0 && callsOf(run).some(({ facts }) => facts.sleepSeconds),
    ],
    test_thrashing: ["a test run", ({ hasTestRun }) => hasTestRun],
    hallucinated_tool_output: [
      "a final reply or a decision after a failed call",
      (run) => run.row.failedToolCalls > 0 && (hasReply(run) || run.coverage.hasDecisions),
    ],
    false_success: [
      "a claim after a check or an action",
      (run) => hasClaim(run) && (run.hasCheck || hasOutwardAction(run)),
    ],
    unsupported_claim: ["a final reply with a claim", hasClaim],
    invented_value: [
      "a final reply, or a write that refers to something",
      (run) => hasReply(run) || callsOf(run).some(({ facts }) => facts.references),
    ],
    tests_dropped: ["a final reply after a test run", (run) => hasReply(run) && run.hasTestRun],
    open_todos: [
      "a final reply after a to-do list",
      (run) => hasReply(run) && callsOf(run).some(({ facts }) => facts.todoChanges),
    ],
    unverified: [
      "a change to code",
      (run) => run.row.status === "ok" && callsOf(run).some(({ facts }) => facts.editsCode),
    ],
    missing_approval: ["`decision` events or a tool with `approval: true`", () => true],
    silent_substitution: ["a final reply after a look-up that found nothing", (run) => hasReply(run) && run.hasMiss],
    prompt_drift_caused: [
      "`prompt` and `decision` events",
      ({ coverage }) => coverage.hasPrompt && coverage.hasDecisions,
    ],
    retrieval_mismatch: ["a retrieval with a score", () => true],
    no_reply: ["a request and a recorded reply", (run) => hasReply(run) && run.coverage.hasInput],
    truncated: ["finish reasons", () => true],
    stalled: ["an open run and a clock", ({ coverage }) => coverage.isOpen && coverage.wasTicked],
    budget_exceeded: ["a budget in the config", () => Object.keys(DEFAULT_SETTINGS.budget).length > 0],
    empty_response: [
      `${health.emptyThreshold} replies of one agent`,
      (run, siblings) => hasReply(run) && siblings.filter(hasReply).length >= health.emptyThreshold,
    ],
    high_error_rate: [
      `${health.errorWindow} runs of one agent, one of them ending in an error`,
      (_run, siblings) => siblings.length >= health.errorWindow && siblings.some(({ row }) => row.status === "error"),
    ],
    tool_error_rate: [
      `${option("minCalls")} calls of one agent`,
      (_run, siblings) => siblings.reduce((calls, { row }) => calls + row.toolCalls, 0) >= option("minCalls"),
    ],
    behaviour_changed: ["40 runs of one agent", (_run, siblings) => siblings.length > 40],
    missed_run: ["a schedule in the config and a clock", () => DEFAULT_SETTINGS.expectEvery !== undefined],
  };
  const need = needs[id];
  if (need === undefined) throw new Error(`bench/detector-rates.ts does not say what exercises ${id}`);
  return need;
}

export function detectorRates(traces: readonly CorpusTrace[]): DetectorRate[] {
  const byAgent = groupBy(
    traces.flatMap(({ runs }) => runs),
    ({ row }) => row.agent,
  );
  const successful = traces.filter(({ outcome }) => outcome === "success");
  return BUILT_IN_DETECTORS.map((detector) => {
    const [needs, isMet] = needsOf(detector);
    const exercises = (run: RunContent): boolean =>
      detector.lacks?.(run.coverage, DEFAULT_SETTINGS) === undefined && isMet(run, byAgent.get(run.row.agent) ?? []);
    const has = ({ judged }: CorpusTrace, alarm: boolean): boolean =>
      judged.default.findings.some((finding) => finding.type === detector.id && isAlarm(finding) === alarm);
    const count = (test: (trace: CorpusTrace) => boolean): number => successful.filter(test).length;
    return {
      type: detector.id,
      needs,
      exercised: count((trace) => has(trace, true) || trace.runs.some(exercises)),
      alarms: count((trace) => has(trace, true)),
      low: count((trace) => has(trace, false)),
    };
  });
}

/** The line in the detector's own section of the docs. */
export function describeRate({ needs, exercised, alarms, low }: DetectorRate, successful: number): string {
  const lows =
    low > 0 ? ` A low finding, which is no alarm, on ${formatCount(low)} of all ${formatCount(successful)}.` : "";
  if (exercised === 0)
    return `the [benchmark's traces](benchmarks.md) cannot exercise its alarm, which needs ${needs}.${lows}`;
  const share = alarms === 0 ? "no alarm on" : `an alarm on ${formatCount(alarms)} (${percent(alarms / exercised)}) of`;
  return `${share} the ${counted(exercised, "[successful trace](benchmarks.md)", "[successful traces](benchmarks.md)")} with ${needs}.${lows}`;
}

export function rateTable(rates: readonly DetectorRate[]): string {
  const rows = rates.map(({ type, needs, exercised, alarms, low }) => [
    `\`${type}\``,
    needs,
    formatCount(exercised),
    exercised === 0 ? "not exercised" : formatCount(alarms),
    formatCount(low),
  ]);
  return markdownTable(
    [["Detector", "Needs", "Traces that have it", "With an alarm", "With a low finding"], ...rows],
    2,
  );
}
