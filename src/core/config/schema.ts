import * as z from "zod/mini";
import type { DetectorSpec, OptionSpec } from "./option-spec.js";
import {
  action,
  amount,
  between,
  block,
  choice,
  count,
  described,
  dollars,
  duration,
  flag,
  httpUrl,
  matching,
  type Schema,
  type Shape,
  text,
  words,
} from "./schema-parts.js";
import { alerts, notifications, server, signing } from "./server-schema.js";
import type { Settings } from "./settings.js";

export type { Schema };

function byScore(schema: () => Schema): Schema {
  return block<Settings["healthScorecard"]["weights"]>({
    reliability: schema(),
    efficiency: schema(),
    memoryHygiene: schema(),
  });
}

function health(): Schema {
  const share = { error: "must be a number above 0 and at most 1" };
  return block<Settings["health"]>({
    enabled: described(flag(), "Off, no detector runs."),
    stuckThreshold: described(count(2), "Same calls in a row that make stuck."),
    loopWindow: described(count(4, 1000), "Recent calls in which loop looks."),
    loopMinRepeats: described(count(2), "Rounds of a sequence that make loop."),
    emptyThreshold: described(count(2), "Empty replies in a row that make empty_response."),
    emptyMaxChars: described(amount(0), "The longest reply that can count as empty. 0 counts only a blank one."),
    silentReplies: described(words(), 'Replies that mean "nothing to report".'),
    errorWindow: described(count(2), "Recent runs that high_error_rate judges."),
    errorRateThreshold: described(
      z.number(share).check(z.gt(0, share), z.lte(1, share)),
      "The share of failed runs that makes high_error_rate.",
    ),
    onAnomaly: described(action(), "What follows stuck, loop, empty_response and high_error_rate."),
    cooldown: described(duration(), "How long the same anomaly is not reported again. 0 reports every time."),
    escalation: block<Settings["health"]["escalation"]>({
      webhookUrl: described(httpUrl(), "Where escalate posts the anomaly."),
      secret: signing().secret,
      eventType: described(text(), "The event that escalate emits to listeners."),
    }),
  });
}

function facts(): Schema {
  return block<Settings["facts"]>({
    compareResults: described(flag(), "Off, a repeated call is a repeat whatever it returned."),
    ignoreResultFields: described(words(), "More fields to leave out when results are compared."),
    failure: described(
      choice("careful", "keywords"),
      "With keywords, any result that holds one of failureWords has failed.",
    ),
    failureWords: described(words(), "The words that fail a result when failure is keywords."),
    patientGap: described(duration(), "Repeats at least this far apart are patient waiting."),
    maxPatientRepeats: described(
      amount(0),
      "How many repeats with little or no pause are let pass as waiting. 0 ignores waiting.",
    ),
    maxWait: described(duration(), "How long an agent may wait, with pauses, before that is a finding."),
  });
}

function option(spec: OptionSpec): Schema {
  if (typeof spec.default === "boolean") return flag();
  if (typeof spec.default === "string") return text();
  if (Array.isArray(spec.default)) return words();
  if (spec.unit === "duration") return duration(spec.min);
  if (spec.unit === "count" || (spec.unit === undefined && Number.isInteger(spec.default))) {
    return count(spec.min ?? 0, spec.max ?? Number.MAX_SAFE_INTEGER);
  }
  return between(spec.min ?? 0, spec.max ?? (spec.unit === "fraction" ? 1 : Number.MAX_SAFE_INTEGER));
}

function detector({ summary, options = {} }: DetectorSpec): Schema {
  const own = Object.entries(options).map(([key, spec]) => [key, described(option(spec), spec.description)]);
  const shared = { enabled: flag(), severity: choice("high", "medium", "low"), action: action() };
  return described(block<object>({ ...shared, ...Object.fromEntries(own) }), summary);
}

function tool(): Schema {
  return block<Settings["tools"][string]>({
    kind: described(choice("read", "write", "send", "poll", "think"), "What the tool does."),
    ignoreArgs: described(words(), "Arguments that do not make a call different."),
    approval: described(flag(), "A call needs a guardrail event."),
    exempt: described(flag(), "Its calls are never counted as repeats."),
  });
}

