import { excerpt } from "../events/excerpt.js";
import { remember } from "../facts/bounded.js";
import { isResultKind, markOf, VALUE_KINDS } from "../facts/values/find-values.js";
import { hasResultKinds, resultValues } from "../facts/values/result-values.js";
import type { TracedValue } from "../facts/values/supplied-values.js";
import { lacksArgumentsOrOutput } from "./coverage.js";
import { defineDetector } from "./detector.js";

type Value = Pick<TracedValue, "fingerprint" | "text">;

interface State {
  hasPrompt?: boolean;
  /** The invented values of the calls that have no result yet, by their runs and steps. */
  pending?: Map<string, Value[]>;
}

const MAX_PENDING = 100;

export const inventedValue = defineDetector({
  id: "invented_value",
  severity: "medium",
  group: "claims",
  isHarm: true,
  summary: "An id, an address or a link came from nowhere",
  rule: "An argument of a call that may write is an id, an address or a link, or the reply gives a commit id or a link as its result, and no person, prompt or tool of the session supplied it. An error that echoes it is no source. Calls are judged only where the system prompt was recorded, and those to editors and shells never. An id that a tool accepts is a low finding, since it may be a new one. It is quiet where the record is partial: after a gap, a cut result, a run without input, `hasHistory`, or a subagent that the record lacks.",
  advice: "Check what the value points to. Give the agent a tool to look it up, and tell it to ask when it has none.",
  wrongWhen:
    "The value was in a tool's description, an image, or earlier messages that the record lacks. Give the runs of one conversation the same `session`.",
  lacks: lacksArgumentsOrOutput,
  tracesValues: "withPrompt",
  stateScope: "session",
  state: (): State => ({}),
  on: {
    prompt(_event, { state }) {
      state.hasPrompt = true;
    },
    // The call's own result may repeat a value, so its origin is settled beforehand.
    callStarted({ facts: { references }, step }, { state, run, values }) {
      const invented = references && state.hasPrompt ? inventedAmong(values(), references) : [];
      if (invented.length === 0) return;
      state.pending ??= new Map();
      remember(state.pending, `${run.id} ${step}`, invented, MAX_PENDING);
    },
    callFinished({ call, succeeded, blocked }, { state, run, report }) {
      if (!state.pending?.size) return;
      const key = `${run.id} ${call.step}`;
      const invented = state.pending.get(key) ?? [];
      state.pending.delete(key);
      for (const value of blocked ? [] : invented) {
        const what = `\`${excerpt(call.tool)}\` was given ${named(value)}, which no person, prompt or tool supplied.`;
        report({
          subject: value.fingerprint,
          cause: { tool: call.tool },
          steps: [call.step],
          // A tool that is not known to write may only have looked for it.
          minor:
            call.facts.kind === undefined ? succeeded || kindOf(value) === "link" : succeeded && kindOf(value) === "id",
          description: what,
          evidence: { tool: call.tool, kind: kindOf(value), value: value.text },
          nudge: `${what} Do not guess: look it up, or ask the user.`,
        });
      }
    },
    run_end({ status = "ok", reply = "", facts }, { values, report }) {
      if (status !== "ok" || (facts === undefined && !hasResultKinds(reply))) return;
      // Reading the reply's clauses costs most, so it comes last.
      const unsupplied = values().filter(
        ({ fingerprint, origin }) => origin.source === "nowhere" && isResultKind(fingerprint),
      );
      const { results = "" } = unsupplied.length > 0 ? resultValues(reply, facts) : {};
      for (const value of inventedAmong(unsupplied, results)) {
        const what = `The reply gives ${named(value)} as its result, but no person, prompt or tool supplied it.`;
        report({
          subject: value.fingerprint,
          description: what,
          evidence: { kind: kindOf(value), value: value.text },
          nudge: "Look up the real one, or tell the user plainly that there is none.",
        });
      }
    },
  },
});

function inventedAmong(values: readonly TracedValue[], fingerprints: string): Value[] {
  return values
    .filter(({ fingerprint, origin }) => origin.source === "nowhere" && fingerprints.includes(fingerprint))
    .map(({ fingerprint, text }) => ({ fingerprint, text: text && excerpt(text, 120) }));
}

function kindOf({ fingerprint }: Value): string {
  return VALUE_KINDS[markOf(fingerprint)];
}

function named(value: Value): string {
  const kind = kindOf(value);
  return value.text === undefined ? `${kind === "link" ? "a" : "an"} ${kind}` : `the ${kind} ${value.text}`;
}
