/** In each, the first group is the count of problems. A summary without one is clean. */
const LINT_SUMMARY = new RegExp(
  `^(?:${[
    // golangci-lint
    "(\\d{1,9}) issues?[.:]\\r?$",
    // ESLint, Stylelint
    "[✖⚠] \\d{1,9} problems? \\((\\d{1,9}) errors?",
    // Oxlint
    "Found \\d{1,9} warnings? and (\\d{1,9}) errors?",
    // RuboCop
    "\\d{1,9} files? inspected, (?:no|(\\d{1,9})) offenses? detected\\r?$",
    // Ruff, Biome
    "All checks passed!|Found \\d{1,9} errors? \\(\\d{1,9} fixed, (\\d{1,9}) remaining",
  ].join("|")})`,
  "gm",
);
/** Ruff and Biome print this count, but so may any script. */
const PLAIN_COUNT = /^Found (\d{1,9}) errors?\.\r?$/gm;
const TYPE_SUMMARY = new RegExp(
  `^(?:${[
    // mypy, and tsc with --pretty
    "Found (\\d{1,9}) errors? in (?:\\d{1,9} files?|the same file|\\S{1,200}\\.[cm]?tsx?:)|Success: no issues found",
    // Pyright
    "(\\d{1,9}) errors?, \\d{1,9} warnings?, \\d{1,9} (?:information|note)",
  ].join("|")})`,
  "gm",
);
const WATCHER_COUNT = /Found (\d{1,9}) errors?\. Watching for file changes/g;
const TSC_ERROR = /^\S{1,200}\(\d{1,7},\d{1,4}\): error TS\d/gm;

/** The problems that a linter's summary states: 0 for a clean one, and undefined when there is none. */
export function countLintFailures(output: string): number | undefined {
  return totalOf(output, LINT_SUMMARY);
}

/** The problems in a tally that is too loose to tell that a linter ran. */
export function countTalliedProblems(output: string): number | undefined {
  return totalOf(output, PLAIN_COUNT);
}

/** The errors that a type checker states. In watch mode, only the latest count is used. */
export function countTypeErrors(output: string): number | undefined {
  if (!output.includes(" error") && !output.includes("Success: ")) return undefined;
  const watched = [...output.matchAll(WATCHER_COUNT)].at(-1);
  if (watched) return Number(watched[1]);
  return totalOf(output, TYPE_SUMMARY) ?? output.match(TSC_ERROR)?.length;
}

function totalOf(output: string, summary: RegExp): number | undefined {
  let total: number | undefined;
  for (let match = summary.exec(output); match; match = summary.exec(output)) {
    total = (total ?? 0) + Number(match.slice(1).find(Boolean) ?? 0);
  }
  return total;
}
