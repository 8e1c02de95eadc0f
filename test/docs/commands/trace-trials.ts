// What the examples of the commands for past runs must do.
import { expect } from "vitest";
import { TRACE_FILES } from "./trace-files.js";
import type { Trial, Trials } from "./trial.js";

const prints =
  (pattern: RegExp, status = 0): Trial =>
  async ({ line, terminal }) =>
    expect((await terminal({ files: TRACE_FILES }).run(line, { status })).stdout).toMatch(pattern);

const writes =
  (file: string, pattern: RegExp, status = 0): Trial =>
  async ({ line, terminal }) => {
    const { run, read } = terminal({ files: TRACE_FILES });
    await run(line, { status });
    expect(read(file)).toMatch(pattern);
  };

const findsTheStuckRun = prints(/^\S+\.jsonl:\d+ +medium +stuck$/m, 1);
const readsTheTranscript = prints(/ 1 run in 1 file/);
// A medium finding does not fail it.
const listsTheFindingAndPasses = prints(/^\{.*"findings":\[\{.*"type":"stuck"/);
const suggestsAThreshold = writes("suggested.yaml", /^ {2}stuckThreshold: 4$/m);
const convertsEveryRun = writes("events.jsonl", /"run":"order-17".*"run":"4f2a9c".*"run":"order-18"/s);

export const TRACE_TRIALS: Trials = {
  "telltale scan ./traces": findsTheStuckRun,
  "telltale scan traces/": findsTheStuckRun,
  "telltale scan ./my-traces": findsTheStuckRun,
  "npx --no-install telltale scan ./traces": findsTheStuckRun,
  "telltale scan": readsTheTranscript,
  "telltale scan --since 24h": readsTheTranscript,
  "telltale scan run.jsonl --format json --fail-on high": listsTheFindingAndPasses,
  "telltale scan ./traces --since 24h --fail-on high --format json": listsTheFindingAndPasses,
  "npx --no-install telltale scan traces --format sarif > telltale.sarif": writes(
    "telltale.sarif",
    /"ruleId": ?"stuck"/,
    1,
  ),
  "telltale scan --help": prints(/^Usage: telltale scan /),

  "telltale report run.jsonl": prints(/^# .*3 times in a row/s),
  "telltale report ./traces --run 4f2a -o report.html": writes(
    "report.html",
    /^<!doctype html>(?!.*order-17).*3 times in a row/is,
  ),

  "telltale convert spans.pb": prints(/^\{(?=.*"type":"run_start")(?=.*"agent":"traced")/),
  "telltale convert ./traces -o events.jsonl": convertsEveryRun,
  "telltale convert ./traces -o events.jsonl --max-payload 20000": convertsEveryRun,

  // By their own status, all the runs succeeded.
  "telltale backtest ./traces --labels labels.csv": prints(/^ +stuck +0 +1 /m),
  "telltale backtest ./traces --config now.yaml --against new.yaml": prints(/tuesday\.jsonl .* -stuck/),
  "telltale backtest ./traces --config telltale.yaml --against stricter.yaml": prints(/wednesday\.jsonl .* \+stuck/),
  "telltale backtest ./good-traces --suggest > suggested.yaml": suggestsAThreshold,
  "telltale backtest ./good-traces --suggest --max-false-alarms 2% > suggested.yaml": suggestsAThreshold,

  "telltale compare before/ after/": prints(/^Too few runs to tell$.*runs with stuck +0% +100%/ms),
  "telltale compare before/ after/ --format markdown > comment.md": writes(
    "comment.md",
    /^\| runs with stuck \| 0% \| 100% /m,
  ),

  "telltale explain": prints(/^stuck +medium .*^false_success +high /ms),
  "telltale explain repeated_failure": prints(/^repeated_failure +medium.*Fires when/s),
};
