import type { HealthSettings } from "../../core/config/settings.js";
import type { Effects } from "../../core/engine/effects.js";
import type { Engine } from "../../core/engine/engine.js";
import type { Notice, NoticeData } from "../../core/engine/notice.js";
import { excerpt } from "../../core/events/excerpt.js";
import type { Finding } from "../../core/events/finding.js";
import { messageOf, printable } from "../../core/events/printable.js";
import { nearMiss } from "../../core/events/spelling.js";
import { Notifier } from "../notify/notifier.js";

/** `console` and most loggers fit. */
export interface Logger {
  warn(message: string): void;
  error(message: string): void;
}

/** What a monitor emits, and what a listener to each is given. */
export interface MonitorEvents extends NoticeData {
  /** Every new finding, low ones and those that are not announced included. */
  finding: Finding;
  /** An event was refused, or a detector, a listener or a notification failed. The agent was not disturbed. */
  fault: { message: string; cause?: unknown };
}

type Listener = (data: never) => unknown;

const EVENT_NAMES = Object.keys({
  finding: true,
  fault: true,
  "health.anomaly": true,
  "health.recovered": true,
  "health.escalated": true,
  "health.degraded": true,
  "health.critical": true,
  "incident.acknowledged": true,
  "incident.resolved": true,
  "process.suspended": true,
  "process.resumed": true,
} satisfies Partial<Record<keyof MonitorEvents, true>>);

/** A fault that happens on every call must not flood the log. */
const MAX_LOGGED_FAULTS = 100;

/** Tells the log, the listeners and the destinations what the engine found. None of them can throw into the agent. */
export class Announcer {
  private readonly listeners = new Map<string, Set<Listener>>();
  private readonly notifier: Notifier;
  private readonly logged = new Set<string>();
  private isTellingFault = false;

  constructor(
    private readonly engine: Engine,
    private readonly logger: Logger | null,
    now: () => number,
  ) {
    const agent = {
      name: engine.agent,
      settings: () => engine.rules.settings,
      band: () => engine.view.band,
      standing: () => engine.view.reading(now()),
    };
    this.notifier = new Notifier(agent, now, (message) => this.fault(message));
  }

  on(type: string, listener: Listener): () => void {
    const meant = nearMiss(type, EVENT_NAMES);
    if (meant && meant !== type) this.logOnce("warn", `a listener waits for "${type}"; did you mean "${meant}"?`);
    const listeners = this.listeners.get(type) ?? new Set();
    this.listeners.set(type, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  announce({ created, notices, faults, warning }: Effects, health: HealthSettings): void {
    // First, since a listener may cause notices of its own, which must queue behind these.
    this.notifier.post(notices);
    for (const { detector, error } of faults) this.fault(`the detector ${detector} failed`, error);
    if (warning) this.logOnce("warn", warning);
    for (const finding of created) this.emit("finding", finding);
    for (const notice of notices) {
      const line = this.logger && describe(notice);
      if (line) this.log("warn", line);
      this.emit(notice.type, notice.data);
      if (notice.type === "health.escalated") this.escalate(notice.data, health);
    }
  }

  fault(what: string, cause?: unknown): void {
    const message = excerpt(cause === undefined ? what : `${what}: ${messageOf(cause)}`, 500);
    this.logOnce("error", message);
    // A listener that answers a fault by causing another would never end.
    if (this.isTellingFault) return;
    this.isTellingFault = true;
    this.emit("fault", { message, cause });
    this.isTellingFault = false;
  }

  logOnce(level: keyof Logger, message: string): void {
    if (this.logged.has(message)) return;
    if (this.logged.size >= MAX_LOGGED_FAULTS) this.logged.clear();
    this.logged.add(message);
    this.log(level, message);
  }

  flush(): Promise<void> {
    return this.notifier.flush();
  }

  private emit(type: string, data: object): void {
    for (const listener of [...(this.listeners.get(type) ?? [])]) {
      const onError = (error: unknown): void => {
        if (type !== "fault") this.fault(`a listener to ${type} failed`, error);
      };
      try {
        // A copy, so that a listener cannot change the engine's state.
        const result = listener((type === "fault" ? data : structuredClone(data)) as never);
        if (result !== undefined) Promise.resolve(result).catch(onError);
      } catch (error) {
        onError(error);
      }
    }
  }

  private escalate(anomaly: Finding, { escalation }: HealthSettings): void {
    if (escalation?.eventType && !EVENT_NAMES.includes(escalation.eventType)) this.emit(escalation.eventType, anomaly);
  }

  private log(level: keyof Logger, message: string): void {
    try {
      this.logger?.[level](printable(`telltale: ${this.engine.agent}: ${message}`));
    } catch {
      // There is nowhere left to tell.
    }
  }
}

function describe(notice: Notice): string | undefined {
  switch (notice.type) {
    case "health.anomaly":
      return `${notice.data.type} (${notice.data.severity}): ${notice.data.description}`;
    case "health.recovered":
      return `recovered from ${notice.data.types.join(", ")}`;
    case "health.degraded":
    case "health.critical":
      return notice.muted ? undefined : `${notice.data.status}, with a score of ${notice.data.scores.composite}`;
    case "process.suspended":
      return `paused (${notice.data.reason})`;
    case "process.resumed":
      return "resumed";
    default:
      return undefined;
  }
}
