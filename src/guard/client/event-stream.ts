import type { Severity } from "../../core/events/finding.js";
import { isObject, parseEmbeddedJson } from "../../core/events/json.js";
import { type Connection, invalidArgument } from "./connection.js";
import { invalidAnswer } from "./faults.js";
import { OrchestrationError } from "./orchestration-error.js";
import type { ServerEvents } from "./server-events.js";
import { retryDelay, waitAtMost } from "./waiting.js";

/** A notice, or the names of the agents that have changed. */
export type StreamEvent =
  | { type: "agents"; agents: string[]; cursor: string }
  | {
      [Type in keyof ServerEvents]: {
        type: Type;
        id: string;
        agent: string;
        severity?: Severity;
        time: string;
        data: ServerEvents[Type];
        cursor: string;
      };
    }[keyof ServerEvents];

export interface StreamOptions {
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
  /** The `cursor` of an event, to go on after it. Default: from now on. */
  cursor?: string;
  /** Called once the server is sending, and again after each reconnection. */
  onOpen?(): void;
}

const MAX_EVENT_CHARS = 2 ** 24;

/** Yields the server's events. Once the stream has opened, it reconnects by itself and misses no notice. */
export async function* followStream(
  connection: Connection,
  { signal, cursor = "", onOpen }: StreamOptions,
): AsyncGenerator<StreamEvent, void> {
  if (!/^\d*$/.test(cursor)) throw invalidArgument("The cursor must be that of an event of the stream.");
  let wasOpen = false;
  for (let failures = 1; !signal?.aborted; failures++) {
    try {
      const request = { path: "/api/v1/stream", headers: cursor ? { "last-event-id": cursor } : undefined, signal };
      let isOpen = false;
      for await (const { id, event, data } of messagesIn(connection.pieces(request, true), connection.url)) {
        if (!isOpen) onOpen?.();
        wasOpen = isOpen = true;
        failures = 1;
        cursor = id ?? cursor;
        if (signal?.aborted) return;
        if (data === undefined) continue;
        const fields = parseEmbeddedJson(data);
        if (!isObject(fields)) throw invalidAnswer(connection.url, "an event of the stream is no JSON object");
        yield { ...fields, type: event, cursor } as StreamEvent;
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!wasOpen || !(error instanceof OrchestrationError) || !error.isTransient) throw error;
      await waitAtMost(error.retryAfterMs ?? 0, signal);
    }
    await waitAtMost(retryDelay(failures), signal);
  }
}

/** Parses server-sent events. An event that is cut off is dropped. */
async function* messagesIn(
  pieces: AsyncIterable<string>,
  url: string,
): AsyncGenerator<{ id?: string; event?: string; data?: string }> {
  let message: { id?: string; event?: string; data?: string } = {};
  let rest = "";
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    if (rest.length + (message.data?.length ?? 0) > MAX_EVENT_CHARS) throw invalidAnswer(url, "an event is too long");
    for (const line of lines.map((each) => each.replace(/\r$/, ""))) {
      const [, name, value] = /^(id|event|data): ?(.*)/s.exec(line) ?? [];
      if (name === "data") message.data = message.data === undefined ? value : `${message.data}\n${value}`;
      else if (name === "id" || name === "event") message[name] = value;
      if (line !== "") continue;
      yield message;
      message = {};
    }
  }
}
