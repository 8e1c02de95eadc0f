import type { Coverage } from "../../detectors/coverage.js";
import type { RunSummary } from "../../detectors/signal.js";
import type { Finding, Verdict, VerdictAction } from "../../events/finding.js";
import { type CallHistory, createHistory } from "../../facts/call-history.js";
import type { Jobs } from "../../facts/checks/jobs.js";
import { createLadder, type Ladder } from "./guard.js";

/** Each detector's own memory, by its id. */
export type DetectorStates = Map<string, unknown>;

export interface RunState {
  id: string;
  session?: string;
  parent?: string;
  /** The run at the top of its family; itself if it has no parent. */
  root: string;
  /** Its `run_start` has come. */
  started: boolean;
  step: number;
  position: number;
  lastType?: string;
  startedAt?: number;
  lastSeenAt?: number;
  waitingForPerson: boolean;
  /** A notification opened it, and no person has spoken since. */
  answersNotification?: boolean;
  summary: RunSummary;
  /** The strongest verdict so far. */
  verdict: VerdictAction;
  coverage: Coverage;
  history: CallHistory;
  ladder: Ladder;
  findings: Finding[];
  detectors: DetectorStates;
}

/** What several runs share. */
export interface Shared {
  detectors: DetectorStates;
  /** Made at the first background job. A run without a session keeps them in its family. */
  jobs?: Jobs;
}

/** What a run and all runs below it share. */
export interface Family extends Shared {
  /** Why every member is to stop. */
  stop?: string;
}

/** The runs of one agent. */
export interface RunsState {
  /** Oldest first. */
  open: Map<string, RunState>;
  /** Recent ones, so that a late event reopens nothing. */
  ended: Map<string, { root: string; step: number; stop?: string }>;
  families: Map<string, Family>;
  sessions: Map<string, Shared>;
  /** With the verdict, unless it was `allow`: a sender that retries never saw it. */
  recentEventIds: Map<string, Verdict | true>;
  /** Runs that were given an id because they came without one. */
  unnamedRuns: number;
}

/** Opens the id of a run that only gathers what the library's shortcuts record. */
export const TURN_PREFIX = "#turn-";

/** Nobody started such a run, and nobody hears its verdicts: it cannot stall, and it is never really stopped. */
export function isTurn(run: string): boolean {
  return run.startsWith(TURN_PREFIX);
}

export function createRunsState(): RunsState {
  return {
    open: new Map(),
    ended: new Map(),
    families: new Map(),
    sessions: new Map(),
    recentEventIds: new Map(),
    unnamedRuns: 0,
  };
}

export function emptySummary(): RunSummary {
  return {
    status: "open",
    willRetry: false,
    toolCalls: 0,
    failedToolCalls: 0,
    tokens: 0,
    costUsd: 0,
    memoryWrites: 0,
    contradictions: 0,
  };
}

export function createRun(id: string): RunState {
  return {
    id,
    session: undefined,
    parent: undefined,
    root: id,
    started: false,
    step: 0,
    position: 0,
    lastType: undefined,
    startedAt: undefined,
    lastSeenAt: undefined,
    waitingForPerson: false,
    answersNotification: false,
    summary: emptySummary(),
    verdict: "allow",
    coverage: {
      callsWithoutArgs: 0,
      resultsWithoutOutput: 0,
      retrievalsWithoutScore: 0,
      hasCalls: false,
      hasResults: false,
      hasDecisions: false,
      hasPrompt: false,
      hasRetrievals: false,
      hasModelText: false,
      hasFinishReason: false,
      hasTokens: false,
      hasCost: false,
      hasTimes: false,
      hasInput: false,
      lacksReply: false,
      lacksWords: false,
      isOpen: true,
      wasTicked: false,
    },
    history: createHistory(),
    ladder: createLadder(),
    findings: [],
    detectors: new Map(),
  };
}
