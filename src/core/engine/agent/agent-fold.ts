import type { AnomalyAction } from "../../config/settings.js";
import { isCounted, type Signal, type SignalOf } from "../../detectors/signal.js";
import { type Finding, isAlarm } from "../../events/finding.js";
import { formatTime } from "../../events/time.js";
import { remember } from "../../facts/bounded.js";
import type { Effects } from "../effects.js";
import { countFinding } from "../finding-stats.js";
import type { Rules } from "../rules.js";
import type { RunReading } from "../runs/run-state.js";
import { AgentDetectors, type SignalSource } from "./agent-detectors.js";
import { type AgentState, createAgentState } from "./agent-state.js";
import { follow, letGo, raise, settle } from "./anomalies.js";
import { countByType } from "./counters.js";
import { foldCallEnd, foldCallStart, foldCheck, foldRunEnd, type ProgressGauges, readGauges } from "./gauges.js";
import { amendScoredRun, foldScores, noteDowntime, readSignals, type ScoreSignals } from "./score-signals.js";
import { BAND_RANK, bandOf, type Scorecard, scoresOf, scoreWarnings } from "./scorecard.js";

/** When an anomaly's action runs: with its run's end, at once, or, in a scan, not at all. */
type Timing = "atRunEnd" | "now" | "never";

/** Holds a pause that nobody has asked for by name. */
const OWN = "application";

/** The agent level of the engine: the rules that span runs, anomalies and their actions, scores and gauges. */
export class AgentFold {
  private detectors: AgentDetectors = new AgentDetectors(this);

  constructor(
    readonly agent: string,
    public rules: Rules,
    public state: AgentState = createAgentState(),
  ) {}

  /** Folds one step's signals, and raises the findings that it created on either level. */
  fold(effects: Effects, run: SignalSource | undefined, time: number | undefined, timing: Timing): void {
    const last = effects.signals.at(-1);
    for (const signal of effects.signals) this.foldSignal(signal, run, effects);
    if (effects.created.length > 0) this.noteFindings(effects, run, time, timing);
    for (const finding of effects.updated) follow(this.state.anomalies, finding);
    if (last?.kind === "runEnded") this.endRun(last, run?.id, time, effects);
    else if (last?.kind === "tick") this.review(time, effects);
    else if (last?.kind === "reply" && run === undefined) this.afterLoneReply(time, effects);
  }

  /** Corrects the score of a run that has ended before all its events came, and takes the actions that they call for. */
  amendRun({ id, summary }: RunReading, effects: Effects, time: number | undefined): void {
    amendScoredRun(this.state.scores, id, summary);
    letGo(this.state.anomalies, id);
    this.finishActions(id, time, effects);
    this.review(time, effects);
  }

  /** A finding has got another id, because an event that came late has moved its steps. */
  renumber(id: string, newId: string): void {
    const { anomalies, pendingActions } = this.state;
    const open = [...anomalies.open.values()].map(({ finding }) => finding);
    const pending = [...pendingActions.values()].map(({ anomaly }) => anomaly);
    for (const finding of [...anomalies.list, ...open, ...pending]) if (finding.id === id) finding.id = newId;
  }

  /** Takes back a finding that has turned out to be wrong. What has been announced of it stays in the list. */
  withdraw(finding: Finding): void {
    const { anomalies, pendingActions, stats } = this.state;
    countFinding(stats, finding, this.rules, -1);
    for (const [key, open] of anomalies.open) if (open.finding.id === finding.id) anomalies.open.delete(key);
    if (pendingActions.get(finding.run ?? "")?.anomaly.id === finding.id) pendingActions.delete(finding.run ?? "");
  }

  reset(): void {
    const { pause, stateVersions } = this.state;
    this.state = { ...createAgentState(), pause, stateVersions };
    this.detectors = new AgentDetectors(this);
  }

  /** No run will end after such a reply, so the reply itself can close what the rules on replies have raised. */
  private afterLoneReply(time: number | undefined, effects: Effects): void {
    const listeners = this.rules.agentListeners.reply ?? [];
    const isQuiet = (type: string): boolean => !effects.created.some((finding) => finding.type === type);
    this.recover(
      undefined,
      time,
      effects,
      (type) => isQuiet(type) && listeners.some(({ active }) => active.id === type),
    );
  }

