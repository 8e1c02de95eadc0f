import type { EventFields, KnownEvent } from "../../core/events/event.js";
import { slide } from "../../core/facts/bounded.js";
import { CHALLENGE } from "../../traces/readers/coding-agents/hook-messages.js";
import type { HookEvent, Instruction, ToolOutcome, ToolUse } from "./dialect.js";
import { randomId, type SessionEngine } from "./session-engine.js";
import { closeCall, openCall, type Thread } from "./thread.js";

/** What the hook remembers of a session, beside the engine's state. */
export interface SessionState {
  threads: Thread[];
  /** The client has been seen to say when a batch ends. */
  hasBatchEnds: boolean;
  /** The ends of the ids of the latest calls that the hooks have seen, in any run. */
  seenCalls?: string[];
  /** Steps were lost while no run was open, so the next run gets their gap. */
  owesGap?: boolean;
  /** The client's, as its transcript last told it. */
  version?: string;
  /** What the dialect's `catchUp` remembers from one hook to the next. */
  notes?: object;
}

const MAX_THREADS = 100;
const MAX_SEEN_CALLS = 100;
const SEEN_ID_CHARS = 8;
/** Events that can come from the transcript, and so at a hook whose answer cannot stop the agent. */
const TRANSCRIPT_KINDS: HookEvent["kind"][] = ["usage", "jobEnd", "result", "compaction"];
const CANCELLED = { status: "cancelled" } as const;

/** Turns what happens in one session into runs and events, and the guard's verdicts into instructions. */
export class Session {
  /** Jobs that ended between two runs. They are recorded in the next run, because its reply may speak of them. */
  private readonly jobEnds: (HookEvent & { kind: "jobEnd" })[] = [];
  /** False while a stop would reach nobody. The guard then gives it at the next call, if there is one. */
  private canStop = true;

  constructor(
    readonly state: SessionState,
    private readonly engine: SessionEngine,
  ) {}

  get openRuns(): string[] {
    return this.state.threads.flatMap(({ run, stop }) => (stop ? [] : run));
  }

  /** Marks the thread's run as incomplete, or every open run if nothing tells which one the lost steps belonged to. */
  noteGap(thread?: Thread): void {
    const runs = thread && !thread.stop ? [thread.run] : this.openRuns;
    this.state.owesGap = runs.length === 0;
    for (const run of runs) this.engine.record({ run }, { type: "gap" }, false);
  }

  /** Gives the instruction for the last event. `canNudge`: the answer reaches the model. */
  follow(hookEvents: readonly HookEvent[], canNudge: boolean): Instruction | undefined {
    let instruction: Instruction | undefined;
    let thread: Thread | undefined;
    this.noteSeen(hookEvents);
    for (const hookEvent of hookEvents) {
      this.canStop = canNudge || !TRANSCRIPT_KINDS.includes(hookEvent.kind);
      instruction = this.take(hookEvent);
      thread = this.find(hookEvent.subagent);
      if (thread && instruction?.action === "nudge") thread.nudge = instruction.message;
    }
    if (instruction?.action === "nudge") instruction = undefined;
    if (!thread?.nudge || !canNudge) return instruction;
    instruction ??= { action: "nudge", message: thread.nudge };
    thread.nudge = undefined;
    return instruction;
  }

  private noteSeen(hookEvents: readonly HookEvent[]): void {
    const seen = this.state.seenCalls ?? [];
    this.state.seenCalls = seen;
    for (const hookEvent of hookEvents) {
      const outcomes = hookEvent.kind === "batchEnd" ? hookEvent.outcomes : "use" in hookEvent ? [hookEvent] : [];
      for (const id of outcomes.flatMap(({ use }) => use.id?.slice(-SEEN_ID_CHARS) ?? [])) {
        if (!seen.includes(id)) slide(seen, id, MAX_SEEN_CALLS);
      }
    }
  }

  private hasSeen(id: string, thread: Thread | undefined): boolean {
    return thread?.known.includes(id) || this.state.seenCalls?.includes(id.slice(-SEEN_ID_CHARS)) === true;
  }

