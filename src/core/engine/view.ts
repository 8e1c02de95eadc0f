import type { AnyEvent } from "../events/event.js";
import type { Finding, FindingStats } from "../events/finding.js";
import type { Counters } from "./agent/counters.js";
import { type ProgressGauges, readGauges } from "./agent/gauges.js";
import type { HealthBand, Scorecard } from "./agent/scorecard.js";
import { openAnomalies, scorecardOf, silenceOfStatus } from "./agent/status.js";
import type { Owner } from "./arrival.js";
import { nextTick } from "./clock.js";
import type { Levels } from "./fold-event.js";
import { audibleAnomaly } from "./incidents/announcing.js";
import type { Incident } from "./incidents/incident.js";
import { endOf, type Silence } from "./incidents/silences.js";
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
  /** The latest alarm of each detector in each unresolved incident. */
  openAnomalies: Finding[];
  /** The unresolved ones, oldest first. */
  incidents: IncidentStanding[];
  /** A silence covers the whole agent, or all its incidents. */
  isStatusSilenced?: true;
}

/** What an alert needs to know of an unresolved incident. */
export interface IncidentStanding extends Pick<Incident, "id" | "state" | "title" | "severity" | "openedAt" | "runs"> {
  /** The id of the worst of its open anomalies that no silence covers. Absent if it is silenced. */
  audible?: string;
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
    const { pause, gauges, counters, anomalies, incidents } = health.state;
    return {
      agent: health.agent,
      state: pause ? "suspended" : "running",
      pauseReason: pause?.reason,
      scorecard: scorecardOf(health, now),
      progress: readGauges(gauges, now, health.rules.settings.metrics),
      lastGreenAt: gauges.lastGreenAt,
      counters: structuredClone(counters),
      openRuns: this.openRuns().length,
      listedAnomalies: anomalies.list.length,
      openAnomalies: structuredClone(openAnomalies(incidents)),
      isStatusSilenced: silenceOfStatus(incidents, now) && true,
      incidents: [...incidents.unresolved.values()].map((tracked) => {
        const { id, state, title, severity, openedAt, runs } = tracked.incident;
        return { id, state, title, severity, openedAt, runs, audible: audibleAnomaly(incidents, tracked, now)?.id };
      }),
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

  /** The unresolved ones, oldest first, and then the latest that were resolved. */
  incidents(): Incident[] {
    const { unresolved, resolved } = this.#levels.health.state.incidents;
    return [...unresolved.values(), ...resolved.values()].map(({ incident }) => structuredClone(incident));
  }

  silences(now: number): Silence[] {
    return structuredClone(this.#levels.health.state.incidents.silences.filter((silence) => endOf(silence) > now));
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
