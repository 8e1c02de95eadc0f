import { FAILING, isSameCause } from "../../detectors/cause.js";
import { highErrorRate } from "../../detectors/high-error-rate.js";
import { isCounted, isFailed, type SignalOf } from "../../detectors/signal.js";
import type { Cause, Finding } from "../../events/finding.js";
import { formatTime } from "../../events/time.js";
import { sumWaste, type Waste } from "../../events/waste.js";
import { remember, slide } from "../../facts/bounded.js";
import type { Effects } from "../effects.js";
import type { Rules } from "../rules.js";
import { announceAlarm, remind } from "./announcing.js";
import { isRate, known, withCause } from "./grouping.js";
import type { Attribution, Resolution } from "./incident.js";
import type { IncidentsState, TrackedIncident } from "./incident-state.js";
import { addAlarm, addRun, follow, open, removeAlarm, resolve, restartRecovery, seenAt } from "./lifecycle.js";
import { placeAlarm } from "./place-alarm.js";
import { hasRunMovedOn, resolutionOf } from "./recovery.js";
import { endOf, type Silence } from "./silences.js";

/** When something happened, by its sender's clock and by the receiver's. Timers go by the receiver's. */
export interface Moment {
  time: number | undefined;
  now: number | undefined;
}

/** The run that an alarm was raised in, with the tokens that it has used so far. */
export interface AlarmedRun {
  id: string;
  session?: string;
  summary: { tokens: number };
}

interface Owner {
  readonly agent: string;
  readonly rules: Rules;
  readonly state: { incidents: IncidentsState };
  stillHolds(type: string, effects: Effects): boolean;
}

/** One agent's incidents: a state machine that takes alarms, runs, the clock and what people do. */
export class Incidents {
  constructor(private readonly owner: Owner) {}

  private get state(): IncidentsState {
    return this.owner.state.incidents;
  }

  /** Puts a new alarm into its incident, and announces it if it is news. The incident may stay resolved. */
  raise(finding: Finding, run: AlarmedRun | undefined, { time, now }: Moment, effects: Effects): TrackedIncident {
    const { state } = this;
    const { rules } = this.owner;
    const { health } = rules.settings;
    const { tracked, isRunAffected } = placeAlarm(state, finding, effects.signals, { rules, now });
    finding.incident = tracked.incident.id;
    // A rate's window still holds old failures after their incident is resolved, and they are no relapse.
    if (isRate(rules, finding.type) && finding.cause && tracked.incident.resolved && !tracked.hasShownAgain) {
      const reason = `its failures are those of the incident ${finding.incident}, which is resolved`;
      effects.withheld.push({ type: "health.anomaly", anomaly: finding, reason });
      return tracked;
    }
    open(state, tracked, finding, now, health);
    addAlarm(tracked, finding, rules.detectors.get(finding.type)?.detector.isHarm === true);
    restartRecovery(tracked, time, now);
    if (run && isRunAffected) this.count(run, tracked);
    for (const signal of effects.created.includes(finding) ? effects.signals : []) {
      if (signal.kind === "wasted" && signal.finding === finding.id) this.noteWaste(finding, signal.waste, effects);
    }
    if (finding.type === highErrorRate.id) this.countEarlierRuns(tracked);
    effects.incidents.push(tracked.incident);
    announceAlarm(state, tracked, finding, { now, health }, effects);
    return tracked;
  }

  /** An alarm's episode has gone on. Without a `moment` only its words have changed, as when a silence grows longer. */
  follow(finding: Finding, moment: Moment | undefined, effects: Effects): void {
    const tracked = this.state.unresolved.get(finding.incident ?? "");
    if (tracked === undefined) return;
    follow(tracked, finding);
    effects.incidents.push(tracked.incident);
    if (moment === undefined) return;
    seenAt(tracked, formatTime(moment.time));
    restartRecovery(tracked, moment.time, moment.now);
  }

  /** A failure with an incident's cause raises no alarm by itself, but shows that the cause has not gone. */
  noteFailure(cause: Cause, run: AlarmedRun | undefined, { time, now }: Moment, effects: Effects): void {
    const { state } = this;
    if (state.unresolved.size + state.resolved.size === 0) return;
    const tracked = withCause(state, this.owner.agent, FAILING, cause);
    if (tracked) tracked.hasShownAgain = true;
    if (tracked === undefined || tracked.incident.state === "resolved") return;
    seenAt(tracked, formatTime(time));
    restartRecovery(tracked, time, now);
    tracked.inRun = run?.id;
    if (run) this.count(run, tracked);
    effects.incidents.push(tracked.incident);
  }

  noteTokens(run: string, tokens: number, effects: Effects): void {
    for (const id of this.state.affected.get(run) ?? []) {
      const incident = known(this.state, id)?.incident;
      if (incident === undefined) continue;
      incident.tokens += tokens;
      effects.incidents.push(incident);
    }
  }

  /** A new alarm has no incident yet, so `raise` adds its waste. */
  noteWaste(finding: Finding | undefined, waste: Waste, effects: Effects): void {
    const incident = known(this.state, finding?.incident ?? "")?.incident;
    if (incident === undefined) return;
    incident.waste = sumWaste(incident.waste, waste);
    effects.incidents.push(incident);
  }

