import type { Json } from "../core/events/json.js";

/** A trigger of a supervised process, from when it is accepted until its last attempt has ended. */
export interface QueuedTrigger {
  agent: string;
  id: string;
  /** How many attempts have failed so far. */
  attempts: number;
  /** The payload is not masked, because the handler needs the original. */
  trigger: { trigger_id: string; trigger_type: string; payload: Json };
}