  /** Closes the anomalies of the types that `mayClose` names, unless their rule still holds. */
  private recover(
    run: string | undefined,
    time: number | undefined,
    effects: Effects,
    mayClose: (type: string) => boolean,
  ): void {
    const types = settle(
      this.state.anomalies,
      run,
      (type) => mayClose(type) && !this.detectors.stillHolds(type, effects),
    );
    if (types.length === 0) return;
    effects.notices.push({ type: "health.recovered", data: { agent: this.agent, time: formatTime(time), types } });
  }

  /** The watch begins: an agent that never runs is overdue from here. */
  watchFrom(time: number): void {
    this.state.lastActiveAt ??= time;
  }

  noteActivity(time: number | undefined): void {
    const { state } = this;
    if (time === undefined || time <= (state.lastActiveAt ?? -1)) return;
    const since = state.pause ? undefined : this.overdueSince(time);
    if (since !== undefined) noteDowntime(state.scores, since, time);
    state.lastActiveAt = time;
  }

  pause(reason: string, time: number | undefined, effects: Effects, by = OWN): void {
    const { pause } = this.state;
    const holders = [...new Set([...(pause ? (pause.holders ?? [OWN]) : []), by])];
    const since = (time === undefined ? undefined : this.overdueSince(time)) ?? time;
    this.state.pause = { since, reason, ...pause, holders };
    if (pause) return;
    effects.notices.push({ type: "process.suspended", data: { agent: this.agent, time: formatTime(time), reason } });
  }

  resume(time: number, effects: Effects, by?: string): void {
    const { state } = this;
    if (state.pause === undefined) return;
    state.pause.holders = (state.pause.holders ?? [OWN]).filter((holder) => holder !== by);
    if (by !== undefined && state.pause.holders.length > 0) return;
    noteDowntime(state.scores, state.pause.since ?? time, time);
    state.pause = undefined;
    state.lastActiveAt = Math.max(state.lastActiveAt ?? 0, time);
    effects.notices.push({ type: "process.resumed", data: { agent: this.agent, time: formatTime(time) } });
  }

  clearAnomalies(): void {
    this.state.anomalies.list = [];
    this.state.needsReview = false;
  }

  scorecard(now: number | undefined): Scorecard {
    const { state } = this;
    const { settings } = this.rules;
    const signals = this.scoreSignals(now);
    const scores = scoresOf(signals, settings.healthScorecard);
    const anomalies = [...state.anomalies.open.values()].map(({ finding }) => ({
      kind: "anomaly" as const,
      name: finding.type,
      message: finding.description,
    }));
    return {
      agentId: this.agent,
      scores,
      status: bandOf(scores, settings.healthScorecard),
      signals,
      unmeasured: Object.entries(signals).flatMap(([name, value]) => (value === null ? [name] : [])),
      warnings: [...scoreWarnings(scores), ...anomalies],
      needsReview: state.needsReview,
      updatedAt: formatTime(now),
    };
  }

  gauges(now: number | undefined): ProgressGauges {
    return readGauges(this.state.gauges, now, this.rules.settings.metrics);
  }

  /** Announces a change of band. */
  review(time: number | undefined, effects: Effects): void {
    const { state } = this;
    const { healthScorecard } = this.rules.settings;
    if (!healthScorecard.enabled) return;
    // An event from a clock that is behind must not turn the scores back.
    const now = time === undefined ? time : Math.max(time, state.lastActiveAt ?? 0);
    const status = bandOf(scoresOf(this.scoreSignals(now), healthScorecard), healthScorecard);
    if (status === state.band) return;
    const scorecard = this.scorecard(now);
    const isWorse = BAND_RANK[status] > BAND_RANK[state.band];
    state.band = status;
    if (status === "critical" && isWorse) state.needsReview = scorecard.needsReview = true;
    if (status !== "healthy") effects.notices.push({ type: `health.${status}`, data: scorecard });
  }

