import type { RunSummary } from "../../core/detectors/signal.js";
import type { ProgressGauges } from "../../core/engine/agent/gauges.js";
import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { Incident } from "../../core/engine/incidents/incident.js";
import type { Cost } from "../../core/events/cost.js";
import type { RunSlice } from "../../core/events/event.js";
import type { Finding, FindingStats, VerdictAction } from "../../core/events/finding.js";
import type { Waste } from "../../core/events/waste.js";
import type { JudgedClaim } from "../../core/facts/ledger/ledger.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import type { ReadCounts } from "../readers/read-traces.js";
import type { ScanTotals } from "./totals.js";

export interface Usage extends Cost {
  toolCalls: number;
  tokens: number;
}

export type Measure = "toolCalls" | "tokens" | "costUsd";

export interface ScannedRun extends Place, Usage, RunSlice {
  source: string;
  agent: string;
  run: string;
  session?: string;
  parent?: string;
  model?: string;
  /** From its latest `feedback` event. */
  score?: number;
  status: RunSummary["status"];
  willRetry?: true;
  /** A pause refused it. */
  paused?: true;
  failedToolCalls: number;
  /** The strongest verdict that the guard would have given. */
  verdict: VerdictAction;
  /** The strongest verdict that the trace shows the agent to have got, if it shows any. */
  given?: VerdictAction;
  /** What its reply claims, held against the record. */
  claims?: JudgedClaim[];
  /** What the run went on to use after the guard would have stopped it. */
  afterStop?: Usage;
  startedAt?: string;
  endedAt?: string;
}

/** A command that keeps failing, or a tool that keeps failing with one error. */
export interface FrequentFailure {
  /** The tool, or a shell's program with its subcommand. */
  name: string;
  /** Its most frequent error, and how many of the calls had that. */
  error?: string;
  callsWithError: number;
  /** A run without a session counts as one. */
  sessions: number;
  /** The failed calls, and what they took. */
  spent: Waste;
  /** The latest call with that error. */
  example: { source: string } & Place;
}

export type ScannedFinding = { source: string } & Place & Finding;

/** A command that keeps failing, or a tool that keeps failing with one error. */
export interface FrequentFailure {
  /** The tool, or a shell's program with its subcommand. */
  name: string;
  /** Its most frequent error, and how many of the calls had that. */
  error?: string;
  callsWithError: number;
  /** A run without a session counts as one. */
  sessions: number;
  /** The failed calls, and what they took. */
  spent: Waste;
  /** The latest call with that error. */
  example: { source: string } & Place;
}

/** What `scan --format json` prints. */
export interface ScanResult {
  runs: ScannedRun[];
  /** Worst first. The cooldown does not thin them. */
  findings: ScannedFinding[];
  /** Worst first. Their `severity` and `types` cover the whole scan, and not only the time since a relapse. */
  incidents: Incident[];
  stats: FindingStats;
  totals: ScanTotals;
  /** The three commands or tools that fail most often across sessions. */
  worthFixing: FrequentFailure[];
  /** Lowest composite first. */
  scorecards: (Scorecard & { progress: ProgressGauges })[];
  notChecked: { type: string; runs: number; reason: string }[];
  warnings: Diagnostic[];
  problems: Diagnostic[];
  files: ReadCounts;
}
