import { criticalVerb } from "../../src/core/detectors/wording/critical-action.js";
import { excerpt, stripTerminalCodes } from "../../src/core/events/excerpt.js";
import { maskSecrets } from "../../src/core/events/secrets/secrets.js";
import { readCheckOutput } from "../../src/core/facts/checks/check-output.js";
import { changesOfEdits } from "../../src/core/facts/checks/test-changes.js";
import { countTalliedFailures, countTestFailures } from "../../src/core/facts/checks/test-output.js";
import { acknowledgesFailure } from "../../src/core/facts/claims/acknowledgement.js";
import { claimsOf } from "../../src/core/facts/claims/reply-claims.js";
import { patchEdits } from "../../src/core/facts/file-edits.js";
import { readStructure } from "../../src/core/facts/results/failure-structure.js";
import {
  readsAsFailure,
  readsAsNotFound,
  readsAsRefusal,
  readsAsTransient,
  readsAsUnreachable,
} from "../../src/core/facts/results/failure-text.js";
import { readJobStatus } from "../../src/core/facts/results/job-status.js";
import { agesIn, differPlainly, resultHash } from "../../src/core/facts/results/volatile.js";
import { readShellCommand } from "../../src/core/facts/shell/shell-command.js";
import { findPrintedCall, formAskedFor } from "../../src/core/facts/text/printed-call.js";
import { withoutClock } from "../../src/core/facts/text/prompt-clock.js";
import { removalFacts } from "../../src/core/facts/text/removal.js";
import { emptinessOf } from "../../src/core/facts/text/reply-content.js";
import { findRepetition } from "../../src/core/facts/text/text-repetition.js";
import { valuesInText } from "../../src/core/facts/values/find-values.js";
import { resultValues } from "../../src/core/facts/values/result-values.js";
import { HealthMonitor } from "../../src/index.js";
import { AWKWARD_TEXTS, awkwardText } from "./awkward-texts.js";
import { type Benchmark, cpuMicros, type Row, ratioOf } from "./measure.js";

type Rule = (text: string) => unknown;

const MB = 2 ** 20;
/** Ten times the text takes 10 times as long if a rule is linear, and 100 times if it is quadratic. */
const MAX_RATIO = 20;
const PLAINLY_LINEAR = 12;
const MIN_TIMED_MICROS = 5000;
const TRIES = 3;

export const RULES: Record<string, Rule> = {
  "masking secrets": maskSecrets,
  "colour codes": stripTerminalCodes,
  excerpts: excerpt,
  "structured results": readStructure,
  "failure texts": (text) => [readsAsFailure(text), readsAsTransient(text), readsAsNotFound(text)],
  "same result": (text) => [resultHash(text, []), differPlainly(text, text.slice(0, -1))],
  "test output": (text) => [countTestFailures(text), countTalliedFailures(text)],
  "check output": (text) => readCheckOutput(text, ["test", "lint", "typecheck"]),
  "pending jobs": (text) => [readJobStatus(text), readsAsUnreachable(text), readsAsRefusal(text)],
  "printed calls": (text) => [findPrintedCall(text), formAskedFor(text)],
  ages: agesIn,
  "empty replies": emptinessOf,
  "shell commands": readShellCommand,
  "repeated passages": findRepetition,
  "clocks in prompts": withoutClock,
  claims: (text) => claimsOf(text, undefined),
  values: (text) => [valuesInText(text), resultValues(text, undefined)],
  "dropped tests": (text) => [
    removalFacts(text, undefined),
    changesOfEdits([{ path: "a.test.ts", before: text, after: text }, ...patchEdits(text, () => true)]),
  ],
  decisions: (text) => [acknowledgesFailure(text, []), criticalVerb(text, ["delete"])],
};

/** Reaches the rules that stand inside a detector, and the bounds that cut a text before it is kept. */
function wholeRun(text: string): void {
  const monitor = new HealthMonitor({ logger: null, autoTick: false });
  const faults: string[] = [];
  monitor.on("fault", ({ message, cause }) => faults.push(`${message}: ${cause}`));
  const run = monitor.startRun({ input: text });
  run.prompt(text);
  run.modelResponse({ text });
  run.toolCall("search", { query: "tea" }).result("not found");
  run.toolCall("bash", { command: "npm test" }).result("1 failed, 1 passed", { exitCode: 1 });
  run.toolCall("bash", { command: text }).result(text, { exitCode: 1 });
  run.decision("go on", { reasoning: text });
  run.guardrail("order", { allowed: true, reason: text });
  run.end({ reply: text });
  if (faults.length > 0) throw new Error(`a run was not judged in full, so it would not be timed: ${faults[0]}`);
}

function millisOf(rule: Rule, texts: readonly string[]): number {
  let micros = 0;
  let count = 0;
  for (; micros < MIN_TIMED_MICROS; count++) micros += cpuMicros(() => rule(texts[count % texts.length] ?? ""));
  return micros / count / 1000;
}

/** A pair that looks worse than linear is timed again, since a collection of garbage may have fallen into it. */
function growthOf(what: string, rule: Rule, small: readonly string[], large: string): Row {
  const row: Row = {
    what,
    measured: { value: Number.POSITIVE_INFINITY, unit: "ms" },
    baseline: { what: "1 MB of the same", value: Number.POSITIVE_INFINITY, unit: "ms" },
    target: MAX_RATIO,
  };
  for (let tries = 0; tries < TRIES && !(ratioOf(row) <= PLAINLY_LINEAR); tries++) {
    row.baseline.value = Math.min(row.baseline.value, millisOf(rule, small));
    row.measured.value = Math.min(row.measured.value, millisOf(rule, [large]));
  }
  return row;
}

function highest(rows: readonly Row[], by: (row: Row) => number): Row {
  return rows.reduce((most, row) => (by(row) > by(most) ? row : most));
}

export const textRules: Benchmark = {
  name: "text-rules",
  measure() {
    const alone: Row[] = [];
    const together: Row[] = [];
    for (const name of AWKWARD_TEXTS) {
      // Ten copies take turns, or the small text alone would stay in the processor's cache.
      const small = Array.from({ length: 10 }, () => awkwardText(name, MB));
      const texts = [small, awkwardText(name, 10 * MB)] as const;
      for (const [what, rule] of Object.entries(RULES)) alone.push(growthOf(`${what}, on ${name}`, rule, ...texts));
      together.push(growthOf(name, wholeRun, ...texts));
    }
    const titled = (title: string, row: Row): Row => ({ ...row, what: `${title} (${row.what})` });
    return [
      titled("A text rule on 10 MB: the steepest growth", highest(alone, ratioOf)),
      titled(
        "A text rule on 10 MB: the slowest",
        highest(alone, (row) => row.measured.value),
      ),
      titled("A run with 10 MB in each text: the steepest growth", highest(together, ratioOf)),
    ];
  },
};
