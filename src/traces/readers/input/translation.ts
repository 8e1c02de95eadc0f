import { excerpt } from "../../../core/events/excerpt.js";
import { gapInPlaceOf } from "../../../core/events/gap.js";
import type { JsonObject } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import { parseEvent } from "../../../core/events/parse-event.js";
import type { AgentNames } from "../coding-agents/names.js";
import type { FileConsumer, TraceConsumer } from "../consumer.js";
import type { FormatSession, Place, TraceFormat, TraceRecord, TraceSink } from "../format.js";
import { sortedByTime, withRisingTimes } from "../time-order.js";
import { describeUnread, findToolUse } from "../unread-tools.js";
import { FileDiagnostics } from "./diagnostics.js";
import { traceName } from "./file-names.js";
import { LostLines } from "./lost-lines.js";
import type { Fault } from "./record.js";
import { causeOf } from "./system-error.js";

/** Passes one file's records to its format's reader, and the events to the consumer. */
export interface FileTranslation {
  record(record: TraceRecord): void;
  fault(fault: Fault): void;
  warning(message: string): void;
  end(): void;
}

interface OpenFormat {
  session: FormatSession;
  /** Files that may still get events when the session finishes. */
  waiting: { sink: TraceSink; close(): void }[];
}

/** Runs the readers of one scan, validates what they give, and turns what they throw into problems. */
export class Translation {
  private readonly formats = new Map<TraceFormat, OpenFormat>();

  constructor(
    private readonly limits: Limits,
    private readonly consumer: TraceConsumer,
    private readonly agentNames?: AgentNames,
  ) {}

  /** `isDoubted`: the format was forced on a file that it does not recognise. */
  open(path: string, format: TraceFormat, isDoubted: boolean): FileTranslation {
    const open = this.formats.get(format) ?? { session: format.start(), waiting: [] };
    this.formats.set(format, open);
    const file = { path, name: traceName(path) };
    const diagnostics = new FileDiagnostics(path, this.consumer);
    const target = (format.isUnordered ? sortedByTime : withRisingTimes)(this.consumer.open(file, format));
    const sink = new ValidatingSink(target, diagnostics, this.limits);
    const reader = attempt(() => open.session.open({ ...file, agentNames: this.agentNames }, sink), format, sink);
    // Whatever its reader understood, a file that shows calls and gives none has been misread. A format that spans
    // files leaves out the calls that another file gave, and Telltale's own events may carry any payload.
    const mustGiveCalls = !format.spansFiles && !format.isUnordered;
    let shown: { toolUse: JsonObject; place: Place } | undefined;
    const read = (record: TraceRecord): void => {
      reader?.read(record);
      const toolUse = mustGiveCalls && !shown && !sink.hasToolEvents ? findToolUse(record.value) : undefined;
      if (toolUse) shown = { toolUse, place: record.place };
    };
    const close = (): void => {
      if (shown && !sink.hasToolEvents && diagnostics.counts.problem === 0) {
        sink.problem(describeUnread(shown.toolUse), shown.place);
      }
      if (isDoubted && sink.events === 0 && diagnostics.counts.problem === 0) {
        sink.problem(`nothing in it reads as ${format.id}; leave out --from to have its format recognised`);
      }
      diagnostics.close();
      target.close();
    };
    return {
      record: (record) => attempt(() => read(record), format, sink, record.place),
      fault: ({ kind, message, ...place }) => {
        diagnostics.report(kind === "cut" ? "warning" : "problem", message, place);
        if ((kind === "broken" || kind === "refused") && place.line !== undefined) sink.lostLines.add(place.line);
      },
      warning: sink.warning,
      end: () => {
        attempt(() => reader?.end(), format, sink);
        if (open.session.finish || format.spansFiles) open.waiting.push({ sink, close });
        else close();
      },
    };
  }

  finish(): void {
    for (const [format, { session, waiting }] of this.formats) {
      const last = waiting.at(-1);
      if (last) attempt(() => session.finish?.(), format, last.sink);
      for (const file of waiting) file.close();
    }
  }
}

class ValidatingSink implements TraceSink {
  events = 0;
  hasToolEvents = false;
  readonly lostLines = new LostLines();

  constructor(
    private readonly target: FileConsumer,
    private readonly diagnostics: FileDiagnostics,
    private readonly limits: Limits,
  ) {}

  readonly event: TraceSink["event"] = (input, place) => {
    const parsed = parseEvent(input, this.limits);
    if (parsed.event === undefined) {
      this.problem(parsed.problem, place);
      const gap = gapInPlaceOf(input, this.limits);
      if (gap && this.lostLines.isOpen(gap.run)) this.target.event(gap, place);
      return;
    }
    if (parsed.warning) this.warning(parsed.warning, place);
    this.events++;
    this.hasToolEvents ||= parsed.event.type === "tool_call" || parsed.event.type === "tool_result";
    if (this.lostLines.isAfterLoss(parsed.event, place.line)) {
      const { agent, run, session, time } = parsed.event;
      const gap = parseEvent({ type: "gap", agent, run, session, time }, this.limits).event;
      if (gap) this.target.event(gap, place);
    }
    this.target.event(parsed.event, place);
  };

  readonly problem: TraceSink["problem"] = (message, place) => this.diagnostics.report("problem", message, place);

  readonly warning: TraceSink["warning"] = (message, place) => this.diagnostics.report("warning", message, place);
}

function attempt<Result>(step: () => Result, format: TraceFormat, sink: TraceSink, place?: Place): Result | undefined {
  try {
    return step();
  } catch (error) {
    sink.problem(`the ${format.id} reader failed: ${excerpt(causeOf(error))}`, place);
    return undefined;
  }
}
