import type { ProcessRegistry } from "../../supervise/process-registry.js";
import { Fleet, type FleetOptions } from "../fleet/fleet.js";
import { Supervision } from "../fleet/processes/supervision.js";
import { SpanIntake } from "../fleet/spans/span-intake.js";
import { FleetViews } from "../fleet/views/views.js";
import { ServerMetrics } from "../metrics/server-metrics.js";
import { Deliverer } from "../notify/deliverer.js";
import type { Access } from "./access.js";
import { NoticeStreams } from "./notice-streams.js";
import { ReadTurns } from "./read-turns.js";
import { RefusalLog } from "./refusal-log.js";
import { BodyReader } from "./requests/body-reader.js";
import type { BuildInfo, Services } from "./routes/route.js";

/** Wires the parts of a server together, and starts none of them. */
export function createServices(
  options: FleetOptions,
  access: Access,
  registry: ProcessRegistry,
  build: BuildInfo,
): Services {
  const fleet = new Fleet(options);
  const { store, settings, rules, log, now } = fleet;
  const views = new FleetViews(fleet);
  const deliverer = new Deliverer({
    store,
    settingsOf: (record, agent) => rules.for(agent, record?.overrides).settings,
    log,
    now,
  });
  fleet.onDeliveries(() => deliverer.wake());
  const metrics = new ServerMetrics({
    settings,
    readings: () => views.readings(),
    deliveries: () => store.countDeliveries(),
    now,
  });
  const bodies = new BodyReader(settings.limits.maxLineBytes);
  const spans = new SpanIntake(fleet);
  const supervision = new Supervision(fleet, registry);
  return {
    build,
    access,
    bodies,
    reads: new ReadTurns(),
    refusals: new RefusalLog(log, metrics),
    fleet,
    views,
    supervision,
    spans,
    metrics,
    deliverer,
    streams: new NoticeStreams(store),
  };
}
