import type { Settings } from "../config/settings.js";
import type { Signal } from "../detectors/signal.js";
import type { AnyEvent } from "../events/event.js";
import type { Finding } from "../events/finding.js";
import { hashJson } from "../events/hash.js";
import type { Arrival, Outcome } from "./arrival.js";
import { absorb, type Effects, noEffects } from "./effects.js";
import { duplicate } from "./event-ids.js";
import { inTimeOrder, orderTime, senderTimeOf } from "./event-order.js";
import { answer, countStep, type Levels, tellAgent, tellAncestors } from "./fold-event.js";
import type { RunStep, RunTracker } from "./runs/run-tracker.js";
import { sealContent } from "./seal.js";

/** What the caller has kept of a run and its subagents. */
export interface FamilyLog {
  /** In the order in which they came. Each names its run, and states its verdict unless that was `allow`. */
  events: readonly AnyEvent[];
  findings: readonly Finding[];
}

export interface Replayed {
  /** For each of the new events, in the order given. */
  outcomes: Outcome[];
  /** For all events of the family, in the order of their times. Their effects hold only what is news. */
  timeline: Outcome[];
  /** The effects of the whole timeline together. */
  effects: Effects;
  /** Findings that no longer hold, or that have another id now because their steps have moved. */
  withdrawn: Finding[];
}

/**
 * Judges a family of runs afresh, with the new events in their places. The agent level cannot be undone, so it hears
 * only what it has not heard before, and nothing is counted twice.
 */
export function replayFamily(levels: Levels, log: FamilyLog, arrived: readonly AnyEvent[], arrival: Arrival): Replayed {
  const { runs, health } = levels;
  const fresh = withoutResent(arrived, log.events, runs.rules.settings);
  const events = inTimeOrder([...log.events, ...fresh], (event) => event);
  const keys = new SignalKeys(events);
  const ids = new Set(events.flatMap(({ run }) => run ?? []));
  const before = foldApart(runs.apart(ids), log.events, keys);
  const runsWith = (type: string, among: Iterable<AnyEvent>): Set<string | undefined> =>
    new Set([...among].filter((event) => event.type === type).map(({ run }) => run));
  const over = runsWith("run_end", log.events);
  // Only its start tells whom a subagent works for, so the events that overtook the start are copied now.
  const justStarted = runsWith("run_start", fresh);
  const outcomes = new Map<AnyEvent, Outcome>();
  // The clock and the rules across runs have made findings too, which no event makes again.
  const kept = log.findings.filter(({ id }) => !before.findings.has(id));
  const earlier = log.findings.filter(({ id }) => before.findings.has(id));
  const unmatched = new Set(earlier.toSorted((one, other) => (one.step ?? 0) - (other.step ?? 0)));
  const standing = new Set<string>();

  runs.afresh(ids, kept, events.length, () => {
    for (const event of events) {
      const isNew = fresh.has(event);
      const isAwaited = isNew && !over.has(event.run);
      const way: Arrival = isAwaited ? arrival : { ...arrival, canGive: "allow" };
      const step = runs.fold(event, way);
      const { effects } = step;
      keys.note(step, event);
      effects.signals = effects.signals.filter((signal) => !before.signals.has(keys.of(signal, step)));
      for (const finding of effects.created.splice(0)) {
        const same = takeSame(unmatched, finding);
        standing.add(finding.id);
        (same ? effects.updated : effects.created).push(finding);
        const moment = { time: event.time, now: arrival.now ?? event.time };
        if (same && !arrival.runOnly) health.carryOver(same, finding, step.run, moment, effects);
      }
      if (isNew || (step.finished && !before.paired.has(event))) countStep(levels, step, way);
      tellAgent(levels, step, way);
      if (isNew || justStarted.has(event.run)) tellAncestors(levels, step, way);
      if (event.type === "run_end" && step.fate === "folded" && step.run && !isNew && !arrival.runOnly) {
        health.amendRun(step.run, effects, arrival.now ?? event.time);
      }
      // Today's pause says nothing of events that nobody is waiting on.
      outcomes.set(event, answer(levels, step, isAwaited ? way : { ...way, isPast: true }));
    }
  });

  const withdrawn = earlier.filter(({ id }) => !standing.has(id));
  const timeline = [...outcomes.values()];
  const effects = noEffects();
  if (!arrival.runOnly && unmatched.size > 0) {
    const last = timeline.at(-1)?.effects ?? effects;
    for (const finding of unmatched) health.withdraw(finding, arrival.now, last);
    health.review(arrival.now, last);
  }
  absorb(
    effects,
    timeline.map((outcome) => outcome.effects),
  );
  return { outcomes: arrived.map((event) => outcomes.get(event) ?? duplicate(event)), timeline, effects, withdrawn };
}

