import type { Settings } from "../../core/config/settings.js";
import type { Outcome } from "../../core/engine/arrival.js";
import { counted } from "../../core/events/excerpt.js";
import type { JsonObject } from "../../core/events/json.js";
import { type Attempt, BatchSender, FULL_BATCH } from "./batch-sender.js";
import { cancelBeforeExit, runBeforeExit } from "./before-exit.js";
import { Connection } from "./connection.js";
import { EventBuffer } from "./event-buffer.js";
import {
  type ForwarderOptions,
  type ForwardingSettings,
  type ForwardingStats,
  forwardingSettings,
} from "./forwarder-options.js";
import { idSeries } from "./id-series.js";
import { waitingEvent } from "./lean-event.js";
import type { OrchestrationError } from "./orchestration-error.js";
import { PauseWatch } from "./pause-watch.js";
import { QuietTimer } from "./quiet-timer.js";
import { retryDelay, waitAtMost } from "./waiting.js";

const DROP_REPORT_MS = 10_000;

/**
 * Sends events to a server in the background, in order and one batch at a time, and retries until they arrive. Only
 * `flush` and `close` wait for the server, and the timer keeps no process alive. The caller does the masking.
 */
export class Forwarder {
  private readonly settings: Required<ForwardingSettings>;
  private readonly buffer: EventBuffer;
  private readonly sender: BatchSender;
  private readonly pauses = new PauseWatch();
  private readonly timer = new QuietTimer(() => void this.attempt());
  private readonly nextId = idSeries();
  private inFlight: Promise<void> | undefined;
  /** Set while requests fail. `notBefore` comes from the server's Retry-After, and `retryAt` adds our backoff. */
  private outage:
    | { error: OrchestrationError; count: number; at: number; notBefore: number; retryAt: number }
    | undefined;
  private pollAt = 0;
  private lastDropReport = { count: 0, at: Number.NEGATIVE_INFINITY };
  private isClosed = false;
  /**
   * Set once the last try at exit has failed. Otherwise a listener that records faults would keep the process alive.
   */
  private hasGivenUp = false;

  /** Throws an `OrchestrationError` if an option is wrong. */
  constructor(private readonly options: ForwarderOptions) {
    this.settings = forwardingSettings(options);
    const { maxBufferedEvents, maxBufferedBytes, timeoutMs } = this.settings;
    this.buffer = new EventBuffer({ events: maxBufferedEvents, bytes: maxBufferedBytes });
    this.sender = new BatchSender(new Connection({ ...options, timeoutMs }), this.buffer, options.import === true);
  }

  get stats(): ForwardingStats {
    const { sender, buffer } = this;
    return {
      delivered: sender.delivered,
      buffered: buffer.size.events,
      dropped: buffer.dropped,
      rejected: sender.rejected,
    };
  }

  /** Why the last try failed, if it did. */
  get failure(): OrchestrationError | undefined {
    return this.outage?.error;
  }

  /** Whether a whole batch is waiting. A sender that must lose nothing should flush then. */
  get hasFullBatch(): boolean {
    const { events, bytes } = this.buffer.size;
    const { maxBufferedEvents, maxBufferedBytes } = this.settings;
    return (
      events >= Math.min(FULL_BATCH.events, maxBufferedEvents / 2) ||
      bytes >= Math.min(FULL_BATCH.bytes, maxBufferedBytes / 2)
    );
  }

  /**
   * Queues an event and returns its id, which is generated if the event has none. With `sealedFrom`, a full buffer can
   * shed the event's payloads and keep its facts.
   */
  send(event: JsonObject, sealedFrom?: { outcome: Outcome; settings: Settings }): string {
    const id = String(event.id ?? this.nextId());
    const named = { ...event, id };
    const waiting = sealedFrom
      ? waitingEvent(named, sealedFrom.outcome, sealedFrom.settings)
      : { id, json: JSON.stringify(named) };
    this.buffer.add(String(event.agent ?? "default"), waiting);
    if (this.isClosed) this.buffer.dropAll();
    else if (!this.hasGivenUp) runBeforeExit(this.lastTry);
    this.reportDrops();
    this.schedule();
    return id;
  }

  /** Starts to poll for the resume of an agent that the server had paused before this forwarder was made. */
  assumePaused(agent: string): void {
    this.pauses.assume(agent);
    this.schedule();
  }

  /**
   * Sends the events so far without delay, or polls for paused agents if there are none. Resolves to whether all of
   * them have left the buffer. Gives up at the timeout, or at a failure that waiting cannot fix, such as a wrong token.
   */
  flush(timeoutMs = this.settings.timeoutMs): Promise<boolean> {
    return this.drain(timeoutMs, (error) => error.isTransient);
  }

  /** Flushes, and then drops what is left and whatever comes later. */
  async close(timeoutMs?: number): Promise<boolean> {
    const isFlushed = await this.flush(timeoutMs);
    this.stop();
    return isFlushed;
  }

