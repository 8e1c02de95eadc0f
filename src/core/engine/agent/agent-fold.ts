import { isSameCause } from "../../detectors/cause.js";
import type { Signal } from "../../detectors/signal.js";
import { type Finding, isAlarm } from "../../events/finding.js";
import type { Effects } from "../effects.js";
import { countFinding } from "../finding-stats.js";
import { Incidents, type Moment } from "../incidents/incidents.js";
import type { Rules } from "../rules.js";
import type { RunReading } from "../runs/run-state.js";
import { act, type Occasion, pauseAfterRun, pauseIfOverdue } from "./actions.js";
import { AgentDetectors, type SignalSource } from "./agent-detectors.js";
import { type AgentState, createAgentState } from "./agent-state.js";
import { listAnomaly } from "./anomalies.js";
import { countByType } from "./counters.js";
import { foldCallEnd, foldCallStart, foldCheck, foldRunEnd } from "./gauges.js";
import { amendScoredRun, foldScores, noteDowntime, overdueSince } from "./score-signals.js";
import { openAnomalies, reviewStatus } from "./status.js";

/** The agent level of the engine: the rules that span runs, incidents and their actions, scores and gauges. */
export class AgentFold {
  readonly incidents: Incidents = new Incidents(this);
  private detectors: AgentDetectors = new AgentDetectors(this);

  constructor(
    readonly agent: string,
    public rules: Rules,
    public state: AgentState = createAgentState(),
  ) {}

  /** Folds one step's signals, and raises the findings that it created on either level. */
  fold(effects: Effects, run: SignalSource | undefined, occasion: Occasion): void {
    const { created, updated, signals } = effects;
    const last = signals.at(-1);
    for (const signal of signals) this.foldSignal(signal, run, occasion, effects);
    for (const finding of created) this.noteFinding(finding, run, occasion, effects);
    for (const finding of updated) this.noteUpdate(finding, occasion, effects);
    if (run && last?.kind === "runEnded") {
      this.incidents.endRun(last, run, effects);
      pauseAfterRun(this, run.id, occasion.time, effects);
    } else if (run && created.some(({ type }) => type === "stalled")) {
      // A run that has stalled may never end, so nothing waits for it any longer.
      this.incidents.letGo(run.id);
      pauseAfterRun(this, run.id, occasion.time, effects);
    } else if (last?.kind === "reply" && run === undefined) {
      this.afterLoneReply(effects);
    } else if (last?.kind !== "tick" && created.length === 0) {
      return;
    }
    const senderTime = last?.kind === "runEnded" ? occasion.time : undefined;
    this.incidents.review({ time: senderTime, now: occasion.now }, occasion.timing !== "never", effects);
    reviewStatus(this, occasion.time, effects);
  }

  /** Judges the incidents and the status again, after something that is no step. */
  review(now: number | undefined, effects: Effects): void {
    this.incidents.review({ time: undefined, now }, true, effects);
    reviewStatus(this, now, effects);
  }

  /** Corrects the score of a run that has ended before all its events came, and takes the actions that they call for. */
  amendRun({ id, summary }: RunReading, effects: Effects, time: number | undefined): void {
    amendScoredRun(this.state.scores, id, summary);
    this.incidents.forgetRun(id);
    pauseAfterRun(this, id, time, effects);
    reviewStatus(this, time, effects);
  }

  /** A finding has been made again by a replay. A late event may have changed its cause, or with its steps its id. */
  carryOver(earlier: Finding, again: Finding, run: SignalSource | undefined, moment: Moment, effects: Effects): void {
    if (earlier.incident !== undefined && !isSameCause(earlier.cause, again.cause)) {
      this.incidents.withdraw(earlier, moment.now, effects);
      this.incidents.raise(again, run, moment, effects);
    } else if (earlier.incident !== undefined) {
      again.incident = earlier.incident;
    }
    if (earlier.id === again.id) return;
    const { anomalies, pendingActions, incidents } = this.state;
    const examples = [...incidents.unresolved.values()].flatMap(({ incident }) => incident.examples);
    const pending = [...pendingActions.values()].map(({ anomaly }) => anomaly);
    const { id } = earlier;
    for (const kept of [...anomalies.list, ...openAnomalies(incidents), ...examples, ...pending]) {
      if (kept.id === id) kept.id = again.id;
    }
  }