/** A new event moves the steps after it, and with them the ids of findings. Such a finding is still no news. */
function takeSame(earlier: Set<Finding>, { run, type, subject, severity }: Finding): Finding | undefined {
  for (const each of earlier) {
    const isSame = each.run === run && each.type === type && each.subject === subject && each.severity === severity;
    if (isSame && earlier.delete(each)) return each;
  }
  return undefined;
}

interface Caused {
  /** By `SignalKeys`. */
  signals: Set<string>;
  findings: Set<string>;
  /** The results whose calls were known. */
  paired: Set<AnyEvent>;
}

/** What the logged events have caused so far, found by folding them in a tracker of their own. */
function foldApart(tracker: RunTracker, logged: readonly AnyEvent[], keys: SignalKeys): Caused {
  const caused: Caused = { signals: new Set(), findings: new Set(), paired: new Set() };
  for (const event of inTimeOrder(logged, (each) => each)) {
    const step = tracker.fold(event, { canGive: "allow" });
    tracker.verdict(step);
    keys.note(step, event);
    for (const signal of step.effects.signals) caused.signals.add(keys.of(signal, step));
    for (const { id } of step.effects.created) caused.findings.add(id);
    if (step.finished) caused.paired.add(event);
  }
  return caused;
}

/** Names a signal after the event that it is about, since a new event moves the steps of all that follow it. */
class SignalKeys {
  private readonly numbers: Map<AnyEvent, number>;
  private readonly numberAtStep = new Map<string, number | undefined>();

  constructor(events: readonly AnyEvent[]) {
    this.numbers = new Map(events.map((event, number) => [event, number]));
  }

  note({ runId, step, fate }: RunStep, event: AnyEvent): void {
    if (fate === "folded") this.numberAtStep.set(`${step} ${runId}`, this.numbers.get(event));
  }

  of(signal: Signal, { runId }: RunStep): string {
    if (signal.kind === "runStarted") return `started ${runId}`;
    const detail = signal.kind === "check" ? signal.check.kind : signal.kind === "own" ? signal.detector : "";
    return `${signal.kind} ${detail} ${this.numberAtStep.get(`${signal.step} ${runId}`)}`;
  }
}

/** A sender without event ids may send a batch again. An event with the same time and content is no new one. */
function withoutResent(arrived: readonly AnyEvent[], logged: readonly AnyEvent[], settings: Settings): Set<AnyEvent> {
  const mayBeResent = (event: AnyEvent): boolean => event.id === undefined && senderTimeOf(event) !== undefined;
  if (!arrived.some(mayBeResent)) return new Set(arrived);
  const keyOf = (event: AnyEvent): string => {
    const { id, facts, verdict, status, senderTime, costUsd, costIsEstimate, ...content } = sealContent(
      { event, given: "allow" },
      settings,
    );
    return hashJson([event.type, event.run ?? null, orderTime(event) ?? null, content]);
  };
  const copies = new Map<string, number>();
  for (const key of logged.map(keyOf)) copies.set(key, (copies.get(key) ?? 0) + 1);
  const isNew = (event: AnyEvent): boolean => {
    if (!mayBeResent(event)) return true;
    const key = keyOf(event);
    const left = copies.get(key) ?? 0;
    copies.set(key, left - 1);
    return left <= 0;
  };
  return new Set(arrived.filter(isNew));
}
