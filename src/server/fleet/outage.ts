import type { Engine } from "../../core/engine/engine.js";
import type { Outage } from "../store/records.js";
import { stallSeconds } from "./next-tick.js";

/** Nobody was listening during an outage, so that time is no silence of the agent's. What was overdue before it stays so. */
export function forgiveOutage({ runs, health }: Engine, { from, to }: Outage): void {
  const forgiven = (since: number | undefined, allowedSeconds: number): number | undefined =>
    since === undefined || since >= to || since + allowedSeconds * 1000 < from
      ? since
      : since + to - Math.max(from, since);
  const { expectEvery } = runs.rules.settings;
  if (expectEvery !== undefined) health.state.lastActiveAt = forgiven(health.state.lastActiveAt, expectEvery);
  for (const run of runs.state.open.values()) run.lastSeenAt = forgiven(run.lastSeenAt, stallSeconds(runs.rules));
}