  private take(hookEvent: HookEvent): Instruction | undefined {
    const known = this.find(hookEvent.subagent);
    switch (hookEvent.kind) {
      case "prompt":
        return this.prompt(known, hookEvent);
      case "reply":
        // Another hook has prolonged a turn whose run has already ended, so this reply starts no new run.
        if (!known && hookEvent.isProlonged) return undefined;
        return this.reply(known ?? this.start(hookEvent), hookEvent);
      case "draft": {
        const canChallenge = known && !known.stop && !known.isChallenged;
        const review = canChallenge ? this.engine.review(known, hookEvent.text) : undefined;
        return review && { action: "challenge", message: `${CHALLENGE} ${review.nudge}` };
      }
      case "cutShort":
        if (known) this.end(known, { status: hookEvent.status, error: hookEvent.error });
        return undefined;
      case "sessionEnd":
        for (const thread of this.state.threads.toReversed()) this.end(thread, { status: "cancelled" });
        return hookEvent.hidesStop && known?.stop ? { action: "warn", message: known.stop } : undefined;
      case "usage":
        return known && this.note(known, { type: "model_response", ...hookEvent.usage });
      case "jobEnd":
        if (known && !known.stop) return this.note(known, { type: "job_end", ...hookEvent.end });
        this.jobEnds.push(hookEvent);
        return undefined;
      case "unseenCall":
        if (known && !known.stop) this.engine.observing(() => this.result(known, hookEvent));
        return undefined;
      case "transcribedCalls":
        if (hookEvent.ids.some((id) => !this.hasSeen(id, known))) this.noteGap(known);
        return undefined;
      case "gap":
        this.noteGap(known);
        return undefined;
      case "compaction":
        return known && !known.stop ? this.note(known, { type: "compaction" }) : undefined;
      case "modelError":
        if (known && !known.stop) this.engine.record(known, { type: "error", message: hookEvent.message }, false);
        return undefined;
      case "subagentStart":
        if (known?.stop) this.forget(known);
        this.threadOf(hookEvent);
        return undefined;
      case "call":
        return this.step(this.threadOf(hookEvent), (thread) => this.call(thread, hookEvent.use));
      case "result":
        if (!hookEvent.isInterrupt) return known && this.step(known, () => this.result(known, hookEvent));
        if (known && !known.stop) this.result(known, hookEvent);
        if (known) this.end(known, { status: "cancelled" });
        return undefined;
      case "batchEnd": {
        this.state.hasBatchEnds = true;
        // A batch may end after the interrupt that ended its run.
        const thread = hookEvent.outcomes.some(({ isInvalid }) => isInvalid) ? this.threadOf(hookEvent) : known;
        return thread && this.step(thread, () => this.endBatch(thread, hookEvent.outcomes));
      }
    }
  }

  /** Judges a call again that was allowed a moment ago, before the agent was known to be paused. */
  withdraw({ subagent, use }: HookEvent & { kind: "call" }): Instruction | undefined {
    const thread = this.find(subagent);
    return thread && this.step(thread, () => this.result(thread, { use, result: { blocked: true } }));
  }

  private prompt(known: Thread | undefined, hookEvent: HookEvent & { kind: "prompt" }): Instruction | undefined {
    const { text, trigger, turn, subagent } = hookEvent;
    if (known && !known.stop) {
      // A client may hand our own challenge back as a prompt.
      if (known.isChallenged && text?.includes(CHALLENGE)) return undefined;
      const isSameRun = subagent !== undefined || (turn !== undefined && turn === known.turn);
      if (isSameRun) return text === undefined ? undefined : this.note(known, { type: "user_message", text });
    }
    // A run that is still open at a new prompt was interrupted, which not every client reports.
    if (known) this.end(known, { status: "cancelled" });
    const { stop } = this.start(hookEvent, { input: text, trigger });
    return stop === undefined ? undefined : { action: "stop", message: stop };
  }

  private call(thread: Thread, use: ToolUse): Instruction | undefined {
    // The hook may be installed twice, for the user and for the project.
    if (thread.open.some(({ id }) => id === use.id)) return undefined;
    const instruction = this.recordCall(thread, use);
    if (instruction) {
      // The client reports no result for a denied call, so one is recorded here.
      this.engine.record(thread, { type: "tool_result", call: closeCall(thread, use, true), blocked: true });
    } else if (use.asksPerson) {
      this.engine.record(thread, { type: "approval_request", action: use.tool, call: thread.known.at(-1) });
    }
    return instruction;
  }

  private recordCall(thread: Thread, use: ToolUse): Instruction | undefined {
    const { tool, args, toolKind } = use;
    const ids = openCall(thread, use, this.engine.time, this.state.hasBatchEnds);
    return this.engine.record(thread, { type: "tool_call", tool, args, toolKind, ...ids });
  }

  private result(thread: Thread, { use, result }: ToolOutcome): Instruction | undefined {
    let call = closeCall(thread, use, false);
    if (call === undefined) {
      if (use.id !== undefined && thread.known.includes(use.id)) return undefined;
      this.recordCall(thread, use);
      call = closeCall(thread, use, false);
    }
    return this.engine.record(thread, { type: "tool_result", ...result, call }, this.canStop);
  }

