import { CHECK_KINDS, type CheckKind } from "../../events/event.js";
import type { FactTypes } from "../stored-facts.js";
import type { PossibleChecks } from "./check-command.js";
import type { CheckOutput } from "./check-output.js";
import type { Revert } from "./reverts.js";

/** A check that a call's command or tool names. */
export interface PlannedCheck {
  kind: CheckKind;
  /** Equal for the same check command, whatever else the line does. */
  key: string;
  /**
   * What the call's exit code says of it. `own`: everything. `shared`, as in `lint && test`: only a 0 tells its result.
   * `hidden`, as behind a pipe: nothing.
   */
  exit: "own" | "shared" | "hidden";
}

/** What a call's command or tool says of checks. */
export interface CheckPlan {
  /** Those that it names, at most one of each kind. */
  checks?: PlannedCheck[];
  mayCheck?: PossibleChecks;
}

/** A test, lint or type-check run that came to a result. */
export interface Check {
  kind: CheckKind;
  passed: boolean;
  failures?: number;
  /** Equal for the same command. */
  key: string;
  /** Equal for red test runs that fail in the same way. Absent when the output is not known. */
  signature?: string;
  /** Hashes of the tests and files that a red test run names. */
  failing?: string;
  /** Only its output showed that it was a check. */
  isUnnamed?: boolean;
}

/** The command that ran a check. */
export interface CheckOrigin {
  /** The attempt of the call that started it. A `check` event has none. */
  attempt?: number;
  /** The command went on to change the code, so the check's result is out of date. */
  reverts?: Revert;
  /** Unix milliseconds. */
  startedAt?: number;
  /** Its id, if it ran in the background. */
  job?: string;
}

export interface FinishedCheck extends CheckOrigin {
  check: Check;
  step: number;
}

/** A check that ran. Without `passed`, nothing shows how it ended. Without `key`, only its output named it. */
export type CheckRun = Pick<Check, "kind"> & Partial<Omit<Check, "isUnnamed">>;

export const PLANNED_CHECK_TYPES: FactTypes<PlannedCheck> = {
  kind: CHECK_KINDS,
  key: "string",
  exit: ["own", "shared", "hidden"],
};

export const CHECK_RUN_TYPES: FactTypes<CheckRun> = {
  kind: CHECK_KINDS,
  passed: "boolean",
  failures: "number",
  key: "string",
  signature: "string",
  failing: "string",
};

/** Exit codes of a command that never started, or was ended by `timeout`, an interrupt or a kill. */
const CUT_OFF_EXIT_CODES = [-1, 124, 126, 127, 130, 137, 143, 144];

export function wasCutOff(exitCode: number | undefined): boolean {
  return CUT_OFF_EXIT_CODES.includes(exitCode ?? 0);
}

/** How the command ended, as far as that is known. */
export interface Exit {
  failed?: boolean;
  code?: number;
}

/** `unknown`: it ran, and nothing shows how it ended. `none`: it did not run, or the failure may be another command's. */
type Verdict = "green" | "red" | "unknown" | "none";

/** The kinds whose summaries are looked for in all of a command's output. */
export function expectedKinds({ checks = [], mayCheck }: CheckPlan): readonly CheckKind[] {
  return mayCheck === "anything" ? CHECK_KINDS : checks.map(({ kind }) => kind);
}

/** The checks that ran, by what the command names, what its output shows and how it ended. */
export function judgeChecks({ checks = [], mayCheck }: CheckPlan, output: CheckOutput, exit: Exit): CheckRun[] {
  if (output.interrupted || wasCutOff(exit.code)) return [];
  const runs: CheckRun[] = [];
  for (const kind of CHECK_KINDS) {
    const plan = checks.find((each) => each.kind === kind);
    const tally = kind === "test" ? output.testTally : kind === "lint" ? output.lintTally : undefined;
    const failures = output[kind] ?? (plan && tally);
    const isPossible = mayCheck === "anything" || (mayCheck === "types" && kind === "typecheck");
    let verdict: Verdict = isPossible && !exit.failed && !output.showsFailure ? "unknown" : "none";
    if (failures !== undefined) verdict = bySummary(failures, plan, exit);
    else if (plan) verdict = byExit(plan, output, exit, checks.length === 1);

    const key = plan?.key;
    const { signature, failing } = kind === "test" ? output : {};
    if (verdict === "unknown") runs.push({ kind });
    if (verdict === "green") runs.push({ kind, key, passed: true, failures });
    if (verdict === "red") runs.push({ kind, key, passed: false, failures: failures || undefined, signature, failing });
  }
  return runs;
}

/** A green summary with a bad exit code of the runner's own is red: a coverage floor, or a crash at the end. */
function bySummary(failures: number, plan: PlannedCheck | undefined, exit: Exit): Verdict {
  return failures > 0 || (plan?.exit === "own" && exit.failed) ? "red" : "green";
}

function byExit(plan: PlannedCheck, output: CheckOutput, { failed }: Exit, isOnlyCheck: boolean): Verdict {
  if (plan.exit !== "hidden" && failed === false) return "green";
  if (output.neverRan) return "none";
  if (plan.exit === "own" && failed) return "red";
  if (plan.exit === "hidden" && isOnlyCheck && output.taskFailed) return "red";
  const isAnotherRed = Boolean(output.test || output.lint || output.typecheck || output.lintTally || output.testTally);
  const showsTrouble = output.showsFailure || (plan.exit === "shared" && failed);
  return showsTrouble && !isAnotherRed ? "none" : "unknown";
}

/** The checks among `runs` whose end is known. `commandKey` stands for a command that named none of them. */
export function concludedChecks(runs: readonly CheckRun[], commandKey: string): Check[] {
  const checks: Check[] = [];
  for (const { kind, passed, failures, key, signature, failing } of runs) {
    const isUnnamed = key === undefined || undefined;
    if (passed !== undefined)
      checks.push({ kind, passed, failures, key: key ?? commandKey, signature, failing, isUnnamed });
  }
  return checks;
}