  /** The last try, when the process has nothing else to do. It does not wait for a server that is down or hangs. */
  private readonly lastTry = async (): Promise<void> => {
    const { outage } = this;
    const hasJustHung = outage?.error.code === "timeout" && performance.now() - outage.at < 1000;
    if (!hasJustHung) await this.drain(this.settings.timeoutMs, (error) => error.retryAfterMs !== undefined);
    const { buffered } = this.stats;
    if (buffered === 0) return;
    this.hasGivenUp = true;
    cancelBeforeExit(this.lastTry);
    // The events stay in the buffer, because another listener may still keep the process running.
    this.sender.interrupt();
    this.fault(`the process is ending, and ${counted(buffered, "event")} did not reach the server`);
  };

  private async drain(timeoutMs: number, isWorthWaiting: (error: OrchestrationError) => boolean): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    const { buffer } = this;
    const { lastSeq, dropped } = buffer;
    for (let tries = 0; buffer.holdsAnyUpTo(lastSeq) || (tries === 0 && this.pauses.isWatching); tries++) {
      const { outage } = this;
      if (this.isClosed || (outage && tries > 0 && !isWorthWaiting(outage.error))) break;
      // A flush starts its backoff anew, since the server may have come back long after the last try.
      const startAt = outage ? Math.max(outage.notBefore, tries > 0 ? outage.at + retryDelay(tries) : 0) : 0;
      if (Math.max(startAt, performance.now()) >= deadline) break;
      if (startAt > performance.now()) await waitAtMost(startAt - performance.now());
      await waitAtMost(deadline - performance.now(), this.outage === outage ? this.attempt() : Promise.resolve());
    }
    this.reportDrops(true);
    return !buffer.holdsAnyUpTo(lastSeq) && buffer.dropped === dropped;
  }

  private attempt(): Promise<void> {
    if (this.inFlight) return this.inFlight;
    const isEmpty = this.buffer.size.events === 0;
    if (this.isClosed || (isEmpty && !this.pauses.isWatching)) return Promise.resolve();
    this.timer.clear();
    const isPolling = isEmpty || performance.now() >= this.pollAt;
    if (isPolling) this.pollAt = performance.now() + this.settings.pollIntervalMs;
    this.inFlight = this.sender.attempt(isPolling ? this.pauses.probes() : []).then((attempt) => {
      this.inFlight = undefined;
      if (attempt.failure?.code !== "aborted") this.noteFailure(attempt.failure);
      this.noteAnswer(attempt);
      if (this.buffer.size.events === 0) cancelBeforeExit(this.lastTry);
      this.reportDrops();
      this.schedule();
    });
    return this.inFlight;
  }

  private schedule(): void {
    if (this.isClosed || this.inFlight) return;
    const now = performance.now();
    const delay = this.hasFullBatch ? 0 : this.settings.batchDelayMs;
    const dueAt = Math.min(
      this.buffer.size.events > 0 ? now + delay : Number.POSITIVE_INFINITY,
      this.pauses.isWatching ? this.pollAt : Number.POSITIVE_INFINITY,
    );
    this.timer.fireBy(Math.max(dueAt, this.outage?.retryAt ?? 0));
  }

  private stop(): void {
    this.isClosed = true;
    this.timer.clear();
    cancelBeforeExit(this.lastTry);
    this.sender.interrupt();
    this.buffer.dropAll();
    this.reportDrops(true);
  }

  private noteFailure(error: OrchestrationError | undefined): void {
    const earlier = this.outage;
    const at = performance.now();
    const count = (earlier?.count ?? 0) + 1;
    const notBefore = at + (error?.retryAfterMs ?? 0);
    this.outage = error && { error, count, at, notBefore, retryAt: Math.max(notBefore, at + retryDelay(count)) };
    if (error && error.code !== earlier?.error.code) this.fault(`events are kept for later: ${error.message}`);
  }

  private noteAnswer({ answer, delivered = [], rejected = [] }: Attempt): void {
    const { onAnswer, onRejected, onState } = this.options;
    for (const { id, reason } of rejected) safely(() => onRejected?.(id, reason));
    if (rejected[0]) this.fault(`the server rejected ${counted(rejected.length, "event")}: ${rejected[0].reason}`);
    if (answer === undefined) return;
    this.hasGivenUp = false;
    safely(() => onAnswer?.(answer));
    // A pause does not apply to imported events.
    const changes = this.options.import ? {} : this.pauses.note(answer.agents, delivered);
    for (const [agent, state] of Object.entries(changes)) safely(() => onState?.(agent, state));
  }

  /** Reports the first drop at once, and later ones as a sum at intervals. */
  private reportDrops(isUrgent = false): void {
    const { dropped } = this.buffer;
    const { count, at } = this.lastDropReport;
    if (dropped === count || (!isUrgent && performance.now() - at < DROP_REPORT_MS)) return;
    this.lastDropReport = { count: dropped, at: performance.now() };
    const why = this.isClosed ? "forwarding has been closed" : "the buffer for the server is full";
    this.fault(`${counted(dropped - count, "event")} dropped (${dropped} in all): ${why}`);
  }

  private fault(message: string): void {
    safely(() => this.options.onFault?.(message));
  }
}

function safely(listener: () => unknown): void {
  try {
    Promise.resolve(listener()).catch(() => {});
  } catch {
    // A listener's fault must not stop the events.
  }
}
