import type { Coverage } from "../../detectors/coverage.js";
import type { RunSummary } from "../../detectors/signal.js";
import type { Finding, Verdict, VerdictAction } from "../../events/finding.js";
import { type CallHistory, createHistory } from "../../facts/call-history.js";
import type { Jobs } from "../../facts/checks/jobs.js";
import type { EarlierTurns } from "../../facts/ledger/earlier-turns.js";
import type { JudgedClaim } from "../../facts/ledger/ledger.js";
import type { WorkRecord } from "../../facts/ledger/work-record.js";
import type { SuppliedValues } from "../../facts/values/supplied-values.js";
import { createLadder, type Ladder } from "./guard.js";
import type { ToolCount } from "./tool-counts.js";
import type { WastedSteps } from "./wasted-steps.js";

/** Each detector's own memory, by its id. */
export type DetectorStates = Map<string, unknown>;

/** A run of another agent, or of the same one, that a subagent works for. */
export interface Ancestor {
  agent: string;
  run: string;
}

/** What the sender of an event was told, kept so that it is told the same if it sends the event again. */
export type GivenAnswer = Verdict & { run?: string; step?: number };

/** `true` stands for `allow`. */
export type Answer = true | GivenAnswer;

export interface RunState {
  id: string;
  session?: string;
  parent?: string;
  /** The run at the top of its family; itself if it has no parent. */
  root: string;
  /** The runs of other agents that it works for, nearest first. */
  ancestors?: Ancestor[];
  /** Set if it only follows a subagent of another agent, for the sake of this run above it. */
  copyFor?: string;
  /** Its last event came from a trace. */
  isPast: boolean;
  /** How many events have been folded again to judge it afresh. If any, its steps may not be in order of arrival. */
  replayed?: number;
  /** The unfinished jobs of its session before it first looked at them, which a replay must start from. */
  earlierJobs?: Jobs;
  /** Its `run_start` has come. */
  started: boolean;
  step: number;
  position: number;
  lastType?: string;
  startedAt?: number;
  /** When it last gave a sign of life, by the receiver's clock if there is one. */
  lastSeenAt?: number;
  /** The latest time of its events, and the latest of those that the sender gave. */
  latestAt?: number;
  latestSenderTime?: number;
  /** How many events the agent had had at this run's last one. Without times, this tells how idle it is. */
  lastEventNumber: number;
  waitingForPerson: boolean;
  /** A notification opened it, and no person has spoken since. */
  answersNotification?: boolean;
  /** Its latest failed call, unless that tool has worked since. */
  failure?: { tool: string; pattern?: string; isRepeated: boolean; isLast: boolean };
  summary: RunSummary;
  tools?: ToolCount[];
  /** The strongest verdict that the rules have called for, and the strongest that the agent really got. */
  verdict: VerdictAction;
  given: VerdictAction;
  coverage: Coverage;
  history: CallHistory;
  ladder: Ladder;
  findings: Finding[];
  wasted: WastedSteps;
  /** Set at its end, if its reply claims anything. */
  claims?: JudgedClaim[];
  detectors: DetectorStates;
}

/** What callers may read of a run. It follows the run as that goes on. */
export type RunReading = Readonly<
  Pick<RunState, "id" | "session" | "parent" | "root" | "ancestors" | "step" | "lastType" | "verdict" | "given"> &
    Pick<
      RunState,
      | "startedAt"
      | "lastSeenAt"
      | "latestAt"
      | "summary"
      | "tools"
      | "coverage"
      | "findings"
      | "claims"
      | "isPast"
      | "replayed"
      | "latestSenderTime"
    >
>;

/** What a store knows of a run that the engine has forgotten. */
export type RecalledRun = Omit<RunReading, "findings" | "lastType" | "lastSeenAt">;

export type EndedRun = Pick<RunState, "root" | "step" | "latestAt" | "latestSenderTime" | "ancestors"> &
  Pick<RunState, "copyFor" | "replayed" | "session" | "earlierJobs"> & { stop?: string };

/** What several runs share. */
export interface Shared {
  detectors: DetectorStates;
  /** Made at the first background job. A run without a session keeps them in its family. */
  jobs?: Jobs;
  /** A session's work before the turn in hand. */
  turns?: EarlierTurns;
  /** Made only if a detector traces values. */
  supplied?: SuppliedValues;
}

/** What a run and all runs below it share. */
export interface Family extends Shared {
  /** Why every member is to stop. */
  stop?: string;
  /** Events of a member were lost. */
  isIncomplete?: boolean;
  work?: WorkRecord;
  /** That of its top run. */
  session?: string;
  /** The model sees earlier turns that are not in the record. */
  lacksTurns?: boolean;
  latestCheck?: { run: string; time: number };
}

/** The runs of one agent. */
export interface RunsState {
  /** Oldest first. */
  open: Map<string, RunState>;
  /** Recent ones, so that a late event reopens nothing. */
  ended: Map<string, EndedRun>;
  /** Runs that found no room. Their later events are refused too, since half a run cannot be judged. */
  refused: Map<string, true>;
  families: Map<string, Family>;
  sessions: Map<string, Shared>;
  recentEventIds: Map<string, Answer>;
  /** How many events have been folded. */
  events: number;
  /** The value of `events` before which it is no use to look for idle runs again. */
  nextSweep?: number;
  /** Runs that were given an id because they came without one. */
  unnamedRuns: number;
}

/** The start of the id of a run that only gathers what the library's shortcuts record. */
export const TURN_PREFIX = "#turn-";

/** Nobody started such a run, and nobody hears its verdicts: it cannot stall, and it is never really stopped. */
export function isTurn(run: string): boolean {
  return run.startsWith(TURN_PREFIX);
}

export function isCopy(run: RunState): boolean {
  return run.copyFor !== undefined;
}

export function createRunsState(): RunsState {
  return {
    open: new Map(),
    ended: new Map(),
    refused: new Map(),
    events: 0,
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
    isPast: false,
    started: false,
    step: 0,
    position: 0,
    lastType: undefined,
    startedAt: undefined,
    lastSeenAt: undefined,
    latestAt: undefined,
    latestSenderTime: undefined,
    lastEventNumber: 0,
    waitingForPerson: false,
    answersNotification: false,
    failure: undefined,
    summary: emptySummary(),
    tools: undefined,
    verdict: "allow",
    given: "allow",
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
    wasted: { steps: [] },
    detectors: new Map(),
  };
}
