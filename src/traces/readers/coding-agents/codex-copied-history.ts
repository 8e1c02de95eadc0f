import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asId, asString, at } from "../fields.js";

/** A copy is written in one burst, and a model takes longer than this to answer. */
const BURST_MS = 1000;

/** The thread that started this one as a subagent. */
export function parentThreadOf(meta: JsonObject): string | undefined {
  return asId(meta.parent_thread_id) ?? asId(at(meta.source, "subagent", "thread_spawn", "parent_thread_id"));
}

/**
 * Finds the end of the parent's history, with which a fork's or a subagent's rollout may begin. The copy has new
 * timestamps, so it is recognised by the first of these that the rollout has: a stated ordinal, turn ids older than the
 * rollout, or the speed at which it was written.
 */
export class CopiedHistory {
  private readonly firstOwnOrdinal?: number;
  private readonly createdAt?: number;
  private state: "undecided" | "burst" | "older-turn" | "own";

  constructor(
    private readonly meta: JsonObject,
    private readonly openedAt: number | undefined,
  ) {
    this.firstOwnOrdinal = readNumber(meta.subagent_history_start_ordinal);
    this.createdAt = uuidTime(meta.id);
    // With `history_base`, a fork points at its parent's file instead of copying it.
    if (meta.history_base) this.state = "own";
    else if (meta.forked_from_id) this.state = "burst";
    else this.state = parentThreadOf(meta) === undefined ? "own" : "undecided";
  }

  /** Whether the record is part of the copy. Call this for each record after the first, in order. */
  includes(record: JsonObject, time: number | undefined): boolean {
    const ordinal = readNumber(record.ordinal);
    if (this.firstOwnOrdinal !== undefined && ordinal !== undefined) return ordinal < this.firstOwnOrdinal;
    if (this.state === "own") return false;
    const turnTime = uuidTime(at(record.payload, "turn_id"));
    if (turnTime !== undefined && this.createdAt !== undefined) {
      this.state = turnTime < this.createdAt ? "older-turn" : "own";
    } else if (record.type === "session_meta" && at(record.payload, "id") !== this.meta.id) {
      this.state = "burst";
    } else if (this.state === "burst" && (time ?? Infinity) - (this.openedAt ?? 0) > BURST_MS) {
      this.state = "own";
    }
    return this.state === "burst" || this.state === "older-turn";
  }
}

/** When a version 7 UUID was made, in Unix milliseconds. */
function uuidTime(id: Json | undefined): number | undefined {
  const parts = /^([\da-f]{8})-([\da-f]{4})-7[\da-f]{3}-/i.exec(asString(id) ?? "");
  return parts ? Number.parseInt(`${parts[1]}${parts[2]}`, 16) : undefined;
}
