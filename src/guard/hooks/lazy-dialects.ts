import { copilot } from "./clients/copilot.js";
import { opencode } from "./clients/opencode.js";
import type { Dialect } from "./dialect.js";

/** These are built into a file of their own, so that the other clients' hooks do not spend time loading them. */
export const LAZY_DIALECTS: readonly Dialect[] = [copilot, opencode];
