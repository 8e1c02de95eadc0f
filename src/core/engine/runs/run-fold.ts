import type { DetectorReport, RunContext, RunTick } from "../../detectors/detector.js";
import { addCost, costOfResponse } from "../../events/cost.js";
import type { AnyEvent, EventOf, EventType, KnownEvent, RunSlice } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { hashJson } from "../../events/hash.js";
import { label, sliceOf, withDefaults } from "../../events/slice.js";
import type { Call } from "../../facts/call.js";
import { finishCall, forgetCalls, noteCompaction, releaseCalls, startCall } from "../../facts/call-history.js";
import { concludedChecks, type FinishedCheck } from "../../facts/checks/checks.js";
import {
  endJob,
  exitOfJob,
  type Jobs,
  jobEndFacts,
  judgeJob,
  originOf,
  overtakeJobs,
} from "../../facts/checks/jobs.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { judgeDeeds } from "../../facts/ledger/deeds.js";
import { recordCall } from "../../facts/ledger/record-call.js";
import { recordCheck, recordDeed } from "../../facts/ledger/work-record.js";
import { hideError, withheldPattern } from "../../facts/results/result-facts.js";
import { replyFacts, startFacts, summariseResponse } from "../../facts/text/text-facts.js";
import { isInterlude } from "../../facts/waiting.js";
import type { Effects } from "../effects.js";
import { boundedEvidence } from "../evidence.js";
import { recordFinding } from "../record-finding.js";
import type { ActiveDetector, Listener, Rules } from "../rules.js";
import { maskEvent } from "../seal.js";
import { budgetWarning } from "./budget-warning.js";
import { noteCoverage } from "./coverage-of.js";
import { familyOf } from "./families.js";
import { noteGap } from "./gaps.js";
import { judgeCall, noteResult, oweNudge, resetLadder, takeOwedNudge } from "./guard.js";
import { causeOfEnd, noteOutcome } from "./run-cause.js";
import { ledgerOf, noteTurn, workOf } from "./run-claims.js";
import type { RunState, RunsState } from "./run-state.js";
import { memorySignal } from "./runless-events.js";
import { detectorState, jobsOf } from "./shared-state.js";
import { countTool } from "./tool-counts.js";
import { noteValues, tracedValues } from "./value-tracing.js";
import { chargeSteps, noteCallEnd, noteCallStart, noteUsage } from "./wasted-steps.js";

/** What speaks against a reply: in words for a person, and for the model. */
export interface Objection {
  description: string;
  nudge: string;
}

/** Folds inputs into one run: facts first, then the detectors that listen. `begin` comes before each input. */
export class RunFold {
  /** Set for a `tool_call`. */
  call?: Call;
  /** Set for a `tool_result` whose call is known. */
  finished?: FinishedCall;
  /** Why the call is to be blocked. */
  block?: string;
  /** Gives the fingerprints of the event's values, if a detector traces values. */
  values?: () => readonly string[];
  private time: number | undefined;
  private event: AnyEvent | undefined;
  private masked: AnyEvent | undefined;
  /** By a detector's index. Making them anew for each hook would cost more than most detectors do. */
  private readonly contexts: (RunContext<unknown, unknown> | undefined)[];
  /** The contexts hold the state of this session and this family, so a change of either needs a new fold. */
  private readonly session: string | undefined;
  private readonly parent: string | undefined;

  constructor(
    private readonly agent: string,
    private readonly rules: Rules,
    private readonly runs: RunsState,
    private readonly run: RunState,
    private effects: Effects,
  ) {
    this.contexts = new Array(rules.detectors.size).fill(undefined);
    this.session = run.session;
    this.parent = run.parent;
  }

  isFor(run: RunState, rules: Rules): boolean {
    return run === this.run && rules === this.rules && run.session === this.session && run.parent === this.parent;
  }

  begin(time: number | undefined, effects: Effects): this {
    this.time = time;
    this.effects = effects;
    this.call = this.finished = this.block = this.values = this.event = this.masked = undefined;
    return this;
  }

