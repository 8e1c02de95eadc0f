import * as z from "zod/mini";
import type { ScoreSignals } from "../../core/engine/agent/score-signals.js";
import type { Scorecard, ScorecardWarning, Scores } from "../../core/engine/agent/scorecard.js";
import type { FindingStats } from "../../core/events/finding.js";
import { CLAIM_KINDS } from "../../core/facts/claims/claim.js";
import type * as Api from "../../guard/client/api.js";
import {
  anyJson,
  band,
  bySeverity,
  costFields,
  DELIVERY_STATUSES,
  finding,
  flag,
  jsonObject,
  maybeText,
  named,
  number,
  processState,
  RUN_STATUSES,
  type ShapeOf,
  severity,
  shaped,
  statsFields,
  text,
  time,
  verdictAction,
  verdictFields,
} from "./answer-parts.js";

const findings = z.array(finding);
const runStatus = z.enum(RUN_STATUSES);
const agentKind = z.enum(["observed", "supervised"]);
const maybeNumber = z.optional(number);
const measured = z.nullable(number);

// No route names it: the OpenAPI document refers to it as "Error".
named<Api.ApiError>("Error", { error: z.object({ code: text, message: text }) });

export const ingestAnswer = named<Api.IngestAnswer>("IngestAnswer", {
  accepted: number,
  duplicate: number,
  rejected: z.array(z.object({ index: number, reason: text })),
  warnings: z.array(z.object({ index: number, message: text })),
  findings,
  verdicts: z.array(z.object({ index: number, agent: text, run: maybeText, step: maybeNumber, ...verdictFields })),
  agents: z.record(text, z.object({ state: z.enum(["running", "suspended"]), reason: maybeText })),
});

export const processInfo = named<Api.ProcessInfo>("Process", {
  name: text,
  kind: agentKind,
  state: processState,
  suspended_reason: maybeText,
  failed_reason: maybeText,
  pause_warning: maybeText,
  invocation_count: number,
  consecutive_failures: number,
  queue_size: number,
  dead_letters: maybeNumber,
  open_runs: number,
  health_anomalies: number,
  open_anomalies: number,
  health_status: band,
  health_score: number,
  last_seen_at: z.optional(time),
  created_at: time,
});

export const anomaly = named<Api.ProcessAnomaly>("Anomaly", {
  id: text,
  type: text,
  severity,
  description: text,
  timestamp: time,
  untimed: z.optional(flag),
  details: jsonObject,
  run: maybeText,
  step: maybeNumber,
  incident: maybeText,
  open: flag,
});

export const journalEntry = named<Api.JournalEntry>("JournalEntry", {
  entry_type: text,
  timestamp: time,
  data: jsonObject,
});

export function paged<Item>(item: z.ZodMiniType<Item>): z.ZodMiniType<Api.Paged<Item>> {
  return shaped<Api.Paged<Item>>({ items: z.array(item), nextCursor: maybeText });
}

export const runFields: ShapeOf<Api.RunInfo> = {
  agent: text,
  run: text,
  session: maybeText,
  parent: maybeText,
  parentAgent: maybeText,
  version: maybeText,
  environment: maybeText,
  user: maybeText,
  tags: z.optional(z.record(text, text)),
  model: maybeText,
  score: z.optional(number),
  status: runStatus,
  willRetry: flag,
  paused: z.optional(flag),
  error: maybeText,
  verdict: verdictAction,
  given: z.optional(verdictAction),
  wouldHave: z.optional(flag),
  steps: number,
  toolCalls: number,
  failedToolCalls: number,
  tokens: number,
  ...costFields,
  worst: z.optional(severity),
  imported: flag,
  untimed: z.optional(flag),
  incomplete: z.optional(flag),
  startedAt: time,
  endedAt: z.optional(time),
};

export const runInfo = named<Api.RunInfo>("Run", runFields);

export const runDetail = named<Api.RunDetail>("RunDetail", {
  ...runFields,
  timeline: z.array(
    shaped<Api.RunDetail["timeline"][number]>({
      step: number,
      event: jsonObject,
      verdict: z.object(verdictFields),
      given: verdictAction,
      late: flag,
      callKey: maybeText,
      result: z.optional(z.object({ callStep: number, failed: flag, blocked: flag })),
    }),
  ),
  nextCursor: maybeText,
  findings,
  claims: z.array(
    shaped<Api.RunDetail["claims"][number]>({
      kind: z.enum(CLAIM_KINDS),
      status: z.enum(["supported", "contradicted", "unsupported", "unknown"]),
      sentence: maybeText,
      reason: text,
      evidence: z.optional(z.object({ agent: maybeText, run: text, step: number })),
    }),
  ),
  notChecked: z.array(z.object({ type: text, reason: text })),
  children: z.array(runInfo),
  truncated: z.optional(flag),
});

