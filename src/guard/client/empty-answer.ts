import type { IngestAnswer } from "./api.js";

/** The answer to a batch before any of its events is taken. */
export function emptyAnswer(agents: IngestAnswer["agents"] = {}): IngestAnswer {
  return { accepted: 0, duplicate: 0, rejected: [], warnings: [], findings: [], verdicts: [], agents };
}
