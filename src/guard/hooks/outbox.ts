import { counted, excerpt } from "../../core/events/excerpt.js";
import type { JsonObject } from "../../core/events/json.js";
import { messageOf } from "../../core/events/printable.js";
import { slide } from "../../core/facts/bounded.js";
import type { ClientOptions } from "../client/connection.js";
import { withLock } from "./lock.js";
import type { WaitingEvent } from "./send-events.js";
import { readState, statePath, writeState } from "./state-files.js";

interface Exchange {
  at: number;
  failure?: string;
}

/** What `telltale doctor` shows of the hook's connection to its server. */
export interface ServerContact {
  /** Absent if `TELLTALE_URL` is no URL. */
  url?: string;
  waiting: number;
  lastExchange?: Exchange;
}

interface OutboxState {
  events: WaitingEvent[];
  /** The id of the last event that each recent session has added. It stays when the event has been sent. */
  receipts?: { session: string; id: string }[];
  lastExchange?: Exchange;
  /** Why the server has paused the agent. */
  pause?: string;
  /** When the server last failed to answer in time. */
  silentAt?: number;
}

const MAX_EVENTS = 2000;
const MAX_CHARS = 2 ** 21;
/** A session whose receipt is gone sends its last events again, and the server ignores them. */
const MAX_RECEIPTS = 20;
/** How long a server that timed out is left alone, so that the agent does not wait for it at every call. */
const REST_MS = 60_000;

/** The URL without its password and query, which may hold a secret. */
export function shownUrl(given: string | URL): string | undefined {
  const url = URL.canParse(String(given)) ? new URL(given) : undefined;
  return url?.host ? url.origin + url.pathname.replace(/\/$/, "") : undefined;
}

/**
 * One agent's events that a server has yet to acknowledge. Every sender starts at the oldest, and the server ignores
 * an id that it has, so parallel senders keep the order and hold no lock while they wait. No method throws.
 */
export class Outbox {
  private readonly path: string;
  /** The file as this process last read or wrote it. */
  private latest: OutboxState;

  constructor(
    folder: string,
    private readonly agent: string,
    private readonly server: ClientOptions,
    private readonly onFault: (message: string) => void,
  ) {
    this.path = statePath(folder, "outbox", [String(server.url), agent]);
    this.latest = this.read();
  }

  get pause(): string | undefined {
    return this.latest.pause;
  }

  get contact(): ServerContact {
    return {
      url: shownUrl(this.server.url),
      waiting: this.latest.events.length,
      lastExchange: this.latest.lastExchange,
    };
  }

  /**
   * Adds a session's events, unless they are the last that it added. A full outbox drops its oldest events, because
   * the newest say most about the agent's health.
   */
  add(session: string, sealed: JsonObject[]): void {
    const id = String(sealed.at(-1)?.id);
    const hasThem = ({ receipts = [] }: OutboxState): boolean => receipts.some((receipt) => receipt.id === id);
    if (hasThem(this.latest)) return;
    this.update((state) => {
      // Another hook of the session may have added them since this process read the file.
      if (hasThem(state)) return;
      state.receipts = state.receipts?.filter((receipt) => receipt.session !== session) ?? [];
      slide(state.receipts, { session, id }, MAX_RECEIPTS);
      state.events.push(...sealed.map((event) => ({ id: String(event.id), json: JSON.stringify(event) })));
      let chars = state.events.reduce((sum, { json }) => sum + json.length, 0);
      if (chars > MAX_CHARS || state.events.length > MAX_EVENTS) {
        this.onFault("too many events wait for the server, so the oldest are dropped");
      }
      while (chars > MAX_CHARS || state.events.length > MAX_EVENTS) chars -= state.events.shift()?.json.length ?? 0;
    });
  }

  /** Sends what waits, and learns whether the agent is paused. */
  async exchange(now: number, isLastChance: boolean): Promise<void> {
    const { events, pause, silentAt } = this.latest;
    const isResting = silentAt !== undefined && Math.abs(now - silentAt) < REST_MS;
    if ((isResting && !isLastChance) || (events.length === 0 && pause === undefined)) return;
    try {
      const { sendEvents } = await import("./send-events.js");
      const { settled, rejected, agentState, failure } = await sendEvents(this.server, this.agent, events);
      if (rejected[0]) this.onFault(`the server rejected ${counted(rejected.length, "event")}: ${rejected[0]}`);
      if (failure) this.onFault(`events are kept for later: ${failure.message}`);
      this.update((state) => {
        state.events = state.events.filter(({ id }) => !settled.has(id));
        state.lastExchange = { at: now, failure: failure?.message };
        state.silentAt = failure?.code === "timeout" ? now : undefined;
        if (agentState?.state === "running") state.pause = undefined;
        else if (agentState) state.pause = excerpt(String(agentState.reason ?? "paused on the server"), 500);
      });
    } catch (error) {
      this.onFault(`events cannot be forwarded: ${messageOf(error)}`);
      this.update((state) => {
        state.lastExchange = { at: now, failure: messageOf(error) };
      });
    }
  }

  private read(): OutboxState {
    try {
      return readState<OutboxState>(this.path) ?? { events: [] };
    } catch (error) {
      this.onFault(`the events that waited for the server are lost: ${messageOf(error)}`);
      return { events: [] };
    }
  }

  private update(change: (state: OutboxState) => void): void {
    try {
      withLock(this.path, () => {
        this.latest = this.read();
        change(this.latest);
        writeState(this.path, this.latest);
      });
    } catch (error) {
      this.onFault(`the events for the server cannot be saved: ${messageOf(error)}`);
    }
  }
}
