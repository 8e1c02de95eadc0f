import type { Settings } from "../../config/settings.js";
import type { Signal, SignalOf } from "../../detectors/signal.js";
import { type AnyEvent, type EventOf, isEvent, LONE_REPLY } from "../../events/event.js";
import { safeHash } from "../../events/secrets/fingerprints.js";
import { replyFacts } from "../../facts/text/text-facts.js";
import { maskEvent } from "../seal.js";

/** A heartbeat or a memory snapshot joins an open run if there is one, but opens none. */
export function belongsToNoRun(event: AnyEvent, hasOpenRun: boolean): boolean {
  if (event.type === LONE_REPLY) return true;
  const opensNoRun = event.type === "heartbeat" || (isEvent(event, "memory") && event.op === "snapshot");
  return opensNoRun && event.run === undefined && !hasOpenRun;
}

/** What an event that belongs to no run tells its agent. */
export function signalsOf(original: AnyEvent, settings: Settings): Signal[] {
  const event = maskEvent(original, settings);
  const { time, facts } = event;
  if (isEvent(event, "memory")) return [memorySignal(event), { kind: "heartbeat", time }];
  if (event.type !== LONE_REPLY) return [{ kind: "heartbeat", time }];
  const { length = 0, silent = false, says } = replyFacts({ reply: String(event.reply ?? ""), facts }, settings.health);
  return [{ kind: "reply", time, length, silent, hasContent: says === undefined }];
}

export function memorySignal({ time, op, key, entries, stale }: EventOf<"memory">): SignalOf<"memory"> {
  return { kind: "memory", time, op, key: key && safeHash(key), entries, stale };
}
