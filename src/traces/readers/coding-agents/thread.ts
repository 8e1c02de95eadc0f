import type { EventFields } from "../../../core/events/event.js";
import type { Json } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import { addWords, type CallFields, type ResponseFields, type ResultFields } from "../model-output.js";
import { SeenRecords } from "../seen-records.js";
import { reportUnread, UNASKED_RESULT } from "../unread-tools.js";
import type { ToolRole } from "./client-tools.js";
import type { Descent } from "./lineage.js";
import { shortRunId } from "./names.js";
import { type Moment, type RunOpening, RunWriter, type ThreadContext } from "./run-writer.js";
import { type Ending, TranscriptRun } from "./transcript-run.js";

const MAX_PENDING_JOB_ENDS = 100;
const MAX_EARLY_RESULTS = 100;
const REMEMBERED_CALLS = 10_000;

export type ResponsePiece = ResponseFields & { calls?: (CallFields & { role: ToolRole })[] };

/** The runs of one conversation, one after another. */
export class Thread {
  /** The run that starts if the model responds next. Many commands and notices never reach the model. */
  pendingRun?: RunOpening;
  /** The model may have seen turns that were not read as runs of this conversation, as those of a fork's original. */
  hasHistory?: true;
  private current?: TranscriptRun;
  private lastMoment?: Moment;
  private startedRuns = 0;
  private compactedBetweenRuns = false;
  private readonly seenCalls = new SeenRecords(REMEMBERED_CALLS);
  private readonly pendingJobEnds: EventFields["job_end"][] = [];

  /** `descent` is given for a subagent's conversation. */
  constructor(
    private readonly context: ThreadContext,
    private readonly descent?: Descent,
  ) {
    if (descent) context.lineage.relate(context.id, descent.thread);
  }

  get run(): TranscriptRun | undefined {
    return this.current;
  }

  /** The runs that start from now on have this version of the client. */
  noteVersion(version: string | undefined): void {
    this.context.version = version ?? this.context.version;
  }

  /** Whether a run is under way and has not come to its reply. */
  get isBusy(): boolean {
    return this.current !== undefined && this.current.ending === undefined;
  }

  start(opening: RunOpening): TranscriptRun {
    this.abandon(opening.moment);
    this.pendingRun = undefined;
    const { lineage, session } = this.context;
    const id = lineage.uniqueRunId(shortRunId(opening.recordId, session));
    const run = new TranscriptRun(
      new RunWriter(this.context, id, { hasHistory: this.hasHistory, ...opening }, this.descentOf(opening)),
      this.seenCalls,
    );
    if (this.compactedBetweenRuns) run.add({ type: "compaction" }, opening.moment);
    this.compactedBetweenRuns = false;
    this.addJobEnds(run, opening.moment);
    this.startedRuns++;
    this.current = run;
    this.lastMoment = opening.moment;
    return run;
  }

  /** The run that a model's response belongs to. A transcript may begin in the middle of one. */
  runForResponse(recordId: string, moment: Moment): TranscriptRun {
    const run = this.pendingRun ? this.start(this.pendingRun) : (this.current ?? this.start({ recordId, moment }));
    this.lastMoment = moment;
    this.addJobEnds(run, moment);
    return run;
  }

