import type { AnyEvent } from "../../../../core/events/event.js";
import type { Json } from "../../../../core/events/json.js";
import { maskJson } from "../../../../core/events/secrets/secrets.js";
import { sealSlice } from "../../../../core/events/slice.js";
import { createHistory, startCall } from "../../../../core/facts/call-history.js";
import { factsAheadOfRun } from "../../../../core/facts/results/result-facts.js";
import { retrievalScore } from "../../../../core/facts/text/text-facts.js";
import {
  type Activity,
  hasKind,
  type Meaning,
  type RequestedCall,
  type ReturnedResult,
  resultFields,
  resultOf,
} from "../activity.js";
import type { Withholder } from "./withheld-text.js";

/** A span as `capture: none` lets it be stored: its names and counts, and a placeholder for each text. */
export function withholdSpan(span: Activity, withholder: Withholder): Activity {
  const { meaning, error, slice, ...envelope } = span;
  const errorForms = (): ReturnType<Withholder["seal"]> => ({
    // Any span may turn out to be the root, whose error is its run's.
    ...withholder.seal({ type: "run_end", status: "error", error }),
    ...withholder.seal({ type: "error", message: error }),
    ...(meaning.kind === "guardrail" && withholder.seal(guardrailOf(meaning, span))),
    ...(hasKind(span, "tool") && sealResult(span.meaning, resultOf(span), withholder)),
  });
  return {
    ...maskNames(envelope),
    slice: slice && sealSlice(slice, false),
    error: withholder.placeholder(error, errorForms),
    meaning: withholdMeaning(span, withholder),
  };
}

function withholdMeaning(span: Activity, withholder: Withholder): Meaning {
  const { meaning } = span;
  switch (meaning.kind) {
    case "agent":
    case "chain": {
      const { input: _input, reply: _reply, ...names } = meaning;
      return { ...maskNames(names), ...withholder.wordsOf(meaning) };
    }
    case "model": {
      const { system: _system, input: _input, text: _text, reasoning: _reasoning, ...rest } = meaning;
      const { settings, calls, results, ...names } = rest;
      return {
        ...maskNames(names),
        ...withholder.wordsOf(meaning),
        settings: withholder.within(settings as Json | undefined, { type: "model_response", settings }),
        calls: calls?.map((call) => withholdCall(call, withholder)),
        results: results?.map(({ output, asked, ...result }) => ({
          ...maskNames(result),
          output: withholder.placeholder(output, () =>
            sealResult(asked ?? { tool: result.tool ?? "" }, { ...result, output }, withholder),
          ),
        })),
      };
    }
    case "tool": {
      const { output, args: _args, ...names } = meaning;
      const result = { ...resultOf({ ...span, meaning }), output };
      const withheld = withholder.placeholder(output, () => sealResult(meaning, result, withholder));
      return { ...maskNames(names), ...withholdCall(meaning, withholder), output: withheld };
    }
    case "retrieval": {
      const { kind, source, content } = meaning;
      const event = { type: kind, source, content, score: meaning.score };
      return {
        kind,
        source: withholder.within(source, event),
        content: withholder.within(content, event),
        score: retrievalScore(event),
      };
    }
    case "guardrail": {
      const event = guardrailOf(meaning, span);
      return {
        ...meaning,
        action: withholder.within(meaning.action, event),
        reason: withholder.within(meaning.reason, event),
      };
    }
    case "compaction":
    case "handoff":
    case "other":
      return maskNames(meaning);
  }
}

function guardrailOf(meaning: Extract<Meaning, { kind: "guardrail" }>, { outcome, error }: Activity): AnyEvent {
  const { action, allowed = outcome !== "error", reason = error } = meaning;
  return { type: "guardrail", action, allowed, reason };
}

function withholdCall({ tool, id, args, toolKind }: RequestedCall, withholder: Withholder): RequestedCall {
  const withheld = withholder.placeholder(args, () => withholder.seal({ type: "tool_call", tool, args, toolKind }));
  return { ...maskNames({ tool, id }), args: withheld };
}

function sealResult(
  { tool, args, toolKind }: RequestedCall,
  result: ReturnedResult,
  withholder: Withholder,
): ReturnType<Withholder["seal"]> {
  const { settings } = withholder.rules;
  // An output is read beside the words of its call, which a call under `capture: none` does not keep.
  const call = startCall(createHistory(), { type: "tool_call", tool, args, toolKind }, 1, false, {
    ...settings,
    capture: "masked",
  });
  const event = { type: "tool_result" as const, ...resultFields(result) };
  return withholder.seal(event, factsAheadOfRun(event, call, settings.facts));
}

function maskNames<Names extends object>(names: Names): Names {
  const masked = Object.entries(names).map(([name, value]) => [name, value && maskJson(value)]);
  return Object.fromEntries(masked);
}
