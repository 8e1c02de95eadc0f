import { slide } from "../../../core/facts/bounded.js";

interface CodexJob {
  /** The job's id. Absent if no call has been read for it yet. */
  job?: string;
  /** The candidates for the job's session. A script that starts several commands does not say which got which. */
  sessions: string[];
  cmd?: string;
}

const MAX_JOBS = 128;

/** The commands of a rollout that kept running after their call returned. */
export class CodexJobs {
  private jobs: CodexJob[] = [];

  add(job: CodexJob): void {
    slide(this.jobs, job, MAX_JOBS);
  }

  has(session: string | undefined): boolean {
    return this.jobs.some(({ sessions }) => sessions.some((each) => each === session));
  }

  /** Removes and returns the job that a report of an ended command refers to. */
  take(session: string | undefined, command: unknown): string | undefined {
    const ended = this.jobs.find(
      ({ job, sessions, cmd }) =>
        job !== undefined && sessions.some((each) => each === session) && (sessions.length === 1 || cmd === command),
    );
    this.jobs = this.jobs.filter((each) => each !== ended);
    return ended?.job;
  }
}
