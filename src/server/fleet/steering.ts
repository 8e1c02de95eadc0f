import { type AnyEvent, SUBAGENT_COPY } from "../../core/events/event.js";

/** How an agent's live events arrive, which decides whether a pause can reach it. */
export interface Steering {
  /** `answer`: its sender is told of a pause. `observe` and `nudge`: so is its guard, which never stops it. */
  by: "answer" | "observe" | "nudge" | "telemetry";
  /** When an event last came that way. */
  at: number;
}

/** A guarded agent may export telemetry too, so only telemetry that goes on alone for this long shows that its guard is gone. */
const GUARD_GONE_MS = 3_600_000;

const ATTACH =
  "To steer it, attach a guard: a HealthMonitor from agent-telltale (Python or TypeScript) with this server's URL, or `telltale init` for a coding agent.";

/** How the event's sender can be steered, if the event shows that. It takes `guardMode` off the event, which is not stored. */
export function takeSteering(event: AnyEvent, isAnswered: boolean): Steering["by"] | undefined {
  const { type, guardMode } = event;
  if (guardMode === "observe" || guardMode === "nudge") {
    event.guardMode = undefined;
    return guardMode;
  }
  // A heartbeat may come from a watchdog beside the agent, and a copy comes from another agent.
  if (type === "heartbeat" || type === SUBAGENT_COPY) return undefined;
  return isAnswered ? "answer" : "telemetry";
}

export function nextSteering(before: Steering | undefined, by: Steering["by"], now: number): Steering {
  const isStillGuarded = before !== undefined && before.by !== "telemetry" && now - before.at < GUARD_GONE_MS;
  return by === "telemetry" && isStillGuarded ? before : { by, at: now };
}

/** Why nothing will obey a pause of the agent, and what to do about it. Undefined if something can. */
export function pauseWarning(
  { steering, process }: { steering?: Steering; process?: object },
  lastHeardAt: number | undefined,
): string | undefined {
  const warning = (why: string, advice = ATTACH): string => `Nothing will obey a pause: ${why}. ${advice}`;
  if (process) return undefined;
  if (lastHeardAt === undefined) return warning("this agent has sent no live events");
  if (steering === undefined || steering.by === "answer") return undefined;
  if (steering.by === "telemetry") return warning("this agent only sends telemetry, which gets no verdicts");
  return warning(
    `this agent's guard is in ${steering.by} mode`,
    "To steer it, set `guard.mode` to enforce in its config.",
  );
}
