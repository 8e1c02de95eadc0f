import type { Json } from "../../core/events/json.js";
import { slide } from "../../core/facts/bounded.js";
import { hashJson } from "../../core/facts/hash.js";
import type { ToolUse } from "./dialect.js";

interface OpenCall {
  id: string;
  /** Hashes, since the state holds no payload. */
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
  /** A call that someone else denied stays here, since no event says so. */
  open: OpenCall[];
  /** The ids of recent calls. */
  known: string[];
  batch?: { id: string; startedAt: number; isAnswered: boolean; blockedArgs: string[] };
  isChallenged?: boolean;
  /** It waits for an answer that can carry it to the model. */
  nudge?: string;
  /** What the agent was told. The run has ended, and this is repeated until the next prompt. */
  stop?: string;
}

const MAX_CALLS = 200;
/** A client announces the calls of one response together. A later one follows a call that was silently denied. */
const BATCH_SPAN_MS = 5000;

/** `isExact`: the client says when a batch ends. Otherwise that is told from the order of calls and results. */
export function openCall(
  thread: Thread,
  use: ToolUse,
  time: number,
  isExact: boolean,
): { call: string; batch: string } {
  const call = { ...hashesOf(use), id: use.id ?? `call-${thread.calls + 1}` };
  thread.calls++;
  let { batch } = thread;
  const isOver = batch && (batch.isAnswered || batch.blockedArgs.includes(call.args));
  if (batch === undefined || (!isExact && (isOver || time - batch.startedAt > BATCH_SPAN_MS))) {
    batch = { id: `batch-${thread.calls}`, startedAt: time, isAnswered: false, blockedArgs: [] };
  }
  thread.batch = batch;
  slide(thread.open, call, MAX_CALLS);
  slide(thread.known, call.id, MAX_CALLS);
  return { call: call.id, batch: use.batch ?? batch.id };
}

/** The id of the open call that has ended. Without ids it is the latest alike, as an older one was likely denied. */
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
  return { tool: hashJson(tool), args: hashJson([tool, (args ?? null) as Json]) };
}
