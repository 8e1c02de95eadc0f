import { remember } from "../../core/facts/bounded.js";
import { HealthMonitor, type MonitorOptions } from "./health-monitor.js";
import type { Run } from "./run.js";

/** A monitor of your own, or the options for the one that Telltale keeps for the agent. */
export type AdapterOptions = MonitorOptions & {
  /** Records into this monitor. The options of `HealthMonitor` are then not read. */
  monitor?: HealthMonitor;
  /** Records into this run, which you start and end. */
  run?: Run;
  /** Groups the runs of one conversation. */
  session?: string;
};

const MAX_AGENTS = 1000;

const kept = new Map<string, { monitor: HealthMonitor; config: string }>();

/**
 * The monitor that an adapter records into. Unless one is given, there is one for each agent name, so that the rules
 * that span runs see them all. It forwards to `TELLTALE_URL`, if that is set.
 *
 * The first call for a name creates the monitor. Later calls can change its config keys, but not what only code can
 * give, such as `logger` and `url`.
 */
export function monitorFor(options: AdapterOptions = {}): HealthMonitor {
  // The monitor is shared, so one call's user and tags must not become those of the next.
  const { monitor: given, run, session, user, tags, ...own } = options;
  if (given) return given;
  const {
    agent = "default",
    customDetectors,
    logger,
    now,
    autoTick,
    url,
    token,
    forwarding,
    version,
    environment,
    ...change
  } = own;
  const known = kept.get(agent);
  const monitor = known?.monitor ?? new HealthMonitor({ ...own, ...serverFor(own) });
  const config = JSON.stringify(change);
  if (known && config !== known.config && config !== "{}") monitor.configure(change);
  remember(kept, agent, { monitor, config }, MAX_AGENTS);
  return monitor;
}

/** The environment's token is for the environment's server, and is sent to no other. */
function serverFor({ url, token }: MonitorOptions): Pick<MonitorOptions, "url" | "token"> {
  const fromEnvironment = variable("TELLTALE_URL");
  if (url !== undefined && String(url) !== fromEnvironment) return { url, token };
  return { url: fromEnvironment, token: token ?? variable("TELLTALE_TOKEN") };
}

function variable(name: string): string | undefined {
  try {
    return globalThis.process?.env?.[name]?.trim() || undefined;
  } catch {
    // Deno throws where reading the environment is not permitted.
    return undefined;
  }
}
