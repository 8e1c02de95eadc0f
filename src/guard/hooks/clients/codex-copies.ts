import { hashJson } from "../../../core/events/hash.js";
import type { JsonObject } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import { asId } from "../../../traces/readers/fields.js";

const MAX_STEPS = 64;
const IDENTIFYING = ["hook_event_name", "turn_id", "tool_use_id", "prompt", "stop_hook_active"];

export interface SeenStep {
  subagent?: string;
  hash: string;
}

/**
 * Codex runs both the user's hooks and the project's, with the same payload, and obeys the stricter answer. This notes
 * the step, and tells whether the other hook has already done so.
 */
export function isSecondCopy(payload: JsonObject, steps: SeenStep[]): boolean {
  if (payload.turn_id === undefined) return false;
  const subagent = asId(payload.agent_id);
  const hash = hashJson(IDENTIFYING.map((key) => payload[key] ?? null));
  const own = steps.filter((step) => step.subagent === subagent);
  // The hooks of parallel calls interleave. Any other step is over before its agent's next one begins.
  const isSeen = (payload.tool_use_id === undefined ? own.slice(-1) : own).some((step) => step.hash === hash);
  if (!isSeen) slide(steps, { subagent, hash }, MAX_STEPS);
  return isSeen;
}
