import type { AnyEvent } from "../events/event.js";
import type { Finding, FindingStats } from "../events/finding.js";
import type { Counters } from "./agent/counters.js";
import type { ProgressGauges } from "./agent/gauges.js";
import type { HealthBand, Scorecard } from "./agent/scorecard.js";
import type { Owner } from "./arrival.js";
import { nextTick } from "./clock.js";
import type { Levels } from "./fold-event.js";
import { isCopy, type RunReading } from "./runs/run-state.js";
import { isOutOfOrder } from "./runs/run-times.js";

/** How an agent stands, as plain JSON: all that a list, an alert or a metric needs. */
export interface AgentReading {
  agent: string;
  state: "running" | "suspended";
  pauseReason?: string;
  scorecard: Scorecard;
  progress: ProgressGauges;
  /** Unix milliseconds, so that the time since can be current whenever it is read. */
  lastGreenAt?: number;
  counters: Counters;
  openRuns: number;
  /** Anomalies since the list was last cleared. */
  listedAnomalies: number;
  openAnomalies: Finding[];
}

// Rough sizes in characters of JSON, for `size`.
const AGENT_CHARS = 20_000;
const RUN_CHARS = 1000;
const CALL_CHARS = 300;

/** Answers questions about an engine as it is now, and changes nothing. Findings and totals are copies. */
export class EngineView {
  readonly #levels: Levels;

  constructor(levels: Levels) {
    this.#levels = levels;
  }

  /** Without `now`, it is as of the agent's last event. */
  reading(now = this.lastActiveAt): AgentReading {
    const { health } = this.#levels;
    const { pause, gauges, counters, anomalies } = health.state;
    return {
      agent: health.agent,
      state: pause ? "suspended" : "running",
      pauseReason: pause?.reason,
      scorecard: health.scorecard(now),
      progress: health.gauges(now),
      lastGreenAt: gauges.lastGreenAt,
      counters: structuredClone(counters),
      openRuns: this.openRuns().length,
      listedAnomalies: anomalies.list.length,
      openAnomalies: [...anomalies.open.values()].map(({ finding }) => structuredClone(finding)),
    };
  }

  /** The status that was last announced. */
  get band(): HealthBand {
    return this.#levels.health.state.band;
  }

  /** Unix milliseconds of its last event or resume, or else of the start of the watch. */
  get lastActiveAt(): number | undefined {
    return this.#levels.health.state.lastActiveAt;
  }

  get pause(): Readonly<{ reason: string; holders?: readonly string[] }> | undefined {
    return this.#levels.health.state.pause;
  }

  /** The latest `count` since the list was last cleared, oldest first. */
  anomalies(count = Infinity): Finding[] {
    return structuredClone(this.#levels.health.state.anomalies.list.slice(-count));
  }

  /** The latest findings that belong to no run. */
  ownFindings(): Finding[] {
    return structuredClone(this.#levels.health.state.findings);
  }

  stats(): FindingStats {
    return structuredClone(this.#levels.health.state.stats);
  }

  /** Oldest first. */
  openRuns(): RunReading[] {
    return [...this.#levels.runs.state.open.values()].filter((run) => !isCopy(run));
  }

  openRun(id: string): RunReading | undefined {
    return this.#levels.runs.state.open.get(id);
  }

  /** It knows the open runs, and those that ended last. `root` is the run at the top of the run's family. */
  ownerOf(id: string): (Owner & Pick<RunReading, "root" | "latestSenderTime" | "replayed">) | undefined {
    const { state, agent } = this.#levels.runs;
    const run = state.open.get(id) ?? state.ended.get(id);
    if (run === undefined) return undefined;
    const { root, latestSenderTime, replayed, ancestors } = run;
    return { agent, isOpen: state.open.has(id), root, latestSenderTime, replayed, ancestors };
  }

  /** Whether an open run must end as `stopped`. */
  isStopped(id: string): boolean {
    const { runs } = this.#levels;
    const run = runs.state.open.get(id);
    return run !== undefined && runs.isStopped(run, "stop");
  }

  /** Whether the event belongs before one that has been judged. Such an event is for `replay`, not for `record`. */
  isOutOfOrder(event: AnyEvent): boolean {
    return isOutOfOrder(this.#levels.runs.state, event);
  }

  nextTick(now: number): number {
    return nextTick(this.#levels, now);
  }

  /** Roughly how many characters the state takes. */
  size(): number {
    let chars = AGENT_CHARS;
    for (const { history } of this.#levels.runs.state.open.values()) {
      chars += RUN_CHARS + history.seen.size * CALL_CHARS + history.unhashedChars;
    }
    return chars;
  }
}
