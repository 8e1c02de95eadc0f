/** Bounds on what is read. Input beyond one is refused with a message that names it. */
export interface Limits {
  /** One JSONL line, after decompression. */
  maxLineBytes: number;
  /** A file that must be parsed whole, after decompression. */
  maxFileBytes: number;
  /** Levels of nested objects and arrays. */
  maxDepth: number;
  /** Characters in the name of an agent, run, session or tool. */
  maxNameLength: number;
  /** Characters kept of each payload in a stored event. */
  maxPayloadChars: number;
  /** Runs that one agent may have open at once. */
  maxOpenRuns: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxLineBytes: 64 * 2 ** 20,
  maxFileBytes: 256 * 2 ** 20,
  maxDepth: 200,
  maxNameLength: 200,
  maxPayloadChars: 16_384,
  maxOpenRuns: 60_000,
};
