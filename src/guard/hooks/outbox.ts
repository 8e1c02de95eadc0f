import { counted, excerpt } from "../../core/events/excerpt.js";
import { messageOf } from "../../core/events/printable.js";
import { formatTime } from "../../core/events/time.js";
import { slide } from "../../core/facts/bounded.js";
import type { ClientOptions } from "../client/connection.js";
import { type BufferSize, exceeds, fitted, sizeOf, type WaitingEvent } from "../client/overflow.js";
import { withLock } from "./lock.js";
import { randomId } from "./session-engine.js";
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

/** The last event that a session has added, and its open runs. It stays when the events have been sent. */
interface Receipt {
  session: string;
  id: string;
  openRuns?: string[];
}

interface OutboxState {
  events: WaitingEvent[];
  /** Tells this file from an earlier one that was lost with its events. */
  epoch?: string;
  receipts?: Receipt[];
  lastExchange?: Exchange;
  /** Why the server has paused the agent. */
  pause?: string;
  /** When the server last failed to answer in time. */
  silentAt?: number;
}

const BOUND: BufferSize = { events: 2000, bytes: 2 ** 21 };
/** A session whose receipt is gone sends its last events again, and the server ignores them. */
const MAX_RECEIPTS = 20;
/** How long a server that timed out is left alone, so that the agent does not wait for it at every call. */
const REST_MS = 60_000;

export function bounded(events: WaitingEvent[]): WaitingEvent[] {
  return exceeds(sizeOf(events), BOUND) ? fitted(events, BOUND) : events;
}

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

  get epoch(): string | undefined {
    return this.latest.epoch;
  }

  /** Whether the events that were added in this epoch may have been lost with the file. */
  hasLost(epoch: string | undefined): boolean {
    if (epoch === undefined || epoch === this.latest.epoch) return false;
    // Another hook may have made the file since this process read it.
    this.latest = this.read();
    return epoch !== this.latest.epoch;
  }

  /** Adds a session's events, unless they are the last that it added. Gives whether the outbox has them. */
  add(session: string, events: WaitingEvent[], openRuns: string[]): boolean {
    const id = String(events.at(-1)?.id);
    const hasThem = ({ receipts = [] }: OutboxState): boolean => receipts.some((receipt) => receipt.id === id);
    if (hasThem(this.latest)) return true;
    return this.update((state) => {
      // Another hook of the session may have added them since this process read the file.
      if (hasThem(state)) return;
      state.receipts = state.receipts?.filter((receipt) => receipt.session !== session) ?? [];
      slide(state.receipts, { session, id, openRuns }, MAX_RECEIPTS);
      this.append(state, events);
    });
  }

  /**
   * Puts a gap into the open runs of a session whose own state is out of reach, and ends them if `areOver`. Otherwise
   * the server would find them stalled. Gives whether there were any.
   */
  addGaps(session: string, now: number, areOver: boolean): boolean {
    const receiptIn = ({ receipts }: OutboxState): Receipt | undefined =>
      receipts?.find((each) => each.session === session);
    if (!receiptIn(this.latest)?.openRuns?.length) return false;
    this.update((state) => {
      const receipt = receiptIn(state);
      const kinds = [{ type: "gap" }, ...(areOver ? [{ type: "run_end", status: "cancelled" }] : [])];
      const events = (receipt?.openRuns ?? []).toReversed().flatMap((run) =>
        kinds.map((fields) => {
          const id = `${run}-${randomId()}`;
          const event = { ...fields, agent: this.agent, run, session, time: formatTime(now), verdict: "allow", id };
          return { id, json: JSON.stringify(event) };
        }),
      );
      this.append(state, events);
      if (receipt && areOver) receipt.openRuns = [];
    });
    return true;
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

  private append(state: OutboxState, events: WaitingEvent[]): void {
    state.events.push(...events);
    const ids = state.events.map(({ id }) => id);
    state.events = bounded(state.events);
    if (ids.some((id, index) => id !== state.events[index]?.id)) {
      this.onFault("too many events wait for the server, so the oldest are dropped and their runs are incomplete");
    }
  }

  /** Gives whether the change was saved. */
  private update(change: (state: OutboxState) => void): boolean {
    try {
      withLock(this.path, () => {
        const state = this.read();
        state.epoch ??= randomId();
        change(state);
        writeState(this.path, state);
        this.latest = state;
      });
      return true;
    } catch (error) {
      this.onFault(`the events for the server cannot be saved: ${messageOf(error)}`);
      return false;
    }
  }
}
