import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parseConfig } from "../src/core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import { Fleet } from "../src/server/fleet/fleet.js";
import { SpanIntake } from "../src/server/fleet/spans/span-intake.js";
import { FleetViews } from "../src/server/fleet/views/views.js";
import { openStore } from "../src/server/store/open-store.js";
import { folderWith } from "./e2e/telltale.js";
import { type Script, START } from "./scenario.js";

/** A fleet on a real store, with a clock that moves only when it is told to. `another` is a replica, or a restart. */
export async function fleetWith(
  config: object = {},
  database = join(folderWith(), "fleet.db"),
  clock = { now: START },
) {
  const store = await openStore(database);
  onTestFinished(() => store.close());
  const errors: string[] = [];
  const log = { debug() {}, info() {}, warn() {}, error: (_: object, message: string) => void errors.push(message) };
  const checked = parseConfig(config, BUILT_IN_DETECTORS);
  const fleet = new Fleet({ store, config: checked, log, now: () => clock.now });
  const spans = new SpanIntake(fleet);
  const views = new FleetViews(fleet);
  const heard: string[] = [];
  fleet.onNotice(({ type, agent }) => heard.push(`${agent} ${type}`));
  return {
    fleet,
    config: checked,
    views,
    spans,
    store,
    database,
    clock,
    heard,
    errors,
    send: (agent: string, script: Script, options?: object) =>
      fleet.ingest(
        script.flat(Number.POSITIVE_INFINITY).map((event) => ({ agent, ...event })),
        options,
      ),
    async pass(seconds: number) {
      clock.now += seconds * 1000;
      await spans.foldDue();
      await fleet.tick();
    },
    findings: async (agent?: string) => (await views.findings({ agent, limit: 1000 })).items.reverse(),
    another: (changed: object = config) => fleetWith(changed, database, clock),
  };
}
