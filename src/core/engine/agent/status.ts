import type { Finding } from "../../events/finding.js";
import { formatTime } from "../../events/time.js";
import type { Effects } from "../effects.js";
import { audibleAnomaly, silenceOn } from "../incidents/announcing.js";
import type { IncidentsState } from "../incidents/incident-state.js";
import { describeSilence, type Silence, silenceOf } from "../incidents/silences.js";
import type { Agent } from "./agent-state.js";
import { overdueSince, readSignals, type ScoreSignals } from "./score-signals.js";
import { BAND_RANK, bandOf, type HealthBand, type Scorecard, scoresOf, scoreWarnings } from "./scorecard.js";

// An agent's status is that of its scores, and at best degraded while it has an unresolved incident.

const ONLY_AN_INCIDENT = "only an incident makes the agent degraded, and that has its own message";

export function scorecardOf(owner: Agent, now: number | undefined): Scorecard {
  const { healthScorecard } = owner.rules.settings;
  const signals = signalsOf(owner, now);
  const scores = scoresOf(signals, healthScorecard);
  const anomalies = openAnomalies(owner.state.incidents).map(({ type, description }) => ({
    kind: "anomaly" as const,
    name: type,
    message: description,
  }));
  return {
    agentId: owner.agent,
    scores,
    status: statusOf(owner, bandOf(scores, signals, healthScorecard)),
    signals,
    unmeasured: Object.entries(signals).flatMap(([name, value]) => (value === null ? [name] : [])),
    warnings: [...scoreWarnings(scores, signals, healthScorecard), ...anomalies],
    needsReview: owner.state.needsReview,
    updatedAt: formatTime(now),
  };
}

/** The latest alarm of each detector in each unresolved incident. */
export function openAnomalies({ unresolved }: IncidentsState): Finding[] {
  return [...unresolved.values()].flatMap(({ anomalies }) => anomalies);
}

/**
 * Announces a change of status. It is announced again once a silence no longer holds it back, and when the scores of an
 * agent fall that only an incident had made degraded.
 */
export function reviewStatus(owner: Agent, time: number | undefined, effects: Effects): void {
  const { state } = owner;
  const { healthScorecard } = owner.rules.settings;
  if (!healthScorecard.enabled) return;
  // An event from a clock that is behind must not turn the scores back.
  const now = time === undefined ? time : Math.max(time, state.lastActiveAt ?? 0);
  const signals = signalsOf(owner, now);
  const byScores = bandOf(scoresOf(signals, healthScorecard), signals, healthScorecard);
  const status = statusOf(owner, byScores);
  const before = state.band;
  const haveScoresFallen = state.isDegradedByIncident === true && byScores !== "healthy";
  state.band = status;
  state.isDegradedByIncident = status !== byScores;
  const silence = silenceOfStatus(state.incidents, now);
  const isOwed = state.isStatusUntold === true && silence === undefined && byScores !== "healthy";
  const isNews = status !== "healthy" && (status !== before || haveScoresFallen || isOwed);
  state.isStatusUntold = silence && byScores !== "healthy" && (isNews || state.isStatusUntold);
  if (!isNews) return;
  const isWorse = BAND_RANK[status] > BAND_RANK[before];
  if (status === "critical" && isWorse) state.needsReview = true;
  const muted = isWorse && byScores === "healthy" ? ONLY_AN_INCIDENT : silence && describeSilence(silence);
  effects.notices.push({ type: `health.${status}`, data: scorecardOf(owner, now), muted });
}

function statusOf({ rules, state }: Agent, byScores: HealthBand): HealthBand {
  const isTroubled = rules.settings.healthScorecard.countsIncidents && state.incidents.unresolved.size > 0;
  return isTroubled && byScores === "healthy" ? "degraded" : byScores;
}

/** Someone who has silenced all of an agent's incidents does not want to be paged by the scores that they lower. */
export function silenceOfStatus(incidents: IncidentsState, now: number | undefined): Silence | undefined {
  const unresolved = [...incidents.unresolved.values()];
  const first = unresolved[0];
  const anomaly = first?.anomalies[0];
  const isAnyAudible = unresolved.some((tracked) => audibleAnomaly(incidents, tracked, now));
  if (first && anomaly && !isAnyAudible) return silenceOn(incidents, first, anomaly, now);
  return silenceOf(incidents.silences, {}, now);
}

function signalsOf({ rules: { settings }, state }: Agent, now: number | undefined): ScoreSignals {
  const downSince = state.pause?.since ?? overdueSince(state.lastActiveAt, settings, now);
  return readSignals(state.scores, settings, now, downSince);
}
