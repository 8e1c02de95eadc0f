import { excerpt } from "../events/excerpt.js";
import { hashJson } from "../events/hash.js";
import { remember, slide } from "../facts/bounded.js";
import { describeCall } from "../facts/call.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { FAILING } from "./cause.js";
import { lacksArguments, lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface Failure {
  step: number;
  attempt: number;
  key: string;
}

interface ToolRecord {
  calls: number;
  /** The failures since the tool's last success, by error. */
  byError: Map<string, Failure[]>;
}

interface State {
  tools: Map<string, ToolRecord>;
  /** Each call's failures since the last change. `way` is how it failed, and a new way starts a new list. */
  byCall: Map<string, { failures: Failure[]; changes: number; cause: string; way?: string }>;
  episodes: Map<string, { failures: number; recentSteps: number[] }>;
}

const MAX_TRACKED = 256;
const MAX_FAILURES = 100;
const GUESSES_FACTOR = 2;

export const repeatedFailure = defineDetector({
  id: "repeated_failure",
  severity: "medium",
  group: FAILING,
  summary: "A tool keeps failing, and the agent does not change what matters",
  rule: "A tool fails `sameCallFailures` times in the same way on the same call with no change between, or gives the same non-empty error to `differentCalls` different calls with no success of its own between. Errors that differ only in the argument that they quote are the same, but it takes twice as many unless they deny access. A red check is no tool failure, and patient retries of an error that may pass are left alone.",
  advice: "Fix the cause that the error names, or make the error say what to do instead.",
  wrongWhen:
    "A flaky service is retried at once, or a look-up answers a series of fair guesses with one fixed error. Retry inside the tool, or set `exempt: true` for it under `tools`.",
  options: {
    sameCallFailures: {
      default: 2,
      min: 2,
      max: MAX_FAILURES,
      description: "How many failures of the same call raise a finding.",
    },
    differentCalls: {
      default: 3,
      min: 2,
      max: MAX_FAILURES,
      description: "How many different calls that fail with the same error raise a finding.",
    },
    anyCall: {
      default: false,
      description: "When on, all of a tool's failures in a run count, whatever the call or the error.",
    },
  },
  lacks: (coverage) => lacksResults(coverage) ?? lacksArguments(coverage),
  stateScope: "toolHistory",
  state: (): State => ({ tools: new Map(), byCall: new Map(), episodes: new Map() }),
  on: {
    callFinished(finished, { state, options, report }) {
      const { call, result, blocked, waiting } = finished;
      if (blocked || call.exempt) return;
      const tool =
        state.tools.get(call.tool) ?? remember(state.tools, call.tool, { calls: 0, byError: new Map() }, MAX_TRACKED);
      tool.calls++;
      if (!result.failed) {
        if (!options.anyCall) tool.byError.clear();
        state.byCall.delete(call.facts.key ?? "");
        return;
      }
      const failure: Failure = { step: call.step, attempt: call.attempt, key: call.facts.key ?? `${call.step}` };
      const errorKey = options.anyCall ? "any" : result.error && result.hash;
      const alike = errorKey ? addTo(tool.byError, errorKey, failure) : [];
      const quoting = result.error && result.generalHash ? addTo(tool.byError, `~${result.generalHash}`, failure) : [];
      const same = options.anyCall ? undefined : sameCallFailures(state, finished, failure);
      if (waiting === "patient") return;

      const onSameCall = same !== undefined && hasDistinct(same.failures, "attempt", options.sameCallFailures);
      const onOthers = options.anyCall
        ? hasDistinct(alike, "attempt", options.sameCallFailures)
        : hasDistinct(alike, "key", options.differentCalls) && hasDistinct(alike, "attempt", options.differentCalls);
      // An error about its own argument, such as a missing file, may answer a fair guess. A denial seldom does.
      const enough = options.differentCalls * (result.denied ? 1 : GUESSES_FACTOR);
      const onQuoting = hasDistinct(quoting, "key", enough) && hasDistinct(quoting, "attempt", enough);
      if (!onSameCall && !onOthers && !onQuoting) return;

      const others = onOthers ? alike : onQuoting ? quoting : [];
      const sharedError = (onOthers ? errorKey : result.generalHash) ?? "";
      const subject = hashJson([call.tool, onSameCall ? same.cause : sharedError]);
      const steps = [...(onSameCall ? same.failures : []), ...others].map((each) => each.step);
      const failures = countFailures(state, subject, steps);
      const cause = result.error ? `: ${result.error}` : ".";
      const what =
        onSameCall && failures === same.failures.length
          ? `${describeCall(call)} failed ${failures} times with nothing changed in between${cause}`
          : `\`${excerpt(call.tool)}\` failed ${failures} times${options.anyCall || !result.error ? "" : " with the same error"}${cause}`;
      report({
        subject,
        cause: { tool: call.tool, error: result.pattern },
        steps,
        count: failures,
        description: what,
        evidence: {
          tool: call.tool,
          attempts: tool.calls,
          failures,
          error: result.error,
          lastCall: describeCall(call, 200).slice(1, -1),
        },
        nudge: `${what}\nRead the error and remove its cause first, try a different approach, or tell the user what is in the way.`,
      });
    },
  },
});

function addTo(byError: Map<string, Failure[]>, errorKey: string, failure: Failure): Failure[] {
  const failures = byError.get(errorKey) ?? remember(byError, errorKey, [], 64);
  slide(failures, failure, MAX_FAILURES);
  return failures;
}

function sameCallFailures(
  { byCall }: State,
  { call, result, changesBefore, changed }: FinishedCall,
  failure: Failure,
): { failures: Failure[]; cause: string } | undefined {
  const { key } = call.facts;
  if (key === undefined) return undefined;
  const earlier = byCall.get(key);
  const cause = result.error ? (result.hash ?? key) : key;
  const way = `${result.exitCode} ${result.cause}`;
  const goesOn = earlier?.changes === changesBefore && (earlier.way ?? way) === way;
  const record = goesOn ? earlier : { failures: [], changes: 0, cause, way };
  // A change made by the failing call itself does not count as a change between it and its repeat.
  record.changes = changesBefore + (changed ? 1 : 0);
  slide(record.failures, failure, MAX_FAILURES);
  return remember(byCall, key, record, MAX_TRACKED);
}

function hasDistinct(failures: readonly Failure[], field: "attempt" | "key", count: number): boolean {
  return new Set(failures.map((failure) => failure[field])).size >= count;
}

/** Counts each step once, although both halves of the rule can report the same failure. */
function countFailures({ episodes }: State, subject: string, steps: readonly number[]): number {
  const episode = episodes.get(subject) ?? remember(episodes, subject, { failures: 0, recentSteps: [] }, MAX_TRACKED);
  for (const step of steps) {
    if (episode.recentSteps.includes(step)) continue;
    episode.failures++;
    slide(episode.recentSteps, step, 3 * MAX_FAILURES);
  }
  return episode.failures;
}
