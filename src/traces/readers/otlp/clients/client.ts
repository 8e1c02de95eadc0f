import type { Json } from "../../../../core/events/json.js";
import type { ResultFields } from "../../model-output.js";
import type { Activity, ReturnedResult } from "../activity.js";
import { numberAt } from "../attributes.js";
import type { Span } from "../span.js";

/** What one span or log record of a coding agent says. */
export interface Step extends Partial<Pick<Activity, "start" | "end" | "turn" | "outcome" | "error">> {
  meaning: Activity["meaning"];
  /** The client's own id of the call, by which its log record and its spans are joined. */
  id?: string;
}

/** A coding agent's own telemetry. Its traces do not follow its turns, so it is read by session. */
export interface Client {
  /** The agent's name, unless the service has been given another. */
  name: string;
  /** Its `service.version` is that of Node, and not its own. */
  hasRuntimeVersion?: boolean;
  wrote(span: Span): boolean;
  sessionOf(span: Span): string | undefined;
  /** Undefined for a record that says nothing about the agent's work. */
  read(span: Span): Step | undefined;
}

/** A log record is written when its call ends, and states how long that took. */
export function startOf({ start, attributes, log }: Span): number {
  return log ? Math.max(0, start - Math.max(0, numberAt(attributes, "duration_ms") ?? 0)) : start;
}

/** The readers of transcripts leave an output's type open. Here it came from JSON. */
export function asReturned(result: ResultFields): ReturnedResult {
  return { ...result, output: result.output as Json | undefined };
}
