import type { AnyEvent } from "../../core/events/event.js";
import type { Place, TraceFile, TraceFormat } from "./format.js";

/** A problem or a warning about the input. */
export interface Diagnostic extends Place {
  source: string;
  message: string;
}

/** Takes the validated events of one file. */
export interface FileConsumer {
  event(event: AnyEvent, place: Place): void;
  /** No more events will come. For a format that spans files, that is after the last file. */
  close(): void;
}

/** Takes everything that `readTraces` finds. */
export interface TraceConsumer {
  open(file: TraceFile, format: TraceFormat): FileConsumer;
  problem(diagnostic: Diagnostic): void;
  warning(diagnostic: Diagnostic): void;
}