  /** `type` is undefined for an event type of the user's own. */
  fold(event: AnyEvent, type: EventType | undefined): void {
    const { run } = this;
    const isAside = type === "heartbeat" || type === "feedback";
    if (run.history.held.length > 0 && !isAside && !this.continuesBatch(event, type)) this.release(true);
    run.step++;
    if (!isAside) {
      run.position++;
      run.waitingForPerson = type === "approval_request";
    }
    const { runListeners, tracesValues } = this.rules;
    this.event = event;
    if (type !== undefined && this.time !== undefined) run.coverage.hasTimes = true;
    // The original is read only to work out facts. Most calls, results and responses need no more, and so are never masked.
    if (type === "tool_call") {
      if (runListeners.tool_call) this.tell(runListeners.tool_call, this.shown(event));
      this.foldCall(event as EventOf<"tool_call">);
    } else if (type === "tool_result") {
      if (runListeners.tool_result) this.tell(runListeners.tool_result, this.shown(event));
      this.foldResult(event as EventOf<"tool_result">);
    } else if (type === "model_response") {
      this.foldResponse(event as EventOf<"model_response">);
    } else if (type !== undefined) {
      this.foldOther(this.shown(event) as KnownEvent, type);
    }
    if (runListeners.anyEvent) this.tell(runListeners.anyEvent, this.shown(event));
    if (tracesValues) this.values = noteValues(this.runs, run, event, this, tracesValues);
    if (this.call && this.effects.nudge) oweNudge(run.ladder, this.call, this.effects.nudge);
    if (type === "run_end") this.signalEnd(this.shown(event) as EventOf<"run_end">);
    if (!isAside) run.lastType = type ?? event.type;
  }

  /** Shows the detectors an end that has not come yet, and gives their nudges. They work on copies of their state. */
  review(end: EventOf<"run_end">): Objection | undefined {
    const event = this.shown(end) as EventOf<"run_end">;
    this.event = end;
    const run = { ...this.run, step: this.run.step + 1, claims: ledgerOf(this.runs, this.run, event).claims };
    const found: DetectorReport[] = [];
    for (const { active, handle } of this.rules.runListeners.run_end ?? []) {
      const context = this.makeContext(active);
      const report = (each: DetectorReport): void => {
        if (each.nudge && !each.minor && active.severity !== "low") found.push(each);
      };
      handle(event, { ...context, state: structuredClone(context.state), run, report, emit: () => {} });
    }
    if (found.length === 0) return undefined;
    const description = excerpt(found.map((each) => each.description).join(" "), 1000);
    return {
      description,
      nudge: `${description} ${excerpt([...new Set(found.map(({ nudge }) => nudge))].join(" "), 1000)}`,
    };
  }

  tick(tick: RunTick): void {
    this.tell(this.rules.runListeners.tick, tick);
  }

  /** Hands the detectors the finished calls that were waiting for their siblings. */
  release(all: boolean): void {
    const { run, effects, time } = this;
    for (const finished of releaseCalls(run.history, all)) {
      const { call, result, checks, origin, blocked } = finished;
      const earlierNudge = effects.nudge;
      effects.nudge = undefined;
      recordCall(workOf(this.runs, run), finished, run);
      this.tell(this.rules.runListeners.callFinished, finished);
      for (const check of checks) {
        this.foldCheck({
          check,
          step: call.step,
          attempt: call.attempt,
          startedAt: call.time,
          reverts: call.facts.reverts,
          ...origin,
        });
      }
      const owed = takeOwedNudge(run.ladder, call);
      effects.nudge ??= owed;
      noteResult(run.ladder, finished, effects.nudge !== undefined);
      // The block's message has told the model already, so no nudge is added.
      if (blocked && call.attempt === run.ladder.lastBlockedAttempt) effects.nudge = undefined;
      effects.nudge ??= earlierNudge;
      if (blocked) continue;
      const { tool, attempt } = call;
      // An agent that sleeps until a service is up expects its probes to fail. `failed_wait` counts those that never succeed.
      const isExpected = result.failed === true && call.isDeliberate === true && finished.waiting === "patient";
      const failed = result.failed === true && !isExpected;
      const cause = isInterlude(finished) ? undefined : noteOutcome(run, tool, result.failed === true, result.pattern);
      effects.signals.push({
        kind: "callFinished",
        step: finished.step,
        time,
        tool,
        failed,
        attempt,
        error: result.error,
        cause: isExpected ? undefined : cause,
      });
    }
  }

  private shown(event: AnyEvent): AnyEvent {
    this.masked ??= maskEvent(event, this.rules.settings);
    return this.masked;
  }

  private tell(listeners: readonly Listener[] | undefined, input: unknown): void {
    if (listeners === undefined) return;
    for (const { active, handle } of listeners) {
      // A copy is judged by its own agent. Here it only adds to what its family shares.
      if (this.run.copyFor !== undefined && active.detector.stateScope !== "family") continue;
      try {
        handle(input, this.contexts[active.index] ?? this.makeContext(active));
      } catch (error) {
        this.effects.faults.push({ detector: active.id, error });
      }
    }
  }

