import type { Settings } from "../core/config/settings.js";
import type { Charge, ProcessKeeper } from "./keeper.js";
import { Lifecycle } from "./lifecycle.js";
import { MemoryHost, type MemoryHostOptions } from "./memory-host.js";

export function keepInMemory(charge: Charge, options: MemoryHostOptions): ProcessKeeper {
  const host = new MemoryHost(charge.definition, charge.emit, options);
  const lifecycle = new Lifecycle(charge, host);
  host.guard.recorder.announcer.on("health.critical", () => lifecycle.review());
  return {
    moves: lifecycle,
    health: host,
    get settings(): Settings {
      return host.settings;
    },
    fault: (what, cause) => host.guard.fault(what, cause),
    close: () => lifecycle.close(),
  };
}
