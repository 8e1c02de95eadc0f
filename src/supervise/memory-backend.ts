import type { Settings } from "../core/config/settings.js";
import type { ProcessBackend, ProcessSetup } from "./backend.js";
import { Lifecycle } from "./lifecycle.js";
import { MemoryHost, type MemoryHostOptions } from "./memory-host.js";

export function memoryBackend(setup: ProcessSetup, options: MemoryHostOptions): ProcessBackend {
  const host = new MemoryHost(setup.definition, setup.emit, options);
  const lifecycle = new Lifecycle(setup, host);
  host.guard.recorder.announcer.on("health.critical", () => lifecycle.scheduleRecovery());
  return {
    control: lifecycle,
    health: host,
    get settings(): Settings {
      return host.settings;
    },
    fault: (what, cause) => host.guard.fault(what, cause),
    close: () => lifecycle.close(),
  };
}
