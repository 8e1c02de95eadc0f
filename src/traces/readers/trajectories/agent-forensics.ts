import type { EventInput } from "../../../core/events/event.js";
import { cut, excerpt } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { keyword } from "../chat-message.js";
import { asArray, asId, asObject, asString, at, unquoted } from "../fields.js";
import type { Place, TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { optionalTime } from "../optional-time.js";
import { reportUnread } from "../unread-tools.js";

const EVENT_TYPE =
  /^(?:(?:tool|llm)_call_(?:start|end)|(?:final_)?decision|guardrail_(?:pass|block)|context_injection|prompt_(?:state|drift)|handoff|error)$/;

/** The JSON and CSV exports of Agent Forensics. Its own findings are left out: Telltale makes its own. */
export const agentForensics: TraceFormat = {
  id: "agent-forensics",
  title: "Agent Forensics exports",
  columns: [["eventtype", "action"]],
  recognises: (value) => isEntry(value) || asArray(at(value, "events")).some(isEntry),
  start: () => ({ open: (file, sink) => new ExportReader(file, sink) }),
};

function isEntry(value: Json): boolean {
  const entry = asObject(value);
  return !!entry && EVENT_TYPE.test(keyword(entry.event_type) ?? "") && "action" in entry && "agent_id" in entry;
}

interface OpenRun {
  run: string;
  openCalls: number;
}

class ExportReader implements TraceReader {
  private readonly openRuns = new Map<string | undefined, OpenRun>();
  private runs = 0;
  private hasWarnedOfTime = false;

  constructor(
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
  ) {}

  read({ value, place, placeOf }: TraceRecord): void {
    const entries = at(value, "events");
    if (Array.isArray(entries)) {
      this.openRuns.clear();
      for (const [index, entry] of entries.entries()) this.readEntry(asObject(entry), placeOf("events", index));
    } else {
      this.readEntry(asObject(value), place);
    }
  }

  end(): void {}

  private readEntry(entry: JsonObject | undefined, place: Place): void {
    if (entry === undefined) return;
    const agent = asId(entry.agent_id);
    const known = this.openRuns.get(agent);
    const open = known ?? { run: `run-${this.runs + 1}`, openCalls: 0 };
    const event = translate(entry, open);
    // A model call's record repeats the calls that it asked for.
    if (event === undefined && !isEntry(entry)) reportUnread(this.sink, entry, place);
    if (event === undefined) return;
    const session = cut(asId(entry.session_id) ?? this.file.name, 120);
    const envelope = { agent, run: open.run, session, time: this.timeOf(entry, place) };
    if (known === undefined) {
      this.runs++;
      this.openRuns.set(agent, open);
      this.sink.event({ type: "run_start", ...envelope }, place);
    }
    this.sink.event({ ...event, ...envelope }, place);
    if (event.type === "run_end") this.openRuns.delete(agent);
  }

  /** A spreadsheet may have rewritten the times in a local format. The events are then kept without them. */
  private timeOf({ timestamp }: JsonObject, place: Place): Date | undefined {
    const time = optionalTime(timestamp);
    if (time === undefined && timestamp && !this.hasWarnedOfTime) {
      this.hasWarnedOfTime = true;
      const found = excerpt(JSON.stringify(timestamp), 40);
      this.sink.warning(`times such as ${found} are left out; write them like 2026-03-02T09:00:00Z`, place);
    }
    return time;
  }
}

function translate(entry: JsonObject, run: OpenRun): EventInput | undefined {
  const type = keyword(entry.event_type);
  const action = (asString(entry.action) ?? "").replace(/^(?:tool|context|guardrail|agent_decision):/, "");
  const input = unquoted(entry.input_data);
  const output = unquoted(entry.output_data);
  const reasoning = asString(entry.reasoning);
  switch (type) {
    case "decision":
      return { type: "decision", action, reasoning, input };
    case "tool_call_start":
      run.openCalls++;
      return { type: "tool_call", tool: action, args: unwrapped(input, "tool_input") };
    case "tool_call_end":
      run.openCalls = Math.max(0, run.openCalls - 1);
      return { type: "tool_result", output: unwrapped(output, "result") };
    case "error":
      if (run.openCalls === 0 || action === "llm_error") {
        return { type: "error", message: asString(at(output, "error")) ?? (reasoning || action) };
      }
      run.openCalls--;
      return { type: "tool_result", ok: false, output };
    case "llm_call_end":
      return { type: "model_response", text: asString(at(output, "response")) };
    case "final_decision":
      return { type: "run_end", status: "ok", reply: asString(at(output, "response")) };
    case "guardrail_pass":
    case "guardrail_block": {
      const intent = asString(at(input, "intent"));
      return { type: "guardrail", action, allowed: type === "guardrail_pass", intent, reason: reasoning };
    }
    case "context_injection":
      return { type: "retrieval", source: action, score: readNumber(at(input, "similarity_score")), content: input };
    case "prompt_state":
    case "prompt_drift": {
      const text = asString(at(input, "system_prompt"));
      return text === undefined ? undefined : { type: "prompt", text };
    }
    case "handoff":
      return { type: "handoff", to: asId(at(input, "to_agent")) ?? action.split("→").at(-1) ?? "", context: input };
    default:
      return undefined;
  }
}

/** The framework integrations wrap a tool's input and output in an object with one key. */
function unwrapped(data: Json | undefined, key: string): Json | undefined {
  const object = asObject(data);
  return object && key in object && Object.keys(object).length === 1 ? object[key] : data;
}
