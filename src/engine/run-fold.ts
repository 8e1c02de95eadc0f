import type { DetectorReport, RunContext, RunHooks } from "../detectors/detector.js";
import { type AnyEvent, type EventOf, isEvent, type KnownEvent } from "../events/event.js";
import { isEventType } from "../events/event-fields.js";
import { excerpt } from "../events/excerpt.js";
import { MASK } from "../events/secrets.js";
import { remember } from "../facts/bounded.js";
import type { Call, Check, FinishedCall } from "../facts/call.js";
import { finishCall, forgetCalls, releaseCalls, startCall } from "../facts/call-history.js";
import { hashJson } from "../facts/hash.js";
import { replyFacts } from "../facts/text-facts.js";
import { noteCoverage } from "./coverage-of.js";
import type { Effects } from "./effects.js";
import { familyOf } from "./families.js";
import { fileReport } from "./file-report.js";
import { judgeCall, noteResult, oweNudge, resetLadder, takeOwedNudge } from "./guard.js";
import type { ActiveDetector, Rules } from "./rules.js";
import type { DetectorStates, RunState, RunsState } from "./run-state.js";
import { withoutPayloads } from "./withhold.js";

const MAX_SESSIONS = 1000;

/** Folds inputs into one run: facts first, then the detectors that listen. `begin` comes before each input. */
export class RunFold {
  /** Set for a `tool_call`. */
  call?: Call;
  /** Set for a `tool_result` whose call is known. */
  finished?: FinishedCall;
  /** Why the call is to be blocked. */
  block?: string;
  private time: number | undefined;
  /** By a detector's index. Making them anew for each hook would cost more than most detectors do. */
  private readonly contexts: (RunContext<unknown, unknown> | undefined)[];
  /** These decide whose memory the contexts hold. */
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
    this.call = this.finished = this.block = undefined;
    return this;
  }

  fold(event: AnyEvent): void {
    const { run } = this;
    const { type } = event;
    const isHeartbeat = type === "heartbeat";
    if (run.history.held.length > 0 && !isHeartbeat && !this.continuesBatch(event)) this.release(true);
    run.step++;
    if (!isHeartbeat) {
      run.position++;
      run.waitingForPerson = type === "approval_request";
    }
    const { settings } = this.rules;
    const shown = settings.capture === "none" ? withoutPayloads(event, settings) : event;
    if (isEventType(type)) this.foldKnown(shown as KnownEvent, event as KnownEvent);
    this.tell("anyEvent", shown);
    if (this.call && this.effects.nudge) oweNudge(run.ladder, this.call, this.effects.nudge);
    if (isEvent(shown, "run_end")) this.signalEnd(shown);
    if (!isHeartbeat) run.lastType = type;
  }

  /** Hands the detectors the finished calls that were waiting for their siblings. */
  release(all: boolean): void {
    const { run, effects, time } = this;
    for (const finished of releaseCalls(run.history, all)) {
      const { call, result, check, blocked } = finished;
      const earlierNudge = effects.nudge;
      effects.nudge = undefined;
      this.tell("callFinished", finished);
      if (check) this.foldCheck(check, call.step, call.attempt);
      const owed = takeOwedNudge(run.ladder, call);
      effects.nudge ??= owed;
      noteResult(run.ladder, finished, effects.nudge !== undefined);
      // The block itself has told the model.
      if (blocked && call.attempt === run.ladder.lastBlockedAttempt) effects.nudge = undefined;
      effects.nudge ??= earlierNudge;
      if (blocked) continue;
      const { tool, attempt } = call;
      const failed = result.failed === true;
      effects.signals.push({
        kind: "callFinished",
        step: finished.step,
        time,
        tool,
        failed,
        attempt,
        error: result.error,
      });
    }
  }

  tell<Hook extends keyof RunHooks>(hook: Hook, input: RunHooks[Hook]): void {
    const listeners = this.rules.runListeners.get(hook);
    if (listeners === undefined) return;
    for (const { active, handle } of listeners) {
      try {
        handle(input, this.contexts[active.index] ?? this.makeContext(active));
      } catch (error) {
        this.effects.faults.push({ detector: active.detector.id, error });
      }
    }
  }

  private makeContext(active: ActiveDetector): RunContext<unknown, unknown> {
    const context: RunContext<unknown, unknown> = {
      options: active.options,
      settings: this.rules.settings,
      state: this.stateOf(active),
      run: this.run,
      report: (report) => this.file(report, active),
    };
    this.contexts[active.index] = context;
    return context;
  }

  private file(report: DetectorReport, active: ActiveDetector): void {
    const { id, step, findings } = this.run;
    fileReport(report, active, { agent: this.agent, run: id, step, time: this.time, findings }, this.effects);
  }

  private stateOf({ detector }: ActiveDetector): unknown {
    if (detector.state === undefined) return undefined;
    const states = this.statesIn(detector.stateScope);
    let state = states.get(detector.id);
    if (state === undefined) {
      state = detector.state();
      states.set(detector.id, state);
    }
    return state;
  }

  private statesIn(scope: ActiveDetector["detector"]["stateScope"]): DetectorStates {
    const { run, runs } = this;
    if (scope === "family") return familyOf(runs, run).detectors;
    // A subagent shares its parent's session id, but not its conversation.
    if (scope !== "session" || run.session === undefined || run.parent !== undefined) return run.detectors;
    const session = runs.sessions.get(run.session) ?? { detectors: new Map() };
    return remember(runs.sessions, run.session, session, MAX_SESSIONS).detectors;
  }

  private continuesBatch(event: AnyEvent): boolean {
    if (event.type === "tool_result") return true;
    return isEvent(event, "tool_call") && event.batch !== undefined && event.batch === this.run.history.lastBatch;
  }

  /** Only the facts of calls and results are worked out from the `whole` event. */
  private foldKnown(event: KnownEvent, whole: KnownEvent): void {
    noteCoverage(this.run.coverage, event);
    const { type } = event;
    if (type === "user_message") this.forgetToolHistory();
    this.tell(type, event);
    switch (type) {
      case "tool_call":
        this.foldCall(whole as typeof event);
        break;
      case "tool_result":
        this.foldResult(whole as typeof event);
        break;
      case "check": {
        const passed = event.exitCode === 0 && !event.failures;
        const failures = passed ? 0 : event.failures || undefined;
        const key = event.command === undefined ? event.kind : hashJson(event.command);
        this.foldCheck({ kind: event.kind, passed, failures, key }, this.run.step);
        break;
      }
      case "model_response":
        this.foldUsage(event);
        break;
      case "memory":
        if (event.op === "write") this.run.summary.memoryWrites++;
        if (event.op === "write" && event.contradiction) this.run.summary.contradictions++;
        break;
    }
  }

  private foldCall(event: EventOf<"tool_call">): void {
    const { run, time } = this;
    const { settings } = this.rules;
    const call = startCall(run.history, event, run.step, run.lastType === "tool_call", settings);
    this.call = call;
    run.summary.toolCalls++;
    run.coverage.hasCalls = true;
    if (call.facts.key === undefined) run.coverage.callsWithoutArgs++;
    this.tell("callStarted", call);
    this.block = judgeCall(run.ladder, call, settings);
    this.effects.signals.push({ kind: "callStarted", step: run.step, time, tool: call.tool, key: call.facts.key });
  }

  private foldResult(event: EventOf<"tool_result">): void {
    const { run } = this;
    this.finished = finishCall(run.history, event, run.step, this.rules.settings.facts);
    if (this.finished === undefined) return;
    const { result, blocked } = this.finished;
    if (result.error && this.rules.settings.capture === "none") result.error = MASK;
    run.coverage.hasResults = true;
    if (result.failed) run.summary.failedToolCalls++;
    if (!blocked && result.length === undefined) run.coverage.resultsWithoutOutput++;
    this.release(false);
  }

  private foldCheck(check: Check, step: number, attempt?: number): void {
    this.tell("checkFinished", { check, step, attempt });
    this.effects.signals.push({ kind: "check", step, time: this.time, check });
  }

  private foldUsage({ inputTokens = 0, outputTokens = 0, costUsd = 0 }: EventOf<"model_response">): void {
    const { summary, step } = this.run;
    const tokens = inputTokens + outputTokens;
    summary.tokens += tokens;
    summary.costUsd += costUsd;
    if (tokens > 0 || costUsd > 0) this.effects.signals.push({ kind: "usage", step, time: this.time, tokens, costUsd });
  }

  private forgetToolHistory(): void {
    const { run } = this;
    forgetCalls(run.history);
    resetLadder(run.ladder);
    this.contexts.fill(undefined);
    for (const [id, { detector }] of this.rules.detectors) {
      if (detector.stateScope === "toolHistory") run.detectors.delete(id);
    }
  }

  private signalEnd(event: EventOf<"run_end">): void {
    const { time, effects } = this;
    const { summary, step } = this.run;
    summary.status = event.status ?? "ok";
    summary.willRetry = event.willRetry === true && summary.status !== "stopped";
    summary.error = event.error && excerpt(event.error);
    const { length, silent = false } = replyFacts(event, this.rules.settings.health);
    if (summary.status === "ok" && !summary.willRetry && length !== undefined) {
      effects.signals.push({ kind: "reply", step, time, length, silent });
    }
    effects.signals.push({ kind: "runEnded", step, time, ...summary });
  }
}
