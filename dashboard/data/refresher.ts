/** Runs a task on demand: never twice at once, and with a rest between runs. Demands made meanwhile become one run. */
export class Refresher {
  private isBusy = false;
  private isWanted = false;
  private isStopped = false;
  private rest: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly task: () => Promise<void>,
    private readonly restMs: number,
  ) {}

  request(): void {
    this.isWanted = true;
    if (!this.isBusy && this.rest === undefined) void this.run();
  }

  /** Skips the rest, for what a person asked for. */
  requestNow(): void {
    clearTimeout(this.rest);
    this.rest = undefined;
    this.request();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.rest);
  }

  private async run(): Promise<void> {
    if (this.isStopped) return;
    this.isWanted = false;
    this.isBusy = true;
    try {
      await this.task();
    } finally {
      this.isBusy = false;
      this.rest = setTimeout(() => {
        this.rest = undefined;
        if (this.isWanted) void this.run();
      }, this.restMs);
    }
  }
}
