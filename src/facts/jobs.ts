import { CHECK_KINDS, type EventOf } from "../events/event.js";
import { remember } from "./bounded.js";
import type { Call } from "./call.js";
import type { CommandFacts } from "./call-facts.js";
import { CHECK_OUTPUT_TYPES, type CheckOutput, readCheckOutput } from "./check-output.js";
import { type CheckOrigin, type CheckRun, type FinishedCheck, judgeChecks } from "./checks.js";
import { outputText } from "./failure-structure.js";
import { storedFacts } from "./stored-facts.js";

/** A command that went on after its call had been answered. Later calls and events tell how it ended. */
export interface Job extends CommandFacts {
  /** The key and the attempt of the call that started it. */
  key: string;
  attempt: number;
  isOver: boolean;
  exitCode?: number;
  /** Its end has been read, or a later run has overtaken it, so its output is no news about any check. */
  isSettled: boolean;
}

/** A session's jobs by their ids, oldest first. */
export type Jobs = Map<string, Job>;

/** A result's part in a job. */
export interface JobReport {
  job: Job;
  isStart: boolean;
}

const MAX_JOBS = 64;

/** Finds the job that a result tells of, or takes the call for its start. */
export function followJob(
  jobs: Jobs,
  id: string,
  { running, exitCode }: EventOf<"tool_result">,
  call: Call,
): JobReport {
  const { kind, checks, runsCode, answersByExit, reverts, key = call.tool } = call.facts;
  // A call that names a check of its own is no look at another's output, so the id has been given out again.
  const known = checks === undefined ? jobs.get(id) : undefined;
  const { attempt } = call;
  const job = known ?? {
    kind,
    checks,
    runsCode,
    answersByExit,
    reverts,
    key,
    attempt,
    isOver: false,
    isSettled: false,
  };
  if (!running) endJob(job, exitCode);
  if (known === undefined) remember(jobs, id, job, MAX_JOBS);
  return { job, isStart: known === undefined };
}

export function originOf(id: string | undefined, { attempt, reverts }: Job): CheckOrigin {
  return { job: id, attempt, reverts };
}

export function endJob(job: Job, exitCode: number | undefined): void {
  job.isOver = true;
  job.exitCode ??= exitCode;
}

/** What one piece of a job's output adds to what is known of its checks. */
export function judgeJob({ job, isStart }: JobReport, output: CheckOutput): CheckRun[] {
  if (job.isSettled) return [];
  const { checks = [], isOver, exitCode } = job;
  const runs = judgeChecks(checks, output, {
    code: exitCode,
    failed: exitCode === undefined ? undefined : exitCode !== 0,
  });
  // Silence says nothing new, and tests that have passed so far may yet be followed by one that fails.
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
