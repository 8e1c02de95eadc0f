import { FAILING } from "../../detectors/cause.js";
import { isFailed, type Signal } from "../../detectors/signal.js";
import type { Cause, Finding } from "../../events/finding.js";
import type { Rules } from "../rules.js";
import { audibleAnomaly } from "./announcing.js";
import { incidentFor, incidentForNewTrouble, isRate, withCause } from "./grouping.js";
import type { IncidentsState, TrackedIncident } from "./incident-state.js";

/**
 * Finds an alarm's incident. `signals` are those of the step that raised it: a rate is blamed on the main cause in its
 * window, which need not be that of the failure at hand, and may even be judged at a step that went well.
 */
export function placeAlarm(
  state: IncidentsState,
  finding: Finding,
  signals: readonly Signal[],
  { rules, now }: { rules: Rules; now: number | undefined },
): { tracked: TrackedIncident; isRunAffected: boolean } {
  const host = incidentFor(state, finding, rules);
  const isFailureRate = host.group === FAILING && isRate(rules, finding.type);
  const failure = isFailureRate ? failureIn(signals) : finding;
  const cause = failure?.cause;
  const isOwn = cause !== undefined && withCause(state, finding.agent, host.group, cause) === host;
  if (cause === undefined || isOwn || host.incident.alarms === 0)
    return { tracked: host, isRunAffected: failure !== undefined };
  const isHandled = host.incident.state !== "open" || audibleAnomaly(state, host, now) === undefined;
  const tracked = incidentForNewTrouble(state, host, { ...finding, cause }, { rules, isHandled });
  if (tracked) finding.cause = cause;
  return {
    tracked: tracked ?? host,
    isRunAffected: tracked !== undefined || !isFailureRate || finding.cause === undefined,
  };
}

function failureIn(signals: readonly Signal[]): { cause?: Cause } | undefined {
  for (const signal of signals.toReversed()) {
    if ((signal.kind === "callFinished" && signal.failed) || (signal.kind === "runEnded" && isFailed(signal)))
      return signal;
  }
  return undefined;
}
