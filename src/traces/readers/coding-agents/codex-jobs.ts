import { slide } from "../../../core/facts/bounded.js";

interface CodexJob {
  /** Absent if no call has been read for it yet. */
  job?: string;
  /** Its session is one of these. */
  sessions: string[];
  cmd?: string;
}

const MAX_JOBS = 128;

/** The commands of a rollout that went on after their answer. */
export class CodexJobs {
  private jobs: CodexJob[] = [];

  add(job: CodexJob): void {
    slide(this.jobs, job, MAX_JOBS);
  }

  has(session: string | undefined): boolean {
    return this.jobs.some(({ sessions }) => sessions.some((each) => each === session));
  }

  /** The job whose end is reported. A report has both the session and the command. */
  take(session: string | undefined, command: unknown): string | undefined {
    const ended = this.jobs.find(
      ({ job, sessions, cmd }) =>
        job !== undefined && sessions.some((each) => each === session) && (sessions.length === 1 || cmd === command),
    );
    this.jobs = this.jobs.filter((each) => each !== ended);
    return ended?.job;
  }
}
