import type { Settings } from "../../core/config/settings.js";
import type { Engine } from "../../core/engine/engine.js";
import { sealEvent } from "../../core/engine/seal.js";
import type { Verdict } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import { Announcer, type Logger } from "../../guard/monitor/announcer.js";
import { startRun } from "../../guard/monitor/live-run.js";
import { Recorder } from "../../guard/monitor/recorder.js";
import type { Run, RunOptions } from "../../guard/monitor/run.js";

/** The engine beside a process's work, which answers each event at once. */
export class RunGuard {
  readonly recorder: Recorder;
  private readonly onStops = new Map<string, (verdict: Verdict) => void>();

  /** `keep` gets every event, masked. */
  constructor(
    readonly engine: Engine,
    logger: Logger | null,
    now: () => number,
    keep: (sealed: JsonObject, time: number) => void,
  ) {
    this.recorder = new Recorder(engine, new Announcer(engine, logger, now), now, true, () => {});
    this.recorder.onEvent = (outcome) => {
      const { event, runId = "", verdict } = outcome;
      keep(sealEvent(outcome, this.settings), event.time ?? now());
      const onStop = this.onStops.get(runId);
      if (event.type === "run_end") this.onStops.delete(runId);
      else if (verdict.action === "stop") onStop?.(verdict);
    };
  }

  get settings(): Settings {
    return this.recorder.rules.settings;
  }

  get pauseReason(): string | undefined {
    return this.engine.view.pause?.reason;
  }

  /** `onStop` hears each `stop` verdict until the run ends, also one on its start. */
  startRun(options: RunOptions, onStop: (verdict: Verdict) => void): Run {
    const run = crypto.randomUUID();
    this.onStops.set(run, onStop);
    return startRun(this.recorder, { ...options, run });
  }

  /** Logs it, and emits `fault`. */
  fault(what: string, cause?: unknown): void {
    this.recorder.announcer.fault(what, cause);
  }
}
