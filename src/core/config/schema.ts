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
import type { ModelPrice, Settings } from "./settings.js";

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
    enabled: described(flag(), "When off, no detector runs."),
    stuckThreshold: described(count(2), "How many identical calls in a row raise `stuck`."),
    loopWindow: described(count(4, 1000), "How many of the latest calls `loop` searches for a cycle."),
    loopMinRepeats: described(count(2), "How many rounds of one sequence of calls raise `loop`."),
    emptyThreshold: described(count(2), "How many empty replies in a row raise `empty_response`."),
    emptyMaxChars: described(
      amount(0),
      "A reply with more characters than this never counts as empty. With 0, only a blank one does.",
    ),
    silentReplies: described(words(), 'These replies mean "nothing to report", and never count as empty.'),
    errorWindow: described(count(2), "How many of the latest runs `high_error_rate` judges."),
    errorRateThreshold: described(
      z.number(share).check(z.gt(0, share), z.lte(1, share)),
      "When this share of the latest runs has failed, `high_error_rate` is raised.",
    ),
    onAnomaly: described(action(), "What Telltale does after `stuck`, `loop`, `empty_response` or `high_error_rate`."),
    cooldown: described(
      duration(),
      "How long the same anomaly is not listed again. With 0, every alarm is listed and announced.",
    ),
    remindEvery: described(
      duration(),
      "How often a lasting incident is announced again until it is acknowledged. With 0, never.",
    ),
    recoveryRuns: described(count(1), "How many clean runs an incident needs to recover."),
    recoveryTime: described(duration(), "How long an incident must not have shown before it recovers."),
    harmLasts: described(
      duration(),
      "How long an incident of harm stays open, unless a person resolves it. With 0, it recovers like any other.",
    ),
    escalation: block<Settings["health"]["escalation"]>({
      webhookUrl: described(httpUrl(), "`escalate` posts the anomaly to this URL."),
      secret: signing().secret,
      eventType: described(text(), "`escalate` emits an event of this type to listeners."),
    }),
  });
}

function facts(): Schema {
  return block<Settings["facts"]>({
    compareResults: described(
      flag(),
      "When off, a call that is made again counts as a repeat even if its result differs.",
    ),
    ignoreResultFields: described(words(), "These fields are also ignored when results are compared."),
    failure: described(
      choice("careful", "keywords"),
      "With `keywords`, any result that contains one of `failureWords` counts as failed.",
    ),
    failureWords: described(words(), "These words mark a result as failed when `failure` is `keywords`."),
    patientGap: described(duration(), "Repeats at least this far apart count as patient waiting, not as a loop."),
    maxPatientRepeats: described(
      amount(0),
      "How many repeats with little or no pause can count as waiting. With 0, nothing counts as waiting.",
    ),
    maxWait: described(duration(), "How long an agent may wait, with pauses, before its repeats raise a finding."),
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
    kind: described(
      choice("read", "write", "send", "poll", "think"),
      "Says what the tool does, in place of Telltale's guess from its name.",
    ),
    ignoreArgs: described(words(), "These arguments are ignored when calls are compared."),
    approval: described(flag(), "When on, a call without a `guardrail` event raises `missing_approval`."),
    exempt: described(flag(), "When on, the tool's calls never count as repeats."),
  });
}