  private makeContext(active: ActiveDetector): RunContext<unknown, unknown> {
    const context: RunContext<unknown, unknown> = {
      options: active.options,
      settings: this.rules.settings,
      state: detectorState(this.runs, this.run, active.detector),
      run: this.run,
      report: (report) => this.record(report, active),
      emit: (data) => {
        const { step } = this.run;
        this.effects.signals.push({
          kind: "own",
          step,
          time: this.time,
          detector: active.id,
          data: boundedEvidence(data),
        });
      },
      values: () =>
        this.event && this.rules.tracesValues
          ? tracedValues(this.runs, this.run, this.event, this.shown(this.event))
          : [],
    };
    this.contexts[active.index] = context;
    return context;
  }

  private record(report: DetectorReport, active: ActiveDetector): void {
    const { copyFor } = this.run;
    // A copy is no run of this agent's, so its findings go to the run that it works for.
    const { step, findings } = (copyFor !== undefined && this.runs.open.get(copyFor)) || this.run;
    const site = { agent: this.agent, run: copyFor ?? this.run.id, step, time: this.time, findings };
    // Once a run has ended, nobody hears a nudge. `review` gives it in time.
    const heard = this.event?.type === "run_end" ? { ...report, nudge: undefined } : report;
    const finding = recordFinding(heard, active, site, this.effects);
    // The steps of a copy are those of its own agent's run, where they are charged.
    if (copyFor === undefined) chargeSteps(this.run.wasted, finding, report.steps ?? [step], this.effects.signals);
  }

  private readonly jobs = (): Jobs => jobsOf(this.runs, this.run);

  private continuesBatch({ batch }: AnyEvent, type: EventType | undefined): boolean {
    return (
      type === "tool_result" || (type === "tool_call" && batch !== undefined && batch === this.run.history.lastBatch)
    );
  }

  private foldOther(event: KnownEvent, type: EventType): void {
    noteCoverage(this.run.coverage, event);
    if (type === "user_message") this.forgetToolHistory();
    if (type === "user_message" || type === "run_start") this.run.wasted.askedAt = this.time;
    if (type === "gap") {
      noteGap(this.runs, this.run, this.rules);
      this.contexts.fill(undefined);
    }
    if (event.type === "run_end") {
      const { claims, isUnread } = ledgerOf(this.runs, this.run, event);
      this.run.claims = claims;
      this.run.coverage.isReplyUnread = isUnread;
    }
    this.tell(this.rules.runListeners[type], event);
    noteTurn(this.runs, this.run, event);
    switch (event.type) {
      case "check": {
        const passed = event.exitCode === 0 && !event.failures;
        const failures = passed ? 0 : event.failures || undefined;
        const key = event.command === undefined ? event.kind : hashJson(event.command);
        this.foldCheck({ check: { kind: event.kind, passed, failures, key }, step: this.run.step });
        break;
      }
      case "compaction":
        noteCompaction(this.run.history);
        break;
      case "job_end":
        this.foldJobEnd(event);
        break;
      case "run_start":
        this.run.answersNotification = startFacts(event).isNotification;
        Object.assign(this.run.summary, sliceOf(withDefaults(event, this.parentSlice())));
        break;
      case "user_message":
        this.run.answersNotification = false;
        break;
      case "memory":
        this.effects.signals.push({ ...memorySignal(event), step: this.run.step });
        if (event.op === "write") this.run.summary.memoryWrites++;
        if (event.op === "write" && event.contradiction) this.run.summary.contradictions++;
        break;
    }
  }

  /** A subagent is in the slices of the run that it works for, unless it gives its own. */
  private parentSlice(): RunSlice {
    const { parent, ancestors } = this.run;
    return (parent !== undefined && !ancestors && this.runs.open.get(parent)?.summary) || {};
  }

  private foldCall(event: EventOf<"tool_call">): void {
    const { run, time } = this;
    const { settings } = this.rules;
    const call = startCall(run.history, event, run.step, run.lastType === "tool_call", settings);
    this.call = call;
    run.summary.toolCalls++;
    noteCallStart(run.wasted, call);
    countTool(run, call.tool, "calls");
    run.coverage.hasCalls = true;
    if (call.facts.key === undefined) run.coverage.callsWithoutArgs++;
    this.tell(this.rules.runListeners.callStarted, call);
    this.block = judgeCall(run.ladder, call, settings);
    this.effects.signals.push({ kind: "callStarted", step: run.step, time, tool: call.tool, key: call.facts.key });
  }

