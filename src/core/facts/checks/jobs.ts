import { CHECK_KINDS, type EventOf } from "../../events/event.js";
import { remember } from "../bounded.js";
import type { Call } from "../call.js";
import type { CommandFacts } from "../call-facts.js";
import { outputText } from "../results/failure-structure.js";
import { storedFacts } from "../stored-facts.js";
import { CHECK_OUTPUT_TYPES, type CheckOutput, readCheckOutput } from "./check-output.js";
import {
  type CheckOrigin,
  type CheckRun,
  type Exit,
  type FinishedCheck,
  judgeChecks,
  type PlannedCheck,
} from "./checks.js";

/** A command that went on after its call had been answered. Later calls and events tell how it ended. */
export interface Job extends CommandFacts {
  /** The key, the attempt and the time of the call that started it. */
  key: string;
  attempt: number;
  startedAt?: number;
  isOver: boolean;
  exitCode?: number;
  /** Its end has been read, or a later run of the check has superseded it, so its output is ignored. */
  isSettled: boolean;
}

/** A session's jobs by their ids, oldest first. */
export type Jobs = Map<string, Job>;

/** A result's part in a job. */
export interface JobReport {
  id: string;
  job: Job;
  isStart: boolean;
}

const MAX_JOBS = 64;

/** The job that a result starts or tells of: by its id, or by the log file that its call reads. */
export function followJob(jobs: () => Jobs, event: EventOf<"tool_result">, call: Call): JobReport | undefined {
  const { checks, log } = call.facts;
  if (checks) supersedeSameCommand(jobs(), checks);
  const id = event.job ?? (checks === undefined ? log : undefined);
  if (id === undefined) return undefined;
  // A call that runs a check of its own is not reading an earlier job's output, so the id has been reused.
  const known = checks === undefined ? jobs().get(id) : undefined;
  if (event.job === undefined) return known && !known.isSettled ? { id, job: known, isStart: false } : undefined;
  const job = known ?? startJob(jobs(), id, call);
  if (!event.running) endJob(job, event.exitCode);
  return { id, job, isStart: known === undefined };
}

/** A check whose end its own call did not show, as in `pytest > run.log &`, may still be read from its log. */
export function watchLog(jobs: () => Jobs, call: Call, runs: readonly CheckRun[] | undefined): void {
  const { log } = call.facts;
  if (log !== undefined && runs?.some(({ passed }) => passed === undefined)) startJob(jobs(), log, call);
}

function supersedeSameCommand(jobs: Jobs, checks: readonly PlannedCheck[]): void {
  for (const job of jobs.values()) {
    job.isSettled ||= job.checks?.some((earlier) => checks.some(({ key }) => key === earlier.key)) === true;
  }
}

function startJob(jobs: Jobs, id: string, { facts, tool, attempt, time }: Call): Job {
  const { kind, checks, mayCheck, runsCode, answersByExit, reverts, deeds, key = tool } = facts;
  const command = { kind, checks, mayCheck, runsCode, answersByExit, reverts, deeds };
  const job = { ...command, key, attempt, startedAt: time, isOver: false, isSettled: false };
  return remember(jobs, id, job, MAX_JOBS);
}

export function originOf({ id, job: { attempt, startedAt, reverts } }: JobReport): CheckOrigin {
  return { job: id, attempt, startedAt, reverts };
}

export function endJob(job: Job, exitCode: number | undefined): void {
  job.isOver = true;
  job.exitCode ??= exitCode;
}

export function exitOfJob({ exitCode }: Job): Exit {
  return { code: exitCode, failed: exitCode === undefined ? undefined : exitCode !== 0 };
}

/** What one piece of a job's output adds to what is known of its checks. */
export function judgeJob({ job, isStart }: JobReport, output: CheckOutput): CheckRun[] {
  if (job.isSettled || !(job.checks || job.mayCheck || job.runsCode)) return [];
  const { isOver } = job;
  const runs = judgeChecks(job, output, exitOfJob(job));
  // Output without a summary adds nothing, and tests that have passed so far may yet be followed by one that fails.
  const news = runs.filter(({ passed }) => isStart || passed !== undefined);
  return isOver ? news : news.map((run) => (run.passed ? { kind: run.kind } : run));
}

/** Once a check has passed, a job that an earlier attempt started for it tells only of older code. */
export function overtakeJobs(jobs: Jobs, { check: { kind }, attempt, job: source }: FinishedCheck): void {
  for (const [id, job] of jobs) {
    if (id === source) return;
    if (job.attempt !== attempt && job.checks?.some((each) => each.kind === kind)) job.isSettled = true;
  }
}

export function jobEndFacts(event: EventOf<"job_end">): CheckOutput {
  const text = outputText(event.output);
  return storedFacts(event.facts, CHECK_OUTPUT_TYPES) ?? (text === undefined ? {} : readCheckOutput(text, CHECK_KINDS));
}
