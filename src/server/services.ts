import { Fleet, type FleetOptions } from "../fleet/fleet.js";
import { SpanIntake } from "../fleet/span-intake.js";
import { Supervision } from "../fleet/supervision.js";
import { FleetViews } from "../fleet/views.js";
import { ServerMetrics } from "../metrics/server-metrics.js";
import { Deliverer } from "../notify/deliverer.js";
import type { Roster } from "../runtime/roster.js";
import type { Access } from "./access.js";
import { BodyReader } from "./body-reader.js";
import { NoticeStreams } from "./notice-streams.js";
import type { Edition, Services } from "./route.js";

/** Wires the parts of a server together, and starts none of them. */
export function createServices(options: FleetOptions, access: Access, roster: Roster, edition: Edition): Services {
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
  const supervision = new Supervision(fleet, roster);
  return {
    edition,
    access,
    bodies,
    fleet,
    views,
    supervision,
    spans,
    metrics,
    deliverer,
    streams: new NoticeStreams(store),
  };
}
