import type { Exit, PlannedCheck } from "../checks/checks.js";
import type { FactTypes } from "../stored-facts.js";
import { wordSet } from "../text/words.js";

/** What a reply may claim and a call may do, beside the checks and the outward actions that have facts of their own. */
export type DeedKind = "build" | "commit" | "push" | "pull_request" | "fetch" | "upload";

const DEEDS: readonly DeedKind[] = ["build", "commit", "push", "pull_request", "fetch", "upload"];

/** A deed that a call's command or tool names. `exit` tells what the call's exit code says of it. */
export interface PlannedDeed {
  kind: DeedKind;
  exit: PlannedCheck["exit"];
}

/** Without `isDone`, nothing shows how it ended. */
export interface DeedResult {
  kind: DeedKind;
  isDone?: boolean;
}

export const PLANNED_DEED_TYPES: FactTypes<PlannedDeed> = { kind: DEEDS, exit: ["own", "shared", "hidden"] };
export const DEED_RESULT_TYPES: FactTypes<DeedResult> = { kind: DEEDS, isDone: "boolean" };

/** These make commits on some occasions only. */
const MAY_COMMIT = wordSet("merge rebase cherry-pick revert am pull");
const BUILDERS = wordSet("npm pnpm yarn bun go cargo dotnet swift vite next bazel zig mise just task make cmake");
/** These compile the code before they check it. */
const COMPILES = /^(?:go|cargo|dotnet|swift|zig) (?:test|vet|clippy|check)$/;

/** What a program does with these arguments. `command` is its subcommand. */
export function deedOfCommand(program: string, command: string, args: readonly string[]): Partial<PlannedDeed> {
  if (args.includes("--dry-run") || args.includes("--help")) return {};
  if (program === "git") {
    if (command === "commit" || command === "push") return { kind: command };
    if (command === "fetch" || command === "clone") return { kind: "fetch", exit: "hidden" };
    return MAY_COMMIT.has(command) ? { kind: "commit", exit: "hidden" } : {};
  }
  if (program === "gh" || program === "glab")
    return /^[pm]r create$/.test(`${command} ${args[1]}`) ? { kind: "pull_request" } : {};
  if (program === "curl" || program === "wget") return { kind: "fetch" };
  if (program === "rsync") return { kind: "upload", exit: "hidden" };
  if (COMPILES.test(`${program} ${command}`)) return { kind: "build", exit: "hidden" };
  return BUILDERS.has(program) && (command === "run" ? args[1] : command) === "build" ? { kind: "build" } : {};
}

/** `words` are those of the tool's name. */
export function deedOfTool(words: string): DeedKind | undefined {
  if (/\b(?:create|open)\b.*\b(?:pr|(?:pull|merge) request)$/.test(words)) return "pull_request";
  if (/^(?:git |create |make )?commit(?: changes| files| all)?$/.test(words)) return "commit";
  if (/^(?:git )?push(?: changes| files| branch| commits?)?$/.test(words)) return "push";
  if (/^(?:run )?(?:build|compile)(?: project)?$/.test(words)) return "build";
  return /^(?:\w+ )?upload\b/.test(words) && !/^(?:get|list|check|delete)\b/.test(words) ? "upload" : undefined;
}

/** What git, gh and build tools print. It counts where a pipe or a later command hides the exit code. */
const MARKS: Partial<Record<DeedKind, { done?: RegExp; failed: RegExp }>> = {
  commit: {
    done: /^\[[^\]\n]{1,200} [\da-f]{7,40}\] /m,
    failed:
      /failed to write commit|\b(?:hook|script) (?:failed|exited)|^- exit code: [1-9]|Aborting commit|Author identity unknown|Committing is not possible/m,
  },
  push: {
    done: /^ [ *+] (?:[\da-f]{7,40}\.{2,3}[\da-f]{7,40}|\[new \w+\]) |^Everything up-to-date/m,
    failed:
      /^error: failed to push|^ ! \[|^fatal: (?:unable to access|[Cc]ould not read|Authentication failed|The current branch|No configured push)/m,
  },
  build: { failed: /^error: could not compile|^Build FAILED|^Failed to compile|^error during build/m },
  pull_request: { done: /\/(?:pull|merge_requests)\/\d/, failed: /^(?:pull request create failed|aborted: )/m },
};
/** The work is in a commit already. */
const NOTHING_TO_COMMIT = /^nothing to commit\b/m;

export function judgeDeeds(planned: readonly PlannedDeed[], output: string, { failed }: Exit): DeedResult[] {
  return planned.map(({ kind, exit }) => {
    const marks = MARKS[kind];
    if (marks?.done?.test(output) || (exit !== "hidden" && failed === false)) return { kind, isDone: true };
    if (kind === "commit" && NOTHING_TO_COMMIT.test(output)) return { kind };
    return marks?.failed.test(output) || (exit === "own" && failed) ? { kind, isDone: false } : { kind };
  });
}