  endRun(end: SignalOf<"runEnded">, { id, session }: AlarmedRun, effects: Effects): void {
    const { affected, uncounted } = this.state;
    const shown = affected.get(id);
    if (isCounted(end)) {
      const { cause, tokens, time } = end;
      const cost = isFailed(end) && shown === undefined ? { cause, session, tokens, time } : undefined;
      slide(uncounted, cost, this.owner.rules.settings.health.errorWindow);
    }
    // An incomplete run is no evidence of recovery, because the trouble may be in the events that it lost.
    if (end.status === "ok" && isCounted(end) && !end.isIncomplete) {
      this.noteCleanRun(({ incident, inRun }) => inRun === undefined && !shown?.includes(incident.id), effects);
    }
    this.forgetRun(id);
  }

  noteCleanRun(isClean: (tracked: TrackedIncident) => boolean, effects: Effects): void {
    for (const tracked of this.state.unresolved.values()) {
      if (!isClean(tracked)) continue;
      tracked.incident.cleanRuns++;
      effects.incidents.push(tracked.incident);
    }
  }

  /** From now on the run keeps no incident from recovering. */
  letGo(run: string): void {
    for (const tracked of this.state.unresolved.values()) if (tracked.inRun === run) tracked.inRun = undefined;
  }

  forgetRun(run: string): void {
    this.letGo(run);
    this.state.affected.delete(run);
  }

  /** Resolves what has ended, and with `mayRemind` announces what lasts. */
  review({ time: senderTime, now }: Moment, mayRemind: boolean, effects: Effects): void {
    const { state, owner } = this;
    const { rules } = owner;
    for (const tracked of state.unresolved.values()) {
      // The timers of an incident that was restored without them start now.
      tracked.quietSince ??= now;
      tracked.toldAt ??= now;
      if (hasRunMovedOn(tracked, rules, now)) tracked.inRun = undefined;
      const how = resolutionOf(tracked, rules, {
        now,
        senderTime,
        stillHolds: (type) => owner.stillHolds(type, effects),
      });
      if (how) this.close(tracked, { how }, now, effects);
      else if (mayRemind && now !== undefined) remind(state, tracked, { now, rules }, effects);
    }
    if (state.unresolved.size > 0 || state.unrecovered.size === 0) return;
    const data = { agent: owner.agent, time: formatTime(senderTime ?? now), types: [...state.unrecovered] };
    state.unrecovered.clear();
    effects.notices.push({ type: "health.recovered", data });
  }

  /** Only an open incident can be acknowledged. */
  acknowledge(id: string, attribution: Attribution, now: number, effects: Effects): void {
    const tracked = this.state.unresolved.get(id);
    if (tracked?.incident.state !== "open") return;
    const { incident } = tracked;
    Object.assign(incident, { state: "acknowledged", acknowledged: { ...attribution, time: formatTime(now) } });
    // The person has seen it as it is, so only a turn for the worse is news.
    tracked.told = incident.severity;
    effects.incidents.push(incident);
    effects.notices.push({ type: "incident.acknowledged", data: structuredClone(incident) });
  }

  /** An incident that is resolved already can still be called a false alarm. */
  resolve(id: string, resolution: Attribution & { how: Resolution }, now: number, effects: Effects): void {
    const tracked = resolution.how === "falseAlarm" ? known(this.state, id) : this.state.unresolved.get(id);
    if (tracked && tracked.incident.resolved?.how !== resolution.how) this.close(tracked, resolution, now, effects);
  }

  /** A silence with the same id is replaced, so one that has ended removes it. */
  silence(silence: Silence, now: number): void {
    const others = this.state.silences.filter(({ id }) => id !== silence.id);
    this.state.silences = [...others, silence].filter((each) => endOf(each) > now);
  }

  /** Takes back an alarm that has turned out to be wrong. */
  withdraw(finding: Finding, now: number | undefined, effects: Effects): void {
    const tracked = this.state.unresolved.get(finding.incident ?? "");
    if (tracked === undefined) return;
    removeAlarm(tracked, finding);
    effects.incidents.push(tracked.incident);
    if (tracked.anomalies.length === 0) this.close(tracked, { how: "withdrawn" }, now, effects);
  }

  private count({ id, session, summary }: AlarmedRun, tracked: TrackedIncident): void {
    const { affected } = this.state;
    const ids = affected.get(id) ?? remember(affected, id, [], this.owner.rules.settings.limits.maxOpenRuns);
    if (ids.includes(tracked.incident.id)) return;
    ids.push(tracked.incident.id);
    addRun(tracked, session, summary.tokens);
  }

  /** The runs that made up a rate before it raised its alarm are affected too. */
  private countEarlierRuns(tracked: TrackedIncident): void {
    const { uncounted } = this.state;
    const { tool, error } = tracked.incident;
    for (const [index, run] of uncounted.entries()) {
      if (run === undefined || ((tool ?? error) !== undefined && !isSameCause(run.cause, tracked.incident))) continue;
      addRun(tracked, run.session, run.tokens);
      seenAt(tracked, formatTime(run.time));
      uncounted[index] = undefined;
    }
  }

  private close(
    tracked: TrackedIncident,
    resolution: Attribution & { how: Resolution },
    now: number | undefined,
    effects: Effects,
  ): void {
    const { incident, told } = tracked;
    const wasUnresolved = incident.state !== "resolved";
    if (told && wasUnresolved) for (const type of incident.types) this.state.unrecovered.add(type);
    resolve(this.state, tracked, resolution, now);
    effects.incidents.push(incident);
    if (wasUnresolved) effects.notices.push({ type: "incident.resolved", data: structuredClone(incident) });
  }
}
