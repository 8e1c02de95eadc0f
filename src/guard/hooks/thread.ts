import { hashJson } from "../../core/events/hash.js";
import type { Json } from "../../core/events/json.js";
import { safeHash } from "../../core/events/secrets/fingerprints.js";
import { slide } from "../../core/facts/bounded.js";
import type { ToolUse } from "./dialect.js";

interface OpenCall {
  id: string;
  /** `tool` and `args` are hashes, because the saved state must hold no unmasked payload. */
  tool: string;
  args: string;
}

/** The current run of a session's main agent, or of one subagent. */
export interface Thread {
  /** Empty for the main agent. */
  subagent: string;
  run: string;
  turn?: string;
  calls: number;
  /** Calls without a result. One that a person or another hook denied may stay here, if no event reports that. */
  open: OpenCall[];
  /** The ids of recent calls. */
  known: string[];
  batch?: { id: string; startedAt: number; isAnswered: boolean; blockedArgs: string[] };
  isChallenged?: boolean;
  /** A nudge that is kept until a hook fires whose answer reaches the model. */
  nudge?: string;
  /** The message with which the run was stopped. It is repeated at every call until the next prompt. */
  stop?: string;
}

const MAX_CALLS = 200;
/** A client announces the calls of one response together, so a call that comes this much later starts a new batch. */
const BATCH_SPAN_MS = 5000;

/** Notes a new call and gives its ids. Unless the client reports a batch's end, the order of calls and results tells it. */
export function openCall(
  thread: Thread,
  use: ToolUse,
  time: number,
  hasBatchEnds: boolean,
): { call: string; batch: string } {
  const call = { ...hashesOf(use), id: use.id ?? `call-${thread.calls + 1}` };
  thread.calls++;
  let { batch } = thread;
  const isOver = batch && (batch.isAnswered || batch.blockedArgs.includes(call.args));
  if (batch === undefined || (!hasBatchEnds && (isOver || time - batch.startedAt > BATCH_SPAN_MS))) {
    batch = { id: `batch-${thread.calls}`, startedAt: time, isAnswered: false, blockedArgs: [] };
  }
  thread.batch = batch;
  slide(thread.open, call, MAX_CALLS);
  slide(thread.known, call.id, MAX_CALLS);
  return { call: call.id, batch: use.batch ?? batch.id };
}

/** Closes a call and gives its id. A call without an id matches the latest like it, because an older one was likely denied. */
export function closeCall(thread: Thread, use: ToolUse, isBlocked: boolean): string | undefined {
  const { open, batch } = thread;
  const { tool, args } = hashesOf(use);
  const call =
    use.id === undefined
      ? // Another hook may have changed the arguments.
        (open.findLast((each) => each.args === args) ?? open.findLast((each) => each.tool === tool))
      : open.find((each) => each.id === use.id);
  if (call === undefined) return undefined;
  open.splice(open.indexOf(call), 1);
  // A block is given at once, while the other calls of its response may still be announced.
  if (batch && isBlocked) slide(batch.blockedArgs, args, MAX_CALLS);
  else if (batch) batch.isAnswered = true;
  return call.id;
}

function hashesOf({ tool, args }: ToolUse): Omit<OpenCall, "id"> {
  return { tool: hashJson(tool), args: safeHash([tool, (args ?? null) as Json]) };
}
