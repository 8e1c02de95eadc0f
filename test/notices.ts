// Notices, and a store with a deliverer on it, for the tests of notifications.
import { onTestFinished } from "vitest";
import { parseConfig, settingsFor } from "../src/core/config/parse-config.js";
import type { Config } from "../src/core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import { Engine } from "../src/core/engine/engine.js";
import { compileRules } from "../src/core/engine/rules.js";
import { withChecksum } from "../src/core/engine/state/snapshot.js";
import { destinationsOf } from "../src/guard/notify/destination.js";
import { planDeliveries } from "../src/guard/notify/plan.js";
import type { NoticeRecord } from "../src/guard/notify/records.js";
import { Deliverer, type DelivererOptions } from "../src/server/notify/deliverer.js";
import type { Duty } from "../src/server/notify/store-queue.js";
import { openStore } from "../src/server/store/open-store.js";
import type { AgentRecord } from "../src/server/store/records.js";
import { agentRecord } from "./store-rows.js";

export const SECRET = `whsec_${btoa("0123456789abcdef".repeat(2))}`;

export function settingsWith(config: Config, agent = "orders", overrides: object = {}) {
  return settingsFor(parseConfig(overrides, BUILT_IN_DETECTORS, parseConfig(config, BUILT_IN_DETECTORS)), agent);
}

export function destinationWith(entry: object) {
  return destinationsOf({ ...settingsWith({}), notifications: [entry] })[0];
}

export function finding(change: object = {}) {
  const said = { description: "search was called 3 times in a row.", evidence: { tool: "search" }, subject: "s" };
  const place = { agent: "orders", run: "r1", step: 6, steps: [2, 4, 6], count: 3 };
  return { id: "f1", incident: "i1", type: "stuck", severity: "high", ...said, ...place, ...change };
}

export function scorecard(status: string, scores: object = {}) {
  const composite = { healthy: 0.95, degraded: 0.7, critical: 0.4 }[status];
  const all = {
    reliability: status === "healthy" ? 0.9 : 0.75,
    efficiency: 0.5,
    memoryHygiene: 1,
    composite,
    ...scores,
  };
  return { agentId: "orders", status, scores: all, signals: { runs: 50 }, warnings: [] };
}

let made = 0;

export function notice(type: string, change: Partial<NoticeRecord> = {}): NoticeRecord {
  const [, name] = type.split(".");
  const usual = ["anomaly", "escalated"].includes(name)
    ? finding()
    : ["healthy", "degraded", "critical"].includes(name)
      ? scorecard(name)
      : type.startsWith("incident.")
        ? { id: "i1", state: name, title: "search fails" }
        : { agent: "orders", types: ["stuck"] };
  return { id: `n.${++made}`, type, agent: "orders", createdAt: 0, data: usual, ...change };
}

/** A real store, and a clock that moves only when told to. */
export async function startDesk(config: Config, database = ":memory:") {
  const store = await openStore(database);
  const memory = {};
  const logged: object[] = [];
  const deliverers: Deliverer[] = [];
  const write = (fields: object, message: string) => logged.push({ ...fields, message });
  const settingsOf = (record: AgentRecord | undefined, agent: string) =>
    settingsWith(desk.config, agent, record?.overrides);
  onTestFinished(async () => {
    await Promise.all(deliverers.map((each) => each.stop()));
    await store.close();
  });
  const desk = {
    config,
    store,
    logged,
    time: Date.now(),

    /** One more replica. It looks for work only in `pass`, and only if it is on duty. */
    start(options: Partial<DelivererOptions> = {}, duty?: Duty) {
      const seams = { now: () => desk.time, random: () => 0.5, pollMs: 2 ** 30, graceMs: 0 };
      const deliverer = new Deliverer({ store, settingsOf, log: { info: write, warn: write }, ...seams, ...options });
      deliverers.push(deliverer);
      deliverer.start(undefined, duty);
      return deliverer;
    },

    async pass(milliseconds = 0) {
      await Promise.all(deliverers.map((each) => each.idle()));
      desk.time += milliseconds;
      for (const each of deliverers) each.wake();
      await Promise.all(deliverers.map((each) => each.idle()));
    },

    async announce(type: string, change: Partial<NoticeRecord> = {}) {
      const record = notice(type, { createdAt: desk.time, ...change });
      const { deliveries } = planDeliveries(
        record,
        settingsOf(await store.getAgent(record.agent), record.agent),
        memory,
      );
      await store.transaction((transaction) => transaction.addNotices([record], deliveries));
    },

    /** Each of the reading's `openAnomalies` is an incident of its own. */
    async saveAgent(reading: object, change: Partial<AgentRecord> = {}) {
      const { name = "orders" } = change;
      const engine = new Engine(name, compileRules(settingsWith({}), BUILT_IN_DETECTORS));
      const times = { createdAt: desk.time, updatedAt: desk.time, lastHeardAt: desk.time, dueAt: desk.time };
      const record = agentRecord(name, { revision: `${++made}`, ...times, ...change });
      await store.transaction(async (transaction) => {
        await transaction.lockAgent(name);
        const all = { ...engine.view.reading(desk.time), ...reading };
        all.incidents = all.openAnomalies.map(({ id, incident }) => ({ id: incident, title: "Stuck", audible: id }));
        await transaction.saveAgent({ ...record, reading: all }, withChecksum(engine.save()));
      });
    },

    /** Oldest first. */
    async deliveries() {
      const { items } = await store.listNotices({ limit: 500 });
      return items.reverse().flatMap(({ deliveries }) => deliveries);
    },
  };
  return desk;
}
