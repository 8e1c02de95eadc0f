import type { KnownEvent } from "../../../core/events/event.js";
import type { Place, TraceSink } from "../format.js";
import type { Descent, Lineage, RunName } from "./lineage.js";

/** Where and when a record was written. */
export interface Moment {
  place: Place;
  time?: number;
}

/** One conversation of a client: a person's, or a subagent's. */
export interface ThreadContext {
  /** The id by which the conversation's subagents refer to it. */
  id: string;
  agent: string;
  session: string;
  /** The version of the client, which a resumed session may change. */
  version?: string;
  sink: TraceSink;
  lineage: Lineage;
}

export interface RunOpening {
  /** The id of the record that opens the run. */
  recordId: string;
  moment: Moment;
  input?: string;
  trigger?: string;
  hasHistory?: true;
  /** For a subagent, an id of the run that started this one. */
  parentLink?: string;
}

/** Writes one run's events to the sink, in time order with those of related conversations. */
export class RunWriter {
  /** Shared with the lineage. A subagent's run takes its parent's agent once the parent is known. */
  private readonly name: RunName;

  constructor(
    private readonly thread: ThreadContext,
    run: string,
    opening: RunOpening,
    descent: Descent | undefined,
  ) {
    const { moment, input, hasHistory, trigger = descent && "subagent" } = opening;
    const { id, lineage, version } = thread;
    this.name = { agent: thread.agent, run };
    lineage.started(id, this.name, moment.time);
    lineage.inTurn(id, moment.time, input?.length ?? 0, () => {
      const parent = descent && lineage.parentOf(descent, moment.time);
      // A run id means something only within its agent, and a subagent may work in another folder than its parent.
      this.name.agent = parent?.agent ?? this.name.agent;
      this.write({ type: "run_start", input, trigger, hasHistory, version, parent: parent?.run }, moment);
    });
  }

  send(event: KnownEvent, moment: Moment): void {
    const { id, lineage } = this.thread;
    if (lineage.holds(id))
      lineage.inTurn(id, moment.time, JSON.stringify(event).length, () => this.write(event, moment));
    else this.write(event, moment);
  }

  adopt(subagent: string): void {
    this.alias(subagent);
    this.thread.lineage.relate(this.thread.id, subagent);
  }

  alias(link: string): void {
    // A subagent is looked up by the id of its conversation, and must not find itself.
    if (link !== this.thread.id) this.thread.lineage.link(link, this.name);
  }

  private write(event: KnownEvent, { place, time }: Moment): void {
    this.thread.sink.event({ ...event, ...this.name, session: this.thread.session, time }, place);
  }
}
