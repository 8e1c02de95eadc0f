import { ConfigError } from "../../../core/config/config-error.js";
import type { Incident } from "../../../core/engine/incidents/incident.js";
import type { Rules } from "../../../core/engine/rules.js";
import { counted } from "../../../core/events/excerpt.js";
import { type Finding, isAlarm } from "../../../core/events/finding.js";
import type { JsonObject } from "../../../core/events/json.js";
import type { IncidentSuggestion } from "../../../guard/client/incident-api.js";
import type { Entry } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { eventOf } from "../stored-events.js";
import { alarmsOf, eventsBehind } from "./incident-runs.js";
import { previewOf, type Replay, recentEvents, replay } from "./preview.js";
import {
  type Candidate,
  type Judge,
  lowSeverity,
  replyCandidates,
  severityCandidate,
  thresholdCandidate,
  toolCandidates,
} from "./suggestion-candidates.js";

/** The agent's rules after a change. Throws a `ConfigError` if the change is wrong. */
type RulesWith = (change: JsonObject) => Rules;

const PRUNED = "Its runs are no longer stored, so no change can be tried on them.";
const TOO_LARGE = "Its events are too large to replay whole, and the part that fits raises none of its alarms.";
const NOT_RAISED =
  "A replay of its runs under the config in force raises none of its alarms. The config has changed since, or the alarms rest on more than those runs.";

/**
 * The narrowest change of an agent's config under which a replay of an incident's runs raises none of its alarms, and no
 * new one. The narrowest is the one that loses the fewest other alarms in the agent's recent runs. It changes nothing.
 */
export async function suggestForIncident(
  store: Store,
  incident: Incident,
  rulesWith: RulesWith,
): Promise<IncidentSuggestion> {
  const { agent } = incident;
  const rules = rulesWith({});
  const stored = await alarmsOf(store, incident);
  if (stored.length === 0) return { reason: PRUNED };
  const recent = await recentEvents(store, agent);
  const inRuns = stored.some(({ run }) => run !== undefined);
  const { entries, truncated } = inRuns ? await eventsBehind(store, agent, stored, rules) : recent;
  const before = await replay(agent, rules, recent.entries);
  const withPreview = async ({
    change,
    effect,
  }: Candidate): Promise<Required<IncidentSuggestion> & { after: Replay }> => {
    const after = await replay(agent, rulesWith(change), recent.entries);
    return { reason: effect, change, preview: previewOf(agent, before, after, recent.truncated), after };
  };

  const storedKeys = new Set(stored.map(keyOf));
  const isOwn = (alarm: Finding): boolean =>
    storedKeys.has(keyOf(alarm)) ||
    (alarm.incident === incident.id && !rules.detectors.get(alarm.type)?.detector.acrossRuns);
  const alarms = (await replay(agent, rules, entries)).findings.filter(isAlarm);
  const own = alarms.filter(isOwn);
  if (own.length === 0) {
    const timed = incident.types.filter((type) => goesByClock(rules, type));
    if (timed.length === 0) return { reason: entries.length === 0 ? PRUNED : truncated ? TOO_LARGE : NOT_RAISED };
    const { after, reason, ...offer } = await withPreview(lowSeverity(timed));
    return {
      ...offer,
      reason: `${reason} It goes by the clock, which a replay lacks, so nothing narrower can be tried.`,
    };
  }

  const others = new Set(alarms.filter((alarm) => !isOwn(alarm)).map(keyOf));
  const judge = judgeOn(agent, entries, rulesWith, own, others);
  const unrelated = before.findings.filter((finding) => isAlarm(finding) && !isOwn(finding));
  let best: (Required<IncidentSuggestion> & { lost: number }) | undefined;
  for await (const candidate of candidatesFor(own, entries, rules, judge)) {
    if ((await judge(candidate.change)).length > 0) continue;
    const { after, ...offer } = await withPreview(candidate);
    const raised = new Set(after.findings.filter(isAlarm).map(keyOf));
    const lost = unrelated.filter((alarm) => !raised.has(keyOf(alarm))).length;
    // The recent runs may hold more of the incident than its own replay had room for.
    const avoidsAll = !stored.some((alarm) => raised.has(keyOf(alarm)));
    if (avoidsAll && lost < (best?.lost ?? Infinity)) best = { ...offer, lost };
    if (best?.lost === 0) break;
  }
  if (best === undefined) return { reason: "No change that was tried avoids all of its alarms." };
  const { reason, change, preview, lost } = best;
  const runs = new Set(own.map(({ run }) => run)).size;
  const replayed = !inRuns
    ? "the agent's recent events"
    : runs < incident.runs
      ? `${runs} of its ${incident.runs} runs`
      : counted(runs, "run");
  const part = truncated && inRuns ? "the start of " : "";
  const cost = lost === 0 ? "no other alarm" : counted(lost, "other alarm");
  return {
    reason: `${reason} In a replay of ${part}${replayed}, that avoids the incident's alarms. Recent runs lose ${cost}.`,
    change,
    preview,
  };
}

/** From narrow to wide, so that of two that lose equally few alarms, the first is the one to offer. */
async function* candidatesFor(
  alarms: readonly Finding[],
  entries: readonly Entry[],
  { settings }: Rules,
  judge: Judge,
): AsyncGenerator<Candidate> {
  const events = entries.map(eventOf);
  yield* toolCandidates(alarms, events, settings);
  yield* replyCandidates(alarms, events, settings);
  const threshold = await thresholdCandidate(settings, judge);
  if (threshold) yield threshold;
  yield await severityCandidate(alarms, judge);
}

/** `others` are the alarms that have nothing to do with the incident, and may stay. */
function judgeOn(
  agent: string,
  entries: readonly Entry[],
  rulesWith: RulesWith,
  own: Finding[],
  others: ReadonlySet<string>,
): Judge {
  const known = new Map([["{}", own]]);
  const judge: Judge = async (change) => {
    try {
      const { findings } = await replay(agent, rulesWith(change), entries);
      return findings.filter((finding) => isAlarm(finding) && !others.has(keyOf(finding)));
    } catch (error) {
      // An agent's names and replies may be such that no config can hold them.
      if (error instanceof ConfigError) return own;
      throw error;
    }
  };
  return async (change) => {
    const left = known.get(JSON.stringify(change)) ?? (await judge(change));
    known.set(JSON.stringify(change), left);
    return left;
  };
}

/** Unlike a finding's id, it is the same whatever the threshold, and whichever runs came before. */
function keyOf({ run, type, subject }: Finding): string {
  return JSON.stringify([run, type, subject]);
}

function goesByClock({ detectors }: Rules, type: string): boolean {
  const { detector, severity } = detectors.get(type) ?? {};
  return severity !== "low" && (detector?.on?.tick ?? detector?.acrossRuns?.on.tick) !== undefined;
}
