import { messageOf } from "../../core/events/printable.js";
import type { Log } from "./log.js";

/** Runs a job again and again, never twice at once. A failure is logged once, and so is the recovery. */
export class RepeatingJob {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private running: Promise<void> | undefined;
  private isFailing = false;
  isStopped = false;

  constructor(
    private readonly name: string,
    private readonly intervalMs: number,
    private readonly job: () => Promise<void>,
    private readonly log: Log,
  ) {}

  start(): void {
    this.running = this.runOnce().then(() => this.startLater());
  }

  /** Its first run comes after the interval. */
  startLater(): void {
    if (!this.isStopped) this.timer = setTimeout(() => this.start(), this.intervalMs);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async runOnce(): Promise<void> {
    try {
      await this.job();
      if (this.isFailing) this.log.info({ job: this.name }, `${this.name} works again`);
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing)
        this.log.error({ job: this.name, cause: messageOf(error) }, `${this.name} failed, and will be tried again`);
      this.isFailing = true;
    }
  }
}