export const fleetStats = named<Api.FleetStats>("Stats", {
  ...statsFields,
  runs: z.partialRecord(runStatus, number),
  overTime: z.optional(z.array(z.object({ time, bySeverity }))),
});

export const delivery = named<Api.DeliveryInfo>("Delivery", {
  id: text,
  destination: text,
  status: z.enum(DELIVERY_STATUSES),
  reason: maybeText,
  attempts: number,
  nextTryAt: z.optional(time),
  updatedAt: time,
});

export const notification = named<Api.NotificationInfo>("Notification", {
  id: text,
  type: text,
  agent: text,
  severity: z.optional(severity),
  time,
  data: anyJson,
  suppressed: maybeText,
  deliveries: z.array(delivery),
});

const scores: ShapeOf<Scores> = { reliability: number, efficiency: number, memoryHygiene: number, composite: number };

const warnings = z.array(shaped<ScorecardWarning>({ kind: z.enum(["score", "anomaly"]), name: text, message: text }));

export const scorecard = named<Scorecard>("Scorecard", {
  agentId: text,
  scores: shaped<Scores>(scores),
  status: band,
  signals: shaped<ScoreSignals>({
    runs: number,
    crashRate: measured,
    downtimeRatio: measured,
    consecutiveFailures: number,
    tokenSpend: measured,
    tokenBudget: measured,
    toolCallRatio: measured,
    stalenessRatio: measured,
    contradictionRate: measured,
  }),
  unmeasured: z.array(text),
  warnings,
  needsReview: flag,
  updatedAt: z.optional(time),
});

export const scoreHistory = named<Api.ScoreHistory>("ScoreHistory", {
  agentId: text,
  points: z.array(z.object({ time, ...scores })),
});

export const progress = named<Api.AgentProgress>("Progress", {
  agentId: text,
  testFailureStreak: number,
  secondsSinceLastGreen: number,
  everGreen: flag,
  toolErrorRate: number,
  toolRepetitions: z.record(text, number),
});

const tally = named<Api.PreviewTally>("PreviewTally", {
  stats: shaped<FindingStats>(statsFields),
  alarmedRuns: number,
  verdicts: z.record(verdictAction, number),
});

export const configPreview = named<Api.ConfigPreview>("ConfigPreview", {
  agent: text,
  runs: number,
  truncated: z.optional(flag),
  current: tally,
  proposed: tally,
  added: findings,
  removed: findings,
});

export const accessInfo = named<Api.AccessInfo>("Access", {
  needsToken: flag,
  role: z.optional(z.enum(["admin", "read", "ingest"])),
  demo: flag,
  version: text,
});

export const agentSummary = named<Api.AgentSummary>("AgentSummary", {
  name: text,
  kind: agentKind,
  state: processState,
  reason: maybeText,
  pauseWarning: maybeText,
  status: band,
  warnings,
  scores: shaped<Scores>(scores),
  trend: z.array(number),
  openRuns: number,
  openAnomalies: number,
  unresolvedIncidents: number,
  worstIncidents: z.array(
    shaped<Api.AgentSummary["worstIncidents"][number]>({
      id: text,
      state: z.enum(["open", "acknowledged", "resolved"]),
      title: text,
      severity,
    }),
  ),
  worstAnomalies: z.array(
    shaped<Api.AgentSummary["worstAnomalies"][number]>({
      id: text,
      type: text,
      severity,
      description: text,
      run: maybeText,
      step: maybeNumber,
      time: z.optional(time),
      incident: maybeText,
    }),
  ),
  lastSeenAt: z.optional(time),
});

export const detectorInfo = named<Api.DetectorInfo>("Detector", {
  id: text,
  summary: text,
  severity,
  advice: text,
  rule: maybeText,
  wrongWhen: maybeText,
  isRate: flag,
  options: z.array(
    shaped<Api.DetectorOption>({
      key: text,
      kind: z.enum(["count", "number", "duration", "flag", "text", "list"]),
      min: maybeNumber,
      max: maybeNumber,
      above: maybeNumber,
      default: z.optional(z.union([number, flag, text, z.array(text)])),
      description: text,
    }),
  ),
});