function agentShape(detectors: readonly DetectorSpec[]): Shape<Omit<Settings, "server">> {
  return {
    preset: described(choice("default", "classic"), "`classic` switches to the plain textbook form of the rules."),
    health: health(),
    facts: facts(),
    detectors: block<object>(Object.fromEntries(detectors.map((spec) => [spec.id, detector(spec)]))),
    tools: described(
      z.record(z.string(), tool()),
      "Sets options for each tool, by its name or by a pattern with `*` and `?`.",
    ),
    guard: block<Settings["guard"]>({
      mode: described(
        choice("observe", "nudge", "enforce"),
        "Limits the guard: `observe` allows everything, and `nudge` never blocks or stops.",
      ),
      nudgesBeforeBlock: described(count(1), "How many nudges a repeated call gets before it is blocked."),
      blocksBeforeStop: described(count(1), "How many blocks stop the run. The last of them is given as the stop."),
    }),
    budget: block<Settings["budget"]>({
      maxToolCallsPerRun: described(amount(0), "How many tool calls a run and its children may make."),
      maxTokensPerRun: described(amount(0), "How many input and output tokens a run and its children may use."),
      maxCostPerRun: described(dollars(), "How many US dollars a run and its children may spend."),
      maxToolCallsPerDay: described(amount(0), "How many tool calls an agent may make in a UTC day."),
      maxTokensPerDay: described(amount(0), "How many tokens an agent may use in a UTC day."),
      maxCostPerDay: described(dollars(), "How many US dollars an agent may spend in a UTC day."),
    }),
    prices: described(
      z.record(
        z.string(),
        block<ModelPrice>({
          input: described(dollars(), "US dollars for a million input tokens."),
          output: described(dollars(), "US dollars for a million output tokens."),
          cacheRead: described(dollars(), "The same for tokens read from the cache. It defaults to `input`."),
          cacheWrite: described(dollars(), "The same for tokens written to the cache. It defaults to `input`."),
        }),
      ),
      "Overrides the built-in prices, by a model's name or by a pattern with `*` and `?`.",
    ),
    expectEvery: described(duration(1), "A longer silence between runs raises `missed_run`."),
    healthScorecard: block<Settings["healthScorecard"]>({
      enabled: described(flag(), "When off, a change of status emits no event."),
      windowSize: described(count(1), "How many of the latest runs are scored."),
      weights: described(
        byScore(() => between(0, 1)),
        "How much each score counts in the composite. The weights must add up to 1.",
      ),
      toolCallRatio: described(
        choice("perSuccess", "perTurn"),
        "Whether the ratio divides tool calls by successful calls (`perSuccess`) or by runs (`perTurn`).",
      ),
      floors: described(
        byScore(() => block<object>({ degraded: between(0, 1), critical: between(0, 1) })),
        "A score below its floor makes the status degraded or critical, whatever the composite.",
      ),
      countsIncidents: described(flag(), "When on, an agent with an unresolved incident is at best degraded."),
      alerts: alerts(),
    }),
    selfHealing: block<Settings["selfHealing"]>({
      enabled: described(flag(), "Restarts a supervised process whose scorecard is critical, unless it is paused."),
      maxRestarts: described(
        count(0),
        "How many restarts are tried. The count resets when the process is healthy, or a person starts it.",
      ),
      backoff: described(
        duration(),
        "How long to wait before the first restart. The wait doubles each time, up to an hour.",
      ),
    }),
    quotas: block<Settings["quotas"]>({
      tokenBudget: described(amount(1), "How many tokens the runs of one scorecard window are meant to use."),
    }),
    memory: block<Settings["memory"]>({
      stalenessThresholdDays: described(between(0, 36_500), "After how many days a memory entry counts as stale."),
    }),
    metrics: block<Settings["metrics"]>({
      errorRateWindow: described(count(1), "How many of the latest calls the tool error rate gauge covers."),
      toolRepetitionThreshold: described(count(2, 1000), "How many identical calls count as a burst."),
      toolRepetitionWindow: described(duration(1), "Identical calls count as a burst only within this time."),
      prefix: described(
        matching(/^[a-zA-Z_]\w*$/, "must be letters, digits and underscores"),
        "The name of every metric starts with this.",
      ),
      maxAgents: described(amount(1), "How many agents get a label of their own."),
      maxTools: described(count(1, 1000), "How many tools of each agent get a label of their own."),
    }),
    notifications: notifications(),
    capture: described(
      choice("masked", "none"),
      "Whether payloads are kept as masked text (`masked`), or only as hashes and counts (`none`).",
    ),
    limits: block<Settings["limits"]>({
      maxLineBytes: described(amount(1), "How many bytes one JSONL line may have, after decompression."),
      maxFileBytes: described(amount(1), "How many bytes a file may have if it must be parsed whole."),
      maxDepth: described(count(4, 1000), "How deeply objects and arrays may be nested."),
      maxNameLength: described(count(1), "How many characters the name of an agent, run, session or tool may have."),
      maxPayloadChars: described(amount(1000), "How many characters of each payload a stored event keeps."),
      maxOpenRuns: described(amount(1), "How many runs one agent may have open at once. Further runs are refused."),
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