  /** Adds a response, or a piece of one: pieces that have the same `id` are joined. Text without calls is the reply. */
  respond(id: string, { text, reasoning, calls = [], ...fields }: ResponsePiece, moment: Moment): TranscriptRun {
    const run = this.runForResponse(id, moment);
    const response = run.response(id, moment);
    addWords(response, { text, reasoning });
    Object.assign(response, Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)));
    for (const { role, ...call } of calls) run.call(call, role, moment);
    const isReply = !run.hasCalled && (response.text !== undefined || response.finishReason !== undefined);
    run.expectEnding(isReply ? { status: "ok", reply: response.text ?? "" } : undefined, moment);
    return run;
  }

  /** Adds a call's result to the run that is under way. */
  result(result: ResultFields, moment: Moment): void {
    this.requireCall(result.call, moment);
    this.current?.result(result, moment);
    this.lastMoment = moment;
  }

  /** Notes a call that gives no event under this id, so that its result is no problem. */
  leaveOutCall(id: string | undefined): void {
    this.seenCalls.isNew(id ?? "");
  }

  /** Called for a result. A fork or a subagent may open with the results of calls that its original made. */
  requireCall(id: string | undefined, moment: Moment): void {
    const isInherited = this.startedRuns === 0 && (this.hasHistory || this.descent);
    if (!this.seenCalls.isNew(id ?? "") || isInherited) return;
    // A session may go on in a new file at any point. A result outside the runs leaves none of them incomplete.
    this.context.sink[this.current ? "problem" : "warning"](UNASKED_RESULT, moment.place);
    this.current?.add({ type: "gap" }, moment);
  }

  /** Like `requireCall`, for a client that may write a result first. `read` is called if the run makes the call later. */
  awaitCall(id: string | undefined, moment: Moment, read: () => void): void {
    const early = this.current?.earlyResults;
    if (early && early.size < MAX_EARLY_RESULTS && !this.seenCalls.has(id ?? "")) early.set(id, { moment, read });
    else this.requireCall(id, moment);
  }

  /** A person's message opens a run, unless the model is still at work and gets it with its next request. */
  prompt(recordId: string, input: string | undefined, moment: Moment, isSteering = false): void {
    if (isSteering && this.isBusy) this.current?.add({ type: "user_message", text: input ?? "" }, moment);
    else this.start({ recordId, moment, input });
  }

  /** A request to the model has failed. The run ends with that error, unless a retry succeeds. */
  modelFailed(recordId: string, error: string, moment: Moment): void {
    const run = this.runForResponse(recordId, moment);
    run.add({ type: "error", message: error }, moment);
    run.expectEnding({ status: "error", error }, moment);
  }

  /** A job that ends between two runs is recorded in the later one, whose reply may mention it. */
  jobEnded(end: EventFields["job_end"], moment: Moment): void {
    slide(this.pendingJobEnds, end, MAX_PENDING_JOB_ENDS);
    if (this.current && this.isBusy) this.addJobEnds(this.current, moment);
  }

  /** Takes what the reader did not understand. If that holds a call or a result, the run is incomplete. */
  passOver(value: Json | undefined, moment: Moment): void {
    if (reportUnread(this.context.sink, value, moment.place)) this.current?.add({ type: "gap" }, moment);
  }

  /** Notes that the run was still alive at this moment. */
  touch(moment: Moment): void {
    this.lastMoment = moment;
  }

  /** A compaction between two runs goes to the later one, which works from the summary. */
  compacted(moment: Moment): void {
    if (this.isBusy) this.current?.add({ type: "compaction" }, moment);
    else this.compactedBetweenRuns = true;
  }

  end(ending: Ending, moment: Moment): void {
    this.current?.expectEnding(ending, moment);
    this.close();
  }

  /** Ends the run with its expected ending. A run without one stays open. */
  close(): void {
    for (const [id, { moment }] of this.current?.earlyResults ?? []) this.requireCall(id, moment);
    this.current?.close();
    this.current = undefined;
  }

  /** Called when the whole conversation has been read. */
  finish(): void {
    this.close();
    this.context.lineage.finished(this.context.id);
  }

  /**
   * Called when the conversation moves on, perhaps days later. An unfinished run is cancelled as of its last activity.
   */
  abandon(moment: Moment): void {
    if (this.isBusy) this.current?.expectEnding({ status: "cancelled" }, this.lastMoment ?? moment);
    this.close();
  }

  private addJobEnds(run: TranscriptRun, moment: Moment): void {
    for (const end of this.pendingJobEnds.splice(0)) run.add({ type: "job_end", ...end }, moment);
  }

  /** A subagent's own id leads to the run that created it, but any later run may have resumed it. */
  private descentOf({ parentLink }: RunOpening): Descent | undefined {
    if (!this.descent) return undefined;
    return {
      thread: this.descent.thread,
      link: parentLink ?? (this.startedRuns === 0 ? this.descent.link : undefined),
    };
  }
}
