import { defineDetector, HealthMonitor, type MonitorOptions } from "../src/index.js";
import { type Call, type Move, type Play, type Played, type RecordedRun, TOOL } from "./adapter-contract.js";

export const PATH_SCHEMA = {
  type: "object",
  properties: { path: { type: "string" } },
  required: ["path"],
  additionalProperties: false,
} as const;

/** What the drivers of in-process adapters share: a monitor that keeps its events, and the play's two sides. */
export class Stage {
  readonly monitor: HealthMonitor;
  readonly events = [];
  readonly told: string[] = [];
  readonly ran: Call[] = [];
  private readonly runs = new Map<string, RecordedRun>();
  private calls = 0;

  constructor(
    readonly play: Play,
    options: MonitorOptions = {},
  ) {
    const witness = defineDetector({
      id: "witness",
      severity: "low",
      summary: "Keeps the events",
      advice: "None.",
      on: {
        anyEvent: (event) => {
          this.events.push(event);
          const run = this.runOf(event.run);
          if (event.type === "run_end") run.status = event.status;
        },
        callFinished: ({ succeeded, blocked }, { run }) => {
          if (!succeeded && !blocked) this.runOf(run.id).failedCalls++;
        },
      },
    });
    this.monitor = new HealthMonitor({ logger: null, autoTick: false, customDetectors: [witness], ...options });
    this.monitor.on("finding", ({ run, type }) => this.runOf(run).findings.push(type));
  }

  /** The model's next move, with an id for each call. */
  ask(told: string): Move & { calls?: (Call & { id: string })[] } {
    const move = this.play.model(told, this.told.push(told) - 1);
    return move.calls ? { calls: move.calls.map((call) => ({ ...call, id: `call-${++this.calls}` })) } : move;
  }

  readonly execute = async (args: Call["args"]): Promise<string> => {
    this.ran.push({ tool: TOOL, args });
    return this.play.tools[TOOL](args, this.told.length - 1);
  };

  get played(): Played {
    return { told: this.told, ran: this.ran, runs: [...this.runs.values()] };
  }

  get statuses(): string[] {
    return this.played.runs.map(({ status }) => status);
  }

  eventsOf(type: string) {
    return this.events.filter((event) => event.type === type);
  }

  private runOf(id: string): RecordedRun {
    if (!this.runs.has(id)) this.runs.set(id, { status: "open", findings: [], failedCalls: 0 });
    return this.runs.get(id);
  }
}
