import type { Schedule, Trigger } from "./definition/definition.js";
import type { Dispatcher } from "./dispatcher.js";
import type { ProcessHost } from "./host.js";
import type { Firing } from "./process-record.js";
import { scheduleName, startSchedules } from "./schedules.js";

/**
 * Queues a process's scheduled triggers, and returns a function that stops that. A time is skipped while the schedule's
 * last trigger is still in the queue, unless the new one can start at once, so a pause or a slow run builds no backlog.
 */
export function queueOnSchedule(
  schedules: readonly Schedule[],
  host: ProcessHost,
  dispatcher: Dispatcher,
  queue: (trigger: Trigger, firing: Firing) => Promise<void>,
): () => void {
  const lastDue = Object.fromEntries(
    schedules.map(scheduleName).map((name) => [name, host.record.lastDue?.[name] ?? Date.now()]),
  );
  // The start is saved, or a server that restarts more often than an interval would never reach its end.
  if (Object.keys(lastDue).some((name) => host.record.lastDue?.[name] === undefined)) {
    host
      .save({ edit: (record) => Object.assign(record, { lastDue }) })
      .catch((error) => host.guard.fault("the start of a schedule could not be saved", error));
  }
  /** The schedules whose trigger is on its way into the queue, which takes long while a store hangs. */
  const saving = new Set<string>();
  const fire = (trigger: Trigger, firing: Firing): void => {
    const { schedule } = firing;
    const isQueued = Object.values(host.record.scheduled ?? {}).includes(schedule);
    if (saving.has(schedule) || (isQueued && !dispatcher.hasFreeSlot)) return;
    saving.add(schedule);
    queue(trigger, firing)
      .catch((error) => host.guard.fault("a scheduled trigger was refused", error))
      .finally(() => saving.delete(schedule));
  };
  return startSchedules(schedules, fire, lastDue);
}
