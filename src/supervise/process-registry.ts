import { type CheckedConfig, parseConfig } from "../core/config/parse-config.js";
import type { Detector } from "../core/detectors/detector.js";
import { withCustomDetectors } from "../guard/monitor/detector-list.js";
import type { OpenBackend } from "./backend.js";
import { checkDefinition } from "./definition/check-definition.js";
import { Listeners } from "./listeners.js";
import { ProcessError } from "./process-error.js";
import { type RuntimeContext, Supervisor } from "./supervisor.js";

/** A runtime's processes by name, and what they share. */
export class ProcessRegistry implements RuntimeContext {
  readonly processes = new Map<string, Supervisor>();
  readonly listeners = new Listeners();
  detectors: readonly Detector[];

  constructor(
    private readonly config: CheckedConfig,
    readonly customDetectors: readonly Detector[],
    public openBackend: OpenBackend,
    readonly stopTimeout: number,
  ) {
    this.detectors = withCustomDetectors(customDetectors);
  }

  add(definition: unknown): Supervisor {
    const checked = checkDefinition(definition, this.detectors);
    const { name } = checked;
    if (this.processes.has(name)) throw new ProcessError("conflict", `There is a process "${name}" already.`);
    const { agents = {}, ...shared } = this.config;
    const base = parseConfig(Object.hasOwn(agents, name) ? agents[name] : {}, this.detectors, shared);
    const process = new Supervisor({ ...checked, config: parseConfig(checked.config, this.detectors, base) }, this);
    this.processes.set(name, process);
    return process;
  }

  async remove(name: string): Promise<void> {
    const process = this.processes.get(name);
    if (process === undefined) throw new ProcessError("not_found", `There is no process "${name}".`);
    try {
      if (process.isInUse) await (await process.open()).close(true);
    } finally {
      this.processes.delete(name);
    }
  }

  get inUse(): Supervisor[] {
    return [...this.processes.values()].filter(({ isInUse }) => isInUse);
  }
}
