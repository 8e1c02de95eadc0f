import type { KnownEvent } from "../../events/event.js";
import type { Place, TraceSink } from "../format.js";
import type { Descent, Lineage, RunName, WaitingRun } from "./lineage.js";

/** Where and when a record was written. */
export interface Moment {
  place: Place;
  time?: number;
}

/** One conversation of a client: a person's, or a subagent's. */
export interface ThreadContext {
  /** What the conversation's subagents call it. */
  id: string;
  agent: string;
  session: string;
  sink: TraceSink;
  lineage: Lineage;
}

export interface RunOpening {
  /** The id of the record that opens the run. */
  recordId: string;
  moment: Moment;
  input?: string;
  trigger?: string;
  /** For a subagent, an id that the run which started this one goes by. */
  parentLink?: string;
}

/** Sends one run's events to the sink. Those of a subagent wait until its parent is known. */
export class RunOutlet {
  private name: RunName;
  private parent?: string;
  private waiting?: { run: WaitingRun; steps: (() => void)[] };

  constructor(
    private readonly thread: ThreadContext,
    run: string,
    opening: RunOpening,
    descent: Descent | undefined,
  ) {
    const { moment, input, trigger = descent && "subagent" } = opening;
    this.name = { agent: thread.agent, run };
    if (descent) {
      const waitingRun: WaitingRun = { ...descent, startTime: moment.time, release: (parent) => this.release(parent) };
      this.waiting = { run: waitingRun, steps: [] };
      thread.lineage.seekParent(waitingRun);
    }
    this.inOrder(() => {
      thread.lineage.started(thread.id, this.name, moment.time);
      this.write({ type: "run_start", input, trigger, parent: this.parent }, moment);
    });
  }

  send(event: KnownEvent, moment: Moment): void {
    this.inOrder(() => this.write(event, moment));
  }

  adopt(link: string): void {
    this.inOrder(() => this.thread.lineage.adopt(link, this.name));
  }

  private inOrder(step: () => void): void {
    if (this.waiting) {
      this.waiting.steps.push(step);
      this.thread.lineage.holdEvent(this.waiting.run);
    } else {
      step();
    }
  }

  private release(parent: RunName | undefined): void {
    const steps = this.waiting?.steps ?? [];
    this.waiting = undefined;
    this.parent = parent?.run;
    // A run id means something only within its agent, and a subagent may work in another folder than its parent.
    this.name = { ...this.name, agent: parent?.agent ?? this.name.agent };
    for (const step of steps) step();
  }

  private write(event: KnownEvent, { place, time }: Moment): void {
    this.thread.sink.event({ ...event, ...this.name, session: this.thread.session, time }, place);
  }
}