  private foldSignal(signal: Signal, run: SignalSource | undefined, effects: Effects): void {
    const { state } = this;
    const { settings, agentListeners } = this.rules;
    if (signal.kind !== "tick") this.noteActivity(signal.time);
    if (signal.kind === "runStarted") state.hasRun = true;
    if (signal.kind === "callStarted") foldCallStart(state.gauges, signal, settings.metrics);
    if (signal.kind === "callFinished") foldCallEnd(state.gauges, signal, run?.id, settings.metrics);
    if (signal.kind === "check") foldCheck(state.gauges, signal);
    if (signal.kind === "runEnded") foldRunEnd(state.gauges, signal, run?.id);
    foldScores(state.scores, signal, run?.id, settings);
    const all = agentListeners[signal.kind];
    const listeners = signal.kind === "own" ? all?.filter(({ active }) => active.id === signal.detector) : all;
    this.detectors.tell(listeners, signal, run, effects);
  }

  private endRun(end: SignalOf<"runEnded">, run: string | undefined, time: number | undefined, effects: Effects): void {
    const succeeded = end.status === "ok" && isCounted(end);
    this.recover(run, time, effects, () => succeeded);
    this.finishActions(run, time, effects);
    this.review(time, effects);
  }

  private scoreSignals(now: number | undefined): ScoreSignals {
    const downSince = this.state.pause?.since ?? (now === undefined ? undefined : this.overdueSince(now));
    return readSignals(this.state.scores, this.rules.settings, now, downSince);
  }

  private overdueSince(now: number): number | undefined {
    const { expectEvery } = this.rules.settings;
    const { lastActiveAt } = this.state;
    if (expectEvery === undefined || lastActiveAt === undefined) return undefined;
    const due = lastActiveAt + expectEvery * 1000;
    return now > due ? due : undefined;
  }

  private noteFindings(
    effects: Effects,
    run: SignalSource | undefined,
    time: number | undefined,
    timing: Timing,
  ): void {
    for (const finding of effects.created) this.noteFinding(finding, time, timing, effects);
    // A run that has stalled may never end, and must not keep the agent from recovering.
    if (run && effects.created.some(({ type }) => type === "stalled")) letGo(this.state.anomalies, run.id);
  }

  private noteFinding(finding: Finding, time: number | undefined, timing: Timing, effects: Effects): void {
    const { state, rules } = this;
    countFinding(state.stats, finding, rules);
    countByType(state.counters, finding);
    const anomaly = isAlarm(finding) && raise(state.anomalies, finding, time, rules.settings.health.cooldown);
    if (!anomaly) return;
    effects.notices.push({ type: "health.anomaly", data: anomaly });
    const action = this.actionFor(finding);
    if (action === "log" || timing === "never") return;
    if (timing === "now" || finding.run === undefined) {
      this.act(action, anomaly, time, effects);
      return;
    }
    // Each run causes at most one action. An escalation replaces a pause, since it pauses too.
    const pending = state.pendingActions.get(finding.run);
    const outranks =
      action === "escalate" ? pending?.action !== "escalate" && this.canEscalate() : pending === undefined;
    if (outranks) remember(state.pendingActions, finding.run, { action, anomaly }, rules.settings.limits.maxOpenRuns);
  }

  private finishActions(run: string | undefined, time: number | undefined, effects: Effects): void {
    const pending = this.state.pendingActions.get(run ?? "");
    this.state.pendingActions.delete(run ?? "");
    // The config may have changed since the anomaly was raised.
    if (pending) this.act(this.actionFor(pending.anomaly), pending.anomaly, time, effects);
  }

  private actionFor({ type }: Finding): AnomalyAction {
    return this.rules.detectors.get(type)?.action ?? "log";
  }

  private canEscalate(): boolean {
    const { escalation } = this.rules.settings.health;
    return Boolean(escalation?.webhookUrl || escalation?.eventType);
  }

  private act(action: AnomalyAction, anomaly: Finding, time: number | undefined, effects: Effects): void {
    if (action === "log" || (action === "escalate" && !this.canEscalate())) return;
    if (action === "escalate") effects.notices.push({ type: "health.escalated", data: anomaly });
    this.pause(`${anomaly.type}: ${anomaly.description}`, time, effects);
  }
}
