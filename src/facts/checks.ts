import { CHECK_KINDS, type CheckKind } from "../events/event.js";
import type { CheckOutput } from "./check-output.js";
import type { FactTypes } from "./stored-facts.js";

/** A check that a call's command or tool names. */
export interface PlannedCheck {
  kind: CheckKind;
  /** Equal for the same check command, whatever else the line does. */
  key: string;
  /**
   * What the call's exit code says of it. `own`: everything. `shared`, as in `lint && test`: only a 0 speaks for it.
   * `hidden`, as behind a pipe: nothing.
   */
  exit: "own" | "shared" | "hidden";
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
}

/** The command that ran a check. */
export interface CheckOrigin {
  /** That of the call which started it. A `check` event has none. */
  attempt?: number;
  /** It went on to put files back as they were, so the result is not about the present. */
  reverts?: boolean;
  /** Its id, if it ran in the background. */
  job?: string;
}

export interface FinishedCheck extends CheckOrigin {
  check: Check;
  step: number;
}

/** A check that ran. Without `passed`, nothing shows how it ended. Without `key`, only its output named it. */
export type CheckRun = Pick<Check, "kind"> & Partial<Check>;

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
};

/** No exit at all, not executable, not found, and ended by `timeout`, an interrupt or a kill. */
const NEVER_RAN_EXIT_CODES = [-1, 124, 126, 127, 130, 137, 143, 144];

/** How the command ended, as far as that is known. */
export interface Exit {
  failed?: boolean;
  code?: number;
}

/** The checks that ran, by what the command names, what its output shows and how it ended. */
export function judgeChecks(planned: readonly PlannedCheck[], output: CheckOutput, exit: Exit): CheckRun[] {
  const runs: CheckRun[] = [];
  for (const kind of CHECK_KINDS) {
    const plan = planned.find((each) => each.kind === kind);
    const stated = output[kind];
    if (plan === undefined && stated === undefined) continue;
    const verdict = verdictOf(plan, stated, output, exit, planned.length === 1);
    if (verdict === undefined) continue;
    if (verdict === "unknown") runs.push({ kind });
    else if (verdict === "green") runs.push({ kind, key: plan?.key, passed: true, failures: stated });
    else
      runs.push({
        kind,
        key: plan?.key,
        passed: false,
        failures: stated || undefined,
        signature: kind === "test" ? output.signature : undefined,
      });
  }
  return runs;
}

/** Undefined if the check did not run, or if a failure shows that may or may not be its own. */
function verdictOf(
  plan: PlannedCheck | undefined,
  stated: number | undefined,
  output: CheckOutput,
  exit: Exit,
  isOnlyCheck: boolean,
): "green" | "red" | "unknown" | undefined {
  const isOwnExitBad = plan?.exit === "own" && exit.failed === true;
  // A green summary with a bad exit code of the runner's own is red: a coverage floor, or a crash at the end.
  if (stated !== undefined)
    return stated > 0 || (isOwnExitBad && !wasCutOff(exit)) ? "red" : isOwnExitBad ? undefined : "green";
  if (plan?.exit !== "hidden" && exit.failed === false) return "green";
  if (output.neverRan || wasCutOff(exit)) return undefined;
  if (isOwnExitBad || (isOnlyCheck && output.taskFailed && plan?.exit === "hidden")) return "red";
  const isExplained = Boolean(output.test || output.lint || output.typecheck);
  return isExplained || !(output.showsFailure || (exit.failed && plan?.exit === "shared")) ? "unknown" : undefined;
}

function wasCutOff({ code = 0 }: Exit): boolean {
  return NEVER_RAN_EXIT_CODES.includes(code);
}

/** The checks among `runs` whose end is known. `key` stands for a command that named none of them. */
export function concludedChecks(runs: readonly CheckRun[], key: string): Check[] {
  return runs.flatMap(({ passed, ...run }) => (passed === undefined ? [] : [{ ...run, passed, key: run.key ?? key }]));
}
