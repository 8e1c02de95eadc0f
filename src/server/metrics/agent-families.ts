import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { BAND_RANK } from "../../core/engine/agent/scorecard.js";
import { SEVERITY_RANK } from "../../core/events/finding.js";
import { counter, type Family, fleetGauge, gauge, histogram, type Labels } from "./series.js";

const RUN_STATUSES = ["ok", "error", "cancelled", "stopped", "retried", "paused"];
const CALL_STATUSES = ["ok", "error", "blocked"] as const;
/** The lasting states. A passing one, such as `starting`, has a series only while an agent is in it. */
const STATES = ["running", "suspended", "stopped", "failed"];
const FINDING_TYPES = BUILT_IN_DETECTORS.map(({ id }) => id);

/** Every metric that comes from agents' readings. The names are a promise: dashboards and alerts depend on them. */
export const AGENT_FAMILIES: readonly Family[] = [
  gauge("agent_test_failure_streak", "Test runs in a row whose failure count did not fall.", ({ reading }) => [
    [{}, reading.progress.testFailureStreak],
  ]),
  gauge(
    "agent_time_since_last_green_seconds",
    "Seconds since the last test, lint or type check that passed; 0 before the first.",
    ({ reading: { lastGreenAt, progress } }, now) => [
      [{}, lastGreenAt === undefined ? progress.secondsSinceLastGreen : Math.max(0, now - lastGreenAt) / 1000],
    ],
  ),
  gauge("agent_ever_green", "1 once a test, lint or type check has passed.", ({ reading }) => [
    [{}, Number(reading.progress.everGreen)],
  ]),
  gauge("agent_tool_error_rate", "The share of recent tool calls that failed, from 0 to 1.", ({ reading }) => [
    [{}, reading.progress.toolErrorRate],
  ]),
  counter("agent_tool_repetition_total", "Bursts of one same tool call.", ({ reading, toolLabel }) =>
    byLabel(
      "tool",
      reading.counters.tools.map(({ tool }) => toolLabel(tool)),
      Object.entries(reading.progress.toolRepetitions).map(([tool, bursts]) => [toolLabel(tool), bursts]),
    ),
  ),
  counter("tool_calls_total", "Tool calls that have a result or were blocked.", ({ reading, toolLabel }) =>
    reading.counters.tools.flatMap((calls) =>
      CALL_STATUSES.map((status) => [{ tool: toolLabel(calls.tool), kind: calls.kind, status }, calls[status]]),
    ),
  ),
  histogram("tool_duration_seconds", "The time from a tool call to its result.", ({ reading, toolLabel }) =>
    reading.counters.tools.map(({ tool, totalSeconds, durations }) => [
      { tool: toolLabel(tool) },
      [totalSeconds, ...durations],
    ]),
  ),
  counter("agent_runs_total", "Runs that have ended.", ({ reading }) =>
    byLabel("status", RUN_STATUSES, Object.entries(reading.counters.runs)),
  ),
  gauge("agent_open_runs", "Runs under way.", ({ reading }) => [[{}, reading.openRuns]]),
  counter("agent_tokens_total", "Tokens that models read and wrote.", ({ reading }) => [
    [{ direction: "input" }, reading.counters.inputTokens],
    [{ direction: "output" }, reading.counters.outputTokens],
  ]),
  counter("agent_cost_usd_total", "The known cost of model responses, in US dollars.", ({ reading: { counters } }) =>
    counters.costUsd === undefined ? [] : [[{}, counters.costUsd]],
  ),
  counter("agent_estimated_cost_usd_total", "The part of that cost that is estimated.", ({ reading: { counters } }) =>
    counters.costUsd === undefined ? [] : [[{}, counters.estimatedUsd ?? 0]],
  ),
  counter("agent_unpriced_tokens_total", "Tokens whose cost is unknown.", ({ reading }) => [
    [{}, reading.counters.unpricedTokens ?? 0],
  ]),
  // Type and severity have separate metrics, because starting every pair of them at 0 would triple the series.
  counter("agent_findings_total", "Findings, by detector.", ({ reading }) =>
    byLabel(
      "type",
      FINDING_TYPES,
      reading.counters.findings.map(({ type, count }) => [type, count]),
    ),
  ),
  counter("agent_findings_by_severity_total", "Findings, by severity.", ({ reading }) =>
    byLabel(
      "severity",
      Object.keys(SEVERITY_RANK),
      reading.counters.findings.map(({ severity, count }) => [severity, count]),
    ),
  ),
  gauge("agent_open_anomalies", "The latest alarm of each detector in each unresolved incident.", ({ reading }) => [
    [{}, reading.openAnomalies.length],
  ]),
  gauge("agent_incidents", "Unresolved incidents, by state.", ({ reading }) =>
    byLabel(
      "state",
      ["open", "acknowledged"],
      reading.incidents.map(({ state }) => [state, 1]),
    ),
  ),
  gauge("agent_silenced", "1 while a silence covers the agent, or all its incidents.", ({ reading }) => [
    [{}, Number(reading.isStatusSilenced === true)],
  ]),
  gauge("agent_health_score", "The scorecard's scores, from 0 to 1.", ({ reading: { scorecard } }) => [
    [{ score: "reliability" }, scorecard.scores.reliability],
    [{ score: "efficiency" }, scorecard.scores.efficiency],
    [{ score: "memory_hygiene" }, scorecard.scores.memoryHygiene],
    [{ score: "composite" }, scorecard.scores.composite],
  ]),
  gauge("agent_health_status", "1 for the scorecard's status, 0 for the others.", ({ reading }) =>
    byLabel("status", Object.keys(BAND_RANK), [[reading.scorecard.status, 1]]),
  ),
  gauge("agent_needs_review", "1 if it has been critical since its anomalies were last cleared.", ({ reading }) => [
    [{}, Number(reading.scorecard.needsReview)],
  ]),
  gauge("agent_state", "1 for the agent's state, 0 for the others.", ({ reading }) =>
    byLabel("state", STATES, [[reading.state, 1]]),
  ),
  gauge("agent_steerable", "0 if nothing will obey a pause, as when the agent only sends spans.", ({ reading }) => [
    [{}, Number(reading.isSteerable)],
  ]),
  fleetGauge("agents", "Agents that are watched.", (agents) => agents.length),
  fleetGauge(
    "agents_omitted",
    "Agents whose gauges are left out, as they are beyond metrics.maxAgents.",
    (agents) => agents.filter(({ hasGauges }) => !hasGauges).length,
  ),
];

/** Known values start at 0, because `increase()` cannot see the step with which a series appears. */
function byLabel(label: string, known: readonly string[], counts: [string, number][]): [Labels, number][] {
  const totals = new Map(known.map((value) => [value, 0]));
  for (const [value, count] of counts) totals.set(value, (totals.get(value) ?? 0) + count);
  return [...totals].map(([value, total]) => [{ [label]: value }, total]);
}
