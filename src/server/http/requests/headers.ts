import { unescape as percentDecoded } from "node:querystring";
import { parseTime } from "../../../core/events/time.js";
import type { SupervisedRun } from "../../../traces/readers/otlp/span.js";
import type { Sender } from "../../fleet/batch.js";
import { Refusal } from "../refusal.js";
import type { Incoming } from "./body-reader.js";

const MAX_KEY_CHARS = 255;

/** The standard writes the key in quotes, and most clients leave them out. */
export function idempotencyKeyOf({ headers }: Incoming): string | undefined {
  const written = headers["idempotency-key"];
  if (written === undefined) return undefined;
  const key = String(written).replace(/^"(.*)"$/, "$1");
  if (key !== "" && key.length <= MAX_KEY_CHARS) return key;
  throw new Refusal("bad_request", `The Idempotency-Key must have 1 to ${MAX_KEY_CHARS} characters, such as a UUID.`);
}

export function senderOf({ headers }: Incoming): Sender {
  const written = headers["telltale-sent-at"];
  const sentAt = parseTime(written);
  if (written === undefined || sentAt !== undefined) return { sentAt };
  throw new Refusal("bad_request", "Telltale-Sent-At must be a time, such as 2026-03-02T09:00:00Z.");
}

/** The run of a supervised process that an exporter says it works for. */
export function supervisedRunOf({ headers }: Incoming): SupervisedRun | undefined {
  const { "telltale-agent": agent, "telltale-run": run } = headers;
  return agent && run ? { agent: percentDecoded(String(agent)), run: String(run) } : undefined;
}
