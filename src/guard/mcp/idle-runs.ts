import type { EventFields } from "../../core/events/event.js";
import type { HealthMonitor } from "../monitor/health-monitor.js";
import type { Run } from "../monitor/run.js";

/** The longest delay that `setTimeout` takes. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A proxy sees no turns, so a run starts with a call and ends once no call has been open for a while. */
export class IdleRuns {
  private run: Run | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly session = crypto.randomUUID();

  constructor(
    private readonly monitor: () => HealthMonitor,
    /** Called before an idle gap ends the run. */
    private readonly onIdle: () => void,
  ) {}

  /** The run for a call that is about to be made. */
  current(): Run {
    this.run ??= this.monitor().startRun({ session: this.session });
    return this.run;
  }

  noteGap(): void {
    this.run?.gap();
  }

  /** Starts the idle gap anew. Without `seconds`, a call is open and there is no gap. */
  endAfter(seconds: number | undefined): void {
    clearTimeout(this.timer);
    if (seconds === undefined) return;
    const end = (): void => {
      this.onIdle();
      this.end();
    };
    this.timer = setTimeout(end, Math.min(seconds * 1000, MAX_TIMER_MS)).unref();
  }

  end(ending?: EventFields["run_end"]): void {
    clearTimeout(this.timer);
    this.run?.end(ending);
    this.run = undefined;
  }
}