function agentShape(detectors: readonly DetectorSpec[]): Shape<Omit<Settings, "server">> {
  return {
    preset: described(choice("default", "classic"), "classic is the plain textbook form of the rules."),
    health: health(),
    facts: facts(),
    detectors: block<object>(Object.fromEntries(detectors.map((spec) => [spec.id, detector(spec)]))),
    tools: described(z.record(z.string(), tool()), "By tool name, or by a pattern with * and ?."),
    guard: block<Settings["guard"]>({
      mode: described(choice("observe", "nudge", "enforce"), "observe allows all, and nudge never blocks or stops."),
      nudgesBeforeBlock: described(count(1), "Nudges about a call before it is blocked."),
      blocksBeforeStop: described(count(1), "The block with this number is a stop."),
    }),
    budget: block<Settings["budget"]>({
      maxToolCallsPerRun: described(amount(0), "Tool calls of a run and its children."),
      maxTokensPerRun: described(amount(0), "Input and output tokens of a run and its children."),
      maxCostPerRun: described(dollars(), "US dollars for a run and its children."),
      maxToolCallsPerDay: described(amount(0), "Tool calls of an agent in a UTC day."),
      maxTokensPerDay: described(amount(0), "Tokens of an agent in a UTC day."),
      maxCostPerDay: described(dollars(), "US dollars for an agent in a UTC day."),
    }),
    expectEvery: described(duration(1), "The longest time that the agent may be silent between runs."),
    healthScorecard: block<Settings["healthScorecard"]>({
      enabled: described(flag(), "Off, a change of status emits no event."),
      windowSize: described(count(1), "Recent runs that are scored."),
      weights: described(
        byScore(() => between(0, 1)),
        "They must add up to 1.",
      ),
      toolCallRatio: described(choice("perSuccess", "perTurn"), "Calls divided by successful calls, or by runs."),
      floors: described(
        byScore(() => block<object>({ degraded: between(0, 1), critical: between(0, 1) })),
        "Lets one score below a floor worsen the status.",
      ),
      alerts: alerts(),
    }),
    selfHealing: block<Settings["selfHealing"]>({
      enabled: described(flag(), "Restarts a supervised process whose scorecard is critical, unless it is paused."),
      maxRestarts: described(count(0), "Restarts until it is healthy again, or a person starts it."),
      backoff: described(duration(), "The wait before the first restart. It doubles, up to an hour."),
    }),
    quotas: block<Settings["quotas"]>({ tokenBudget: described(amount(1), "Tokens for one scorecard window.") }),
    memory: block<Settings["memory"]>({
      stalenessThresholdDays: described(between(0, 36_500), "The age at which a memory entry is stale."),
    }),
    metrics: block<Settings["metrics"]>({
      errorRateWindow: described(count(1), "Recent calls in the tool error rate gauge."),
      toolRepetitionThreshold: described(count(2, 1000), "Same calls that make a burst."),
      toolRepetitionWindow: described(duration(1), "The time in which they make it."),
      prefix: described(
        matching(/^[a-zA-Z_]\w*$/, "must be letters, digits and underscores"),
        "Starts the name of every metric.",
      ),
      maxAgents: described(amount(1), "Agents that get a label of their own."),
      maxTools: described(count(1, 1000), "Tools of each agent that get a label of their own."),
    }),
    notifications: notifications(),
    capture: described(choice("masked", "none"), "What is kept of payloads: masked text, or only hashes and counts."),
    limits: block<Settings["limits"]>({
      maxLineBytes: described(amount(1), "One JSONL line, after decompression."),
      maxFileBytes: described(amount(1), "A file that must be parsed whole."),
      maxDepth: described(count(4, 1000), "Levels of nested objects and arrays."),
      maxNameLength: described(count(1), "Characters in the name of an agent, run, session or tool."),
      maxPayloadChars: described(amount(1000), "Characters kept of each payload in a stored event."),
    }),
  };
}

export function configSchema(detectors: readonly DetectorSpec[]): Schema {
  const shape = agentShape(detectors);
  return block<object>({
    $schema: text(),
    ...shape,
    server: server(),
    agents: described(z.record(z.string(), block<object>(shape)), "Overrides any block for one agent."),
  });
}
