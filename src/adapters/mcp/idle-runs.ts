import type { EventFields } from "../../events/event.js";
import type { HealthMonitor } from "../../monitor/health-monitor.js";
import type { Run } from "../../monitor/run.js";

/** A timer cannot wait longer. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A proxy sees no turns, so a run starts with a call and ends once no call has been open for a while. */
export class IdleRuns {
  private run: Run | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly session = crypto.randomUUID();

  constructor(
    private readonly monitor: () => HealthMonitor,
    private readonly idleSeconds: number,
  ) {}

  /** The run for a call that is about to be made. */
  busy(): Run {
    clearTimeout(this.timer);
    this.run ??= this.monitor().startRun({ session: this.session });
    return this.run;
  }

  /** No call is open any more. */
  idle(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(), Math.min(this.idleSeconds * 1000, MAX_TIMER_MS)).unref();
  }

  end(ending?: EventFields["run_end"]): void {
    clearTimeout(this.timer);
    this.run?.end(ending);
    this.run = undefined;
  }
}