  private endBatch(thread: Thread, outcomes: (ToolOutcome & { isInvalid: boolean })[]): Instruction | undefined {
    const isOpen = ({ use }: ToolOutcome): boolean => thread.open.some(({ id }) => id === use.id);
    const isUnseen = ({ use, result }: ToolOutcome): boolean =>
      use.id !== undefined && !result.blocked && !thread.known.includes(use.id);
    const missed = outcomes.filter((outcome) => outcome.isInvalid || isOpen(outcome) || isUnseen(outcome));
    const instructions = missed.map((outcome) => this.result(thread, outcome));
    // The hook after a call that ran was lost. A batch has only the text, without the exit code or the error flag.
    if (missed.some(({ isInvalid, result }) => !isInvalid && !result.blocked)) this.noteGap(thread);
    thread.batch = undefined;
    // The last instruction is the most severe, because a run that is stopped stays so.
    return instructions.findLast((instruction) => instruction !== undefined);
  }

  private reply(thread: Thread, { text, isProlonged }: HookEvent & { kind: "reply" }): Instruction | undefined {
    // A call without a result may have run, and its hook been killed.
    if (thread.open.splice(0).length > 0 && !thread.stop) this.noteGap(thread);
    const review = thread.stop || !text ? undefined : this.engine.review(thread, text);
    if (review && !thread.isChallenged && !isProlonged) {
      thread.isChallenged = true;
      thread.batch = undefined;
      this.engine.record(thread, { type: "model_response", text }, false);
      return { action: "challenge", message: `${CHALLENGE} ${review.nudge}` };
    }
    this.end(thread, { status: "ok", reply: text });
    return review && { action: "warn", message: `Telltale: ${review.description}` };
  }

  private note(thread: Thread, event: KnownEvent): Instruction | undefined {
    return this.step(thread, () => this.engine.record(thread, event, this.canStop));
  }

  /** Acts on a thread that is not stopped. A stop ends the run here, because the client reports nothing after one. */
  private step(thread: Thread, act: (thread: Thread) => Instruction | undefined): Instruction | undefined {
    if (thread.stop) return { action: "stop", message: thread.stop };
    const instruction = act(thread);
    if (instruction?.action !== "stop") return instruction;
    if (!this.canStop) return undefined;
    for (const each of this.withSubagents(thread).filter(({ stop }) => !stop)) {
      each.stop = instruction.message;
      this.engine.record(each, { type: "run_end", status: "stopped", error: instruction.message });
    }
    return instruction;
  }

  private threadOf(hookEvent: HookEvent): Thread {
    const known = this.find(hookEvent.subagent);
    const isPast = known?.stop && !known.subagent && hookEvent.turn !== undefined && hookEvent.turn !== known.turn;
    if (known && !isPast) return known;
    if (known) this.forget(known);
    return this.start(hookEvent);
  }

  private start({ subagent = "", turn }: HookEvent, opening: EventFields["run_start"] = {}): Thread {
    const { threads } = this.state;
    const oldest = threads.length < MAX_THREADS ? undefined : threads.find((each) => each.subagent);
    if (oldest) this.end(oldest, { status: "cancelled" });
    const parent = subagent ? this.find(undefined)?.run : undefined;
    const thread: Thread = { subagent, run: randomId(), turn, calls: 0, open: [], known: [] };
    this.state.threads.push(thread);
    this.note(thread, { type: "run_start", version: this.state.version, ...opening, parent });
    if (this.state.owesGap && !thread.stop) this.noteGap(thread);
    for (const { end } of this.jobEnds.splice(0)) this.note(thread, { type: "job_end", ...end });
    return thread;
  }

  /** A subagent may work on in the background after a reply, but not after an interrupt. */
  private end(thread: Thread, ending: EventFields["run_end"]): void {
    for (const each of ending.status === "ok" ? [thread] : this.withSubagents(thread)) {
      if (!each.stop) this.engine.record(each, { type: "run_end", ...(each === thread ? ending : CANCELLED) });
      this.forget(each);
    }
  }

  /** The thread's subagents and then the thread itself, or nothing if it has ended. */
  private withSubagents(thread: Thread): Thread[] {
    const { threads } = this.state;
    const subagents = thread.subagent ? [] : threads.filter((each) => each !== thread);
    return threads.includes(thread) ? [...subagents, thread] : [];
  }

  private forget(thread: Thread): void {
    this.state.threads = this.state.threads.filter((each) => each !== thread);
  }

  private find(subagent = ""): Thread | undefined {
    return this.state.threads.find((thread) => thread.subagent === subagent);
  }
}