  private foldResult(event: EventOf<"tool_result">): void {
    const { run } = this;
    this.finished = finishCall(run.history, event, run.step, this.rules.settings.facts, this.jobs);
    if (this.finished === undefined) return;
    const { result, blocked } = this.finished;
    if (this.rules.settings.capture === "none") hideError(result);
    run.coverage.hasResults = true;
    this.finished.spent = noteCallEnd(run.wasted, this.finished, this.time);
    if (result.failed) {
      run.summary.failedToolCalls++;
      countTool(run, this.finished.call.tool, "failedCalls");
    }
    if (!blocked && result.length === undefined) run.coverage.resultsWithoutOutput++;
    this.release(false);
  }

  private foldJobEnd(event: EventOf<"job_end">): void {
    const job = this.jobs().get(event.job);
    if (job === undefined) return;
    endJob(job, event.exitCode);
    const report = { id: event.job, job, isStart: false };
    for (const check of concludedChecks(judgeJob(report, jobEndFacts(event)), job.key)) {
      this.foldCheck({ check, step: this.run.step, ...originOf(report) });
    }
    for (const { kind, isDone } of judgeDeeds(job.deeds ?? [], "", exitOfJob(job))) {
      recordDeed(workOf(this.runs, this.run), kind, { run: this.run.id, step: this.run.step, isDone, job: event.job });
    }
    job.isSettled ||= event.output !== undefined;
  }

  private foldCheck(finished: FinishedCheck): void {
    const { check, step } = finished;
    const { run, runs } = this;
    if (check.passed) overtakeJobs(this.jobs(), finished);
    if (this.time !== undefined) familyOf(runs, run).latestCheck = { run: run.id, time: this.time };
    recordCheck(workOf(runs, run), finished, run.id);
    this.tell(this.rules.runListeners.checkFinished, finished);
    this.effects.signals.push({ kind: "check", step, time: this.time, check });
  }

  private foldResponse(event: EventOf<"model_response">): void {
    const { inputTokens = 0, outputTokens = 0, costUsd = 0, costIsEstimate } = event;
    const tokens = inputTokens + outputTokens;
    const cost = costOfResponse(event);
    const { summary, step, coverage } = this.run;
    const { runListeners, settings } = this.rules;
    noteCoverage(coverage, event);
    if (cost.costIsPartial && !coverage.lacksPrice) {
      coverage.lacksPrice = true;
      this.effects.warning = budgetWarning(event, this.run, this.rules);
    }
    noteUsage(this.run.wasted, step, tokens, cost);
    workOf(this.runs, this.run).hasSteps = true;
    if (runListeners.model_response) this.tell(runListeners.model_response, this.shown(event));
    this.tell(runListeners.modelResponded, summariseResponse(event, settings.capture !== "none"));
    if (event.model !== undefined && event.model !== summary.model) summary.model = label(event.model);
    summary.tokens += tokens;
    addCost(summary, cost);
    if (tokens > 0 || costUsd > 0)
      this.effects.signals.push({ kind: "usage", step, time: this.time, tokens, costUsd, costIsEstimate });
  }

  private forgetToolHistory(): void {
    const { run } = this;
    forgetCalls(run.history);
    resetLadder(run.ladder);
    this.contexts.fill(undefined);
    for (const { id, detector } of this.rules.detectors.values()) {
      if (detector.stateScope === "toolHistory") run.detectors.delete(id);
    }
  }

  private signalEnd(event: EventOf<"run_end">): void {
    const { time, effects } = this;
    const { summary, step, coverage, root } = this.run;
    // A subagent's checks count for its parent's reply, so a gap in one member leaves the others incomplete too.
    if (this.runs.families.get(root)?.isIncomplete) coverage.isIncomplete = true;
    summary.status = event.status ?? "ok";
    summary.willRetry = event.willRetry === true && summary.status !== "stopped";
    if (event.paused && summary.status !== "ok") summary.paused = true;
    summary.error = event.error && excerpt(event.error);
    const { length, silent = false, says } = replyFacts(event, this.rules.settings.health);
    if (summary.status === "ok" && !summary.willRetry && length !== undefined) {
      const { history, answersNotification } = this.run;
      // "Done." confirms work that changed something. After none, it says as little as "OK".
      const hasContent = says === undefined || (says === "done" && (history.changes > 0 || !!coverage.isIncomplete));
      effects.signals.push({ kind: "reply", step, time, length, silent, hasContent, answersNotification });
    }
    effects.warning = budgetWarning(event, this.run, this.rules);
    const { isIncomplete } = coverage;
    const cause = causeOfEnd(this.run, withheldPattern(event));
    effects.signals.push({ kind: "runEnded", step, time, ...summary, cause, isIncomplete });
  }
}
