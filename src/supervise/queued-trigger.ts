import type { Json } from "../core/events/json.js";

/** A trigger of a supervised process, from when it is accepted until its last attempt has ended. */
export interface QueuedTrigger {
  agent: string;
  id: string;
  /** Those that have failed so far. */
  attempts: number;
  /** Not masked, since the work needs it as it came. */
  trigger: { trigger_id: string; trigger_type: string; payload: Json };
}