  /** Takes back a finding that has turned out to be wrong. What has been announced of it stays in the list. */
  withdraw(finding: Finding, now: number | undefined, effects: Effects): void {
    const { pendingActions, stats } = this.state;
    countFinding(stats, finding, this.rules, -1);
    this.incidents.withdraw(finding, now, effects);
    if (pendingActions.get(finding.run ?? "")?.anomaly.id === finding.id) pendingActions.delete(finding.run ?? "");
  }

  /** A pause and the silences stay, since people have asked for them. */
  reset(now: number, effects: Effects): void {
    const { pause, stateVersions, incidents } = this.state;
    for (const id of [...incidents.unresolved.keys()]) this.incidents.resolve(id, { how: "expired" }, now, effects);
    this.state = { ...createAgentState(), pause, stateVersions };
    this.state.incidents.silences = incidents.silences;
    this.detectors = new AgentDetectors(this);
  }

  stillHolds(type: string, effects: Effects): boolean {
    return this.detectors.stillHolds(type, effects);
  }

  /** The watch begins: an agent that never runs is overdue from here. */
  watchFrom(time: number): void {
    this.state.lastActiveAt ??= time;
  }

  noteActivity(time: number | undefined): void {
    const { state } = this;
    if (time === undefined || time <= (state.lastActiveAt ?? -1)) return;
    const since = state.pause ? undefined : overdueSince(state.lastActiveAt, this.rules.settings, time);
    if (since !== undefined) noteDowntime(state.scores, since, time);
    state.lastActiveAt = time;
  }

  private foldSignal(signal: Signal, run: SignalSource | undefined, moment: Moment, effects: Effects): void {
    const { state, incidents } = this;
    const { settings, agentListeners } = this.rules;
    if (signal.kind !== "tick") this.noteActivity(signal.time);
    if (signal.kind === "runStarted") state.hasRun = true;
    if (signal.kind === "callStarted") foldCallStart(state.gauges, signal, settings.metrics);
    if (signal.kind === "callFinished") foldCallEnd(state.gauges, signal, run?.id, settings.metrics);
    if (signal.kind === "check") foldCheck(state.gauges, signal);
    if (signal.kind === "runEnded") foldRunEnd(state.gauges, signal, run?.id);
    if (signal.kind === "usage" && run) incidents.noteTokens(run.id, signal.tokens, effects);
    if (signal.kind === "wasted")
      incidents.noteWaste(
        run?.findings.findLast(({ id }) => id === signal.finding),
        signal.waste,
        effects,
      );
    if ("cause" in signal && signal.cause) incidents.noteFailure(signal.cause, run, moment, effects);
    foldScores(state.scores, signal, run?.id, settings);
    const all = agentListeners[signal.kind];
    const listeners = signal.kind === "own" ? all?.filter(({ active }) => active.id === signal.detector) : all;
    this.detectors.tell(listeners, signal, run, effects);
  }

  private noteFinding(finding: Finding, run: SignalSource | undefined, occasion: Occasion, effects: Effects): void {
    const { state, rules } = this;
    countFinding(state.stats, finding, rules);
    countByType(state.counters, finding);
    if (!isAlarm(finding)) return;
    const noticesBefore = effects.notices.length;
    const tracked = this.incidents.raise(finding, run, occasion, effects);
    if (tracked.incident.state === "resolved") return;
    // What is announced is always listed.
    const cooldown = effects.notices.length > noticesBefore ? 0 : rules.settings.health.cooldown;
    listAnomaly(state.anomalies, finding, occasion.time, cooldown);
    act(this, finding, tracked, occasion, effects);
  }

  private noteUpdate(finding: Finding, occasion: Occasion, effects: Effects): void {
    // A tick only rewords a finding, as when a silent run has been so for longer.
    this.incidents.follow(finding, occasion.timing === "now" ? undefined : occasion, effects);
    if (isAlarm(finding)) pauseIfOverdue(this, finding, occasion, effects);
  }

  /** No run will end after such a reply, so the reply itself is the evidence for the rules on replies. */
  private afterLoneReply(effects: Effects): void {
    const listeners = this.rules.agentListeners.reply ?? [];
    const isQuiet = (type: string): boolean =>
      listeners.some(({ active }) => active.id === type) && !effects.created.some((finding) => finding.type === type);
    this.incidents.noteCleanRun(({ incident }) => incident.types.every(isQuiet), effects);
  }
}
