import type { AnomalyAction } from "../config/settings.js";
import type { AgentContext, DetectorReport } from "../detectors/detector.js";
import { isCounted, type Signal } from "../detectors/signal.js";
import { type Finding, isAlarm } from "../events/finding.js";
import { formatTime } from "../events/time.js";
import { remember } from "../facts/bounded.js";
import { type AgentState, createAgentState } from "./agent-state.js";
import { letGo, raise, settle } from "./anomalies.js";
import { countByType } from "./counters.js";
import type { Effects } from "./effects.js";
import { fileReport } from "./file-report.js";
import { countFinding } from "./finding-stats.js";
import { foldGauges, type ProgressGauges, readGauges } from "./gauges.js";
import type { ActiveDetector, Rules } from "./rules.js";
import { foldScores, noteDowntime, readSignals, type ScoreSignals } from "./score-signals.js";
import { BAND_RANK, bandOf, type Scorecard, scoresOf, scoreWarnings } from "./scorecard.js";

/** The run that a signal came from, and the list that its findings go to. */
interface SignalSource {
  id: string;
  findings: Finding[];
}

/** When an anomaly's action runs: with its run's end, at once, or, in a scan, not at all. */
type Timing = "atRunEnd" | "now" | "never";

const MAX_PENDING_ACTIONS = 2000;
const MAX_OWN_FINDINGS = 20;

/** The agent level of the engine: the rules that span runs, anomalies and their actions, scores and gauges. */
export class AgentFold {
  constructor(
    readonly agent: string,
    public rules: Rules,
    readonly state: AgentState = createAgentState(),
  ) {}

  /** Folds one step's signals, and raises the findings that it created on either level. */
  fold(effects: Effects, run: SignalSource | undefined, time: number | undefined, timing: Timing): void {
    for (const signal of effects.signals) this.foldSignal(signal, run, effects);
    for (const finding of effects.created) this.noteFinding(finding, time, timing, effects);
    // A run that has stalled may never end, and must not keep the agent from recovering.
    if (run && effects.created.some(({ type }) => type === "stalled")) letGo(this.state.anomalies, run.id);
    const last = effects.signals.at(-1);
    if (last?.kind === "runEnded") {
      const succeeded = last.status === "ok" && isCounted(last);
      this.recover(run?.id, time, effects, () => succeeded);
      this.finishActions(run?.id, time, effects);
      this.review(time, effects);
    } else if (last?.kind === "tick") {
      this.review(time, effects);
    }
  }

  /** Closes the anomalies of the types that `mayClose` names, unless their rule still holds. */
  recover(
    run: string | undefined,
    time: number | undefined,
    effects: Effects,
    mayClose: (type: string) => boolean,
  ): void {
    const types = settle(this.state.anomalies, run, (type) => mayClose(type) && !this.stillHolds(type, effects));
    if (types.length === 0) return;
    effects.notices.push({ type: "health.recovered", data: { agent: this.agent, time: formatTime(time), types } });
  }

  /** The watch begins: an agent that never runs is overdue from here. */
  watchFrom(time: number): void {
    this.state.lastActiveAt ??= time;
  }

  noteActivity(time: number | undefined): void {
    const { state } = this;
    if (time === undefined) return;
    const since = state.pause ? undefined : this.overdueSince(time);
    if (since !== undefined) noteDowntime(state.scores, since, time);
    state.lastActiveAt = Math.max(state.lastActiveAt ?? 0, time);
  }

  pause(reason: string, time: number | undefined, effects: Effects): void {
    if (this.state.pause) return;
    this.state.pause = { since: (time === undefined ? undefined : this.overdueSince(time)) ?? time, reason };
    effects.notices.push({ type: "process.suspended", data: { agent: this.agent, time: formatTime(time), reason } });
  }

  resume(time: number, effects: Effects): void {
    const { state } = this;
    if (state.pause === undefined) return;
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
    const { settings, agentListeners } = this.rules;
    const { kind } = signal;
    if (kind !== "tick") this.noteActivity(signal.time);
    if (kind === "runStarted") this.state.hasRun = true;
    foldGauges(this.state.gauges, signal, run?.id, settings.metrics);
    foldScores(this.state.scores, signal, settings);
    for (const { active, handle } of agentListeners.get(kind) ?? []) {
      try {
        const report = (made: DetectorReport): void => this.file(made, active, signal, run, effects);
        handle(signal, this.contextFor(active, run?.id, report));
      } catch (error) {
        effects.faults.push({ detector: active.detector.id, error });
      }
    }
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

  private contextFor(
    { detector, options }: ActiveDetector,
    run: string | undefined,
    report: (report: DetectorReport) => void,
  ): AgentContext<unknown, unknown> {
    const { detectors, pause, lastActiveAt, hasRun } = this.state;
    let state = detectors.get(detector.id);
    if (state === undefined && detector.acrossRuns?.state) {
      state = detector.acrossRuns.state();
      detectors.set(detector.id, state);
    }
    const agent = { name: this.agent, paused: pause !== undefined, lastActiveAt, hasRun };
    return { options, settings: this.rules.settings, state, agent, run, report };
  }

  private file(
    report: DetectorReport,
    active: ActiveDetector,
    signal: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    const own = this.state.findings;
    const findings = run?.findings ?? own;
    fileReport(
      report,
      active,
      { agent: this.agent, run: run?.id, step: signal.step, time: signal.time, findings },
      effects,
    );
    if (own.length > MAX_OWN_FINDINGS) own.shift();
  }

  private stillHolds(type: string, effects: Effects): boolean {
    const active = this.rules.detectors.get(type);
    try {
      return active?.detector.acrossRuns?.stillHolds?.(this.contextFor(active, undefined, () => {})) ?? false;
    } catch (error) {
      effects.faults.push({ detector: type, error });
      return false;
    }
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
    // A run acts once, and an escalation includes the pause.
    const pending = state.pendingActions.get(finding.run);
    const outranks =
      action === "escalate" ? pending?.action !== "escalate" && this.canEscalate() : pending === undefined;
    if (outranks) remember(state.pendingActions, finding.run, { action, anomaly }, MAX_PENDING_ACTIONS);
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
