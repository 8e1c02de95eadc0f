import type { EventFields } from "../../../core/events/event.js";
import { slide } from "../../../core/facts/bounded.js";
import type { Descent } from "./lineage.js";
import { shortRunId } from "./names.js";
import { type Moment, type RunOpening, RunOutlet, type ThreadContext } from "./run-outlet.js";
import { type Ending, TranscriptRun } from "./transcript-run.js";

const MAX_UNTOLD_ENDS = 100;

/** The runs of one conversation, one after another. */
export class Thread {
  /** The run that opens if the model is heard next. Many commands and notices never reach the model. */
  announced?: RunOpening;
  private current?: TranscriptRun;
  private lastMoment?: Moment;
  private startedRuns = 0;
  private compactedBetweenRuns = false;
  private readonly untoldEnds: EventFields["job_end"][] = [];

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

  /** Whether a run is under way and has not come to its reply. */
  get isBusy(): boolean {
    return this.current !== undefined && this.current.ending === undefined;
  }

  start(opening: RunOpening): TranscriptRun {
    this.abandon(opening.moment);
    this.announced = undefined;
    const { lineage, session } = this.context;
    const id = lineage.uniqueRunId(shortRunId(opening.recordId, session));
    const run = new TranscriptRun(new RunOutlet(this.context, id, opening, this.descentOf(opening)));
    if (this.compactedBetweenRuns) run.add({ type: "compaction" }, opening.moment);
    this.compactedBetweenRuns = false;
    this.tellEnds(run, opening.moment);
    this.startedRuns++;
    this.current = run;
    this.lastMoment = opening.moment;
    return run;
  }

  /** The run that a model's response belongs to. A transcript may begin in the middle of one. */
  answering(recordId: string, moment: Moment): TranscriptRun {
    const run = this.announced ? this.start(this.announced) : (this.current ?? this.start({ recordId, moment }));
    this.lastMoment = moment;
    this.tellEnds(run, moment);
    return run;
  }

  /** The end of a job between two runs goes to the later one, whose reply may speak of it. */
  jobEnded(end: EventFields["job_end"], moment: Moment): void {
    slide(this.untoldEnds, end, MAX_UNTOLD_ENDS);
    if (this.current && this.isBusy) this.tellEnds(this.current, moment);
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
    this.current?.expect(ending, moment);
    this.close();
  }

  /** Ends the run as expected. One that is still going stays open. */
  close(): void {
    this.current?.close();
    this.current = undefined;
  }

  /** The whole conversation has been read. */
  finish(): void {
    this.close();
    this.context.lineage.finished(this.context.id);
  }

  /** The conversation has moved on, perhaps days later: a run without an ending was given up when it fell silent. */
  abandon(moment: Moment): void {
    if (this.isBusy) this.current?.expect({ status: "cancelled" }, this.lastMoment ?? moment);
    this.close();
  }

  private tellEnds(run: TranscriptRun, moment: Moment): void {
    for (const end of this.untoldEnds.splice(0)) run.add({ type: "job_end", ...end }, moment);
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
