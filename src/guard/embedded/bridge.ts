// The entry point of the Python package's engine. Python keeps numbered handles to the library's own monitors and runs,
// and calls their methods by name. A request and its response are each one JSON text.

// The globals come first, since the library uses some of them as it loads.
import "./web-globals.js";
import { ConfigError } from "../../core/config/config-error.js";
import { parseConfigText } from "../../core/config/config-text.js";
import type { Config } from "../../core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import type { Snapshot } from "../../core/engine/state/snapshot.js";
import { messageOf } from "../../core/events/printable.js";
import { HealthMonitor, type MonitorOptions } from "../monitor/health-monitor.js";
import type { Run } from "../monitor/run.js";
import {
  beforeExit,
  fireTimers,
  hasAwaitedTimers,
  nextTimerAt,
  now,
  setClock,
  takeAnswer,
  takeMessages,
  tellHost,
} from "./event-loop.js";

/** `keep` is the handle under which the result is kept, and `dropped` are the handles that Python has let go. */
type Request = [time: number, dropped: number[], target: number, member: string, args: unknown[], keep: number | null];

const HOST = 0;
/** A call's promises go on after its response, and may have work for the host. So the host comes back by then. */
const FOLLOW_UP_MS = 200;

const objects = new Map<number, unknown>();
const loop = { followUpAt: Number.POSITIVE_INFINITY };

const monitorAt = (handle: number): HealthMonitor => objects.get(handle) as HealthMonitor;

/** What the library has no method for. */
const host = {
  monitor(options: MonitorOptions, loggerName: string | null, snapshot: Snapshot | null): HealthMonitor {
    const log = (level: string) => (message: string) => tellHost("log", loggerName, level, message);
    const all = { ...options, logger: loggerName === null ? null : { warn: log("WARNING"), error: log("ERROR") } };
    return snapshot === null ? new HealthMonitor(all) : HealthMonitor.restore(snapshot, all);
  },

  listen(handle: number, type: string): void {
    monitorAt(handle).on(type, (data) => tellHost("emit", handle, type, data));
  },

  /** Opens a run that another process has started, without a second start. */
  rejoin(handle: number, run: string): Run | undefined {
    monitorAt(handle).record({ type: "gap", run });
    return monitorAt(handle).getRun(run);
  },

  parseConfig(text: string, source: string, env: Record<string, string>): Config {
    return parseConfigText(text, source, BUILT_IN_DETECTORS, env);
  },

  /** Gives the value of a kept promise, in a list that is empty until it has settled. */
  outcomeOf(handle: number): unknown[] {
    const kept = objects.get(handle);
    return Array.isArray(kept) ? kept : [];
  },

  fireTimers(): void {
    loop.followUpAt = fireTimers() ? now() : Number.POSITIVE_INFINITY;
  },

  answer(id: number, answer: unknown): void {
    takeAnswer(id, answer);
    loop.followUpAt = now();
  },

  beforeExit(): void {
    for (const task of beforeExit) task();
  },

  hasAwaitedTimers,
};
objects.set(HOST, host);

function carryOut([time, dropped, target, member, args, keep]: Request): unknown {
  setClock(time);
  for (const handle of dropped) objects.delete(handle);
  loop.followUpAt = Math.min(loop.followUpAt, time + FOLLOW_UP_MS);
  const object = objects.get(target) as Record<string, unknown>;
  const found = object[member];
  const result: unknown = typeof found === "function" ? found.apply(object, args) : found;
  if (keep === null || result === undefined) return result;
  objects.set(keep, result);
  if (result instanceof Promise) void result.catch(() => false).then((value) => objects.set(keep, [value]));
  const { id, verdict, agent } = result as Partial<Run & HealthMonitor>;
  return { id, verdict, agent };
}

function respond(request: string): string {
  let outcome: object;
  try {
    outcome = { value: carryOut(JSON.parse(request)) };
  } catch (error) {
    outcome = { error: { message: messageOf(error), issues: error instanceof ConfigError ? error.issues : undefined } };
  }
  return JSON.stringify({ ...outcome, messages: takeMessages(), wakeAt: Math.min(nextTimerAt(), loop.followUpAt) });
}

// Python reads a property whose name is the request. In mini-racer that takes one trip to V8's thread, and a function
// call takes several.
Object.assign(globalThis, { telltale: new Proxy({}, { has: () => true, get: (_, name) => respond(String(name)) }) });
