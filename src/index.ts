export { ConfigError, type ConfigIssue } from "./core/config/config-error.js";
export type { OptionSpec, OptionValue } from "./core/config/option-spec.js";
export type { AlertSettings, DestinationSettings, ServerSettings } from "./core/config/server-settings.js";
export type {
  AnomalyAction,
  BudgetSettings,
  Config,
  DetectorSettings,
  Duration,
  FactSettings,
  GuardSettings,
  HealthSettings,
  MetricsSettings,
  ModelPrice,
  Overrides,
  ScorecardSettings,
  ScoreName,
  Settings,
  ToolSettings,
} from "./core/config/settings.js";
export type { Coverage } from "./core/detectors/coverage.js";
export {
  type AgentContext,
  type AgentView,
  type Detector,
  type DetectorContext,
  type DetectorDefinition,
  type DetectorReport,
  defineDetector,
  type RunContext,
  type RunHooks,
  type RunTick,
  type RunView,
} from "./core/detectors/detector.js";
export type { RunSummary, SignalFields, SignalOf } from "./core/detectors/signal.js";
export type { ProgressGauges } from "./core/engine/agent/gauges.js";
export type { ScoreSignals } from "./core/engine/agent/score-signals.js";
export type { HealthBand, Scorecard, ScorecardWarning, Scores } from "./core/engine/agent/scorecard.js";
export type {
  AnnouncedAnomaly,
  Announcement,
  Attribution,
  Incident,
  IncidentExample,
  IncidentState,
  Resolution,
} from "./core/engine/incidents/incident.js";
export type { SilenceRequest } from "./core/engine/incidents/silence-request.js";
export type { Silence } from "./core/engine/incidents/silences.js";
export type { NoticeData, NoticeOrigin } from "./core/engine/notice.js";
export type { Snapshot } from "./core/engine/state/snapshot.js";
export type { Cost } from "./core/events/cost.js";
export type {
  AnyEvent,
  CheckKind,
  EndStatus,
  EventEnvelope,
  EventFields,
  EventInput,
  EventOf,
  EventTime,
  EventType,
  RunSlice,
  ToolAnnotations,
  ToolKind,
} from "./core/events/event.js";
export type { Cause, Finding, FindingStats, Severity, Verdict, VerdictAction } from "./core/events/finding.js";
export type { Json, JsonObject } from "./core/events/json.js";
export type { Limits } from "./core/events/limits.js";
export type { SliceFilter } from "./core/events/slice-filter.js";
export type { Waste } from "./core/events/waste.js";
export { type Call, describeCall } from "./core/facts/call.js";
export type { CallFacts, CommandFacts } from "./core/facts/call-facts.js";
export type { PossibleChecks } from "./core/facts/checks/check-command.js";
export type {
  Check,
  CheckOrigin,
  CheckPlan,
  CheckRun,
  FinishedCheck,
  PlannedCheck,
} from "./core/facts/checks/checks.js";
export type { Revert } from "./core/facts/checks/reverts.js";
export type { TestChange } from "./core/facts/checks/test-changes.js";
export type { ClaimKind } from "./core/facts/claims/claim.js";
export type { FinishedCall } from "./core/facts/finished-call.js";
export type { DeedKind, DeedResult, PlannedDeed } from "./core/facts/ledger/deeds.js";
export type { ClaimStatus, JudgedClaim } from "./core/facts/ledger/ledger.js";
export type { JobStatus } from "./core/facts/results/job-status.js";
export type { ResultFacts } from "./core/facts/results/result-facts.js";
export type { Probe } from "./core/facts/shell/probe.js";
export type { Reach } from "./core/facts/shell/shell-command.js";
export type { ResponseFacts, ResponseSummary } from "./core/facts/text/text-facts.js";
export type { TodoChange } from "./core/facts/todo-list.js";
export type { OutwardAction } from "./core/facts/tool-name.js";
export type { Origin, TracedValue } from "./core/facts/values/supplied-values.js";
export type {
  AccessInfo,
  AgentProgress,
  AgentSummary,
  ConfigPreview,
  DeliveryInfo,
  DetectorInfo,
  DetectorOption,
  FleetStats,
  IngestAnswer,
  JournalEntry,
  NotificationInfo,
  Paged,
  PreviewTally,
  ProcessAnomaly,
  ProcessInfo,
  ProcessState,
  RunDetail,
  RunInfo,
  ScoreHistory,
} from "./guard/client/api.js";
export type { ClientOptions } from "./guard/client/connection.js";
export type { StreamEvent, StreamOptions } from "./guard/client/event-stream.js";
export type { ForwardingSettings, ForwardingStats } from "./guard/client/forwarder-options.js";
export type { FalseAlarmLabel, IncidentInfo, IncidentQuery, IncidentSuggestion } from "./guard/client/incident-api.js";
export { type AgentConfig, OrchestrationClient, type OutgoingEvent } from "./guard/client/orchestration-client.js";
export { OrchestrationError } from "./guard/client/orchestration-error.js";
export type {
  ComparisonQuery,
  ConfigChange,
  FindingQuery,
  JournalQuery,
  NotificationQuery,
  PageQuery,
  RangeQuery,
  RunQuery,
  StatsQuery,
} from "./guard/client/queries.js";
export type { LifecycleEvents, ServerEvents } from "./guard/client/server-events.js";
export type { AgentComparison, AgentSlices, FieldValues, SessionTurn } from "./guard/client/slice-api.js";
export type { Logger, MonitorEvents } from "./guard/monitor/announcer.js";
export { GuardError } from "./guard/monitor/guard-error.js";
export {
  HealthMonitor,
  type HealthStatus,
  type MonitorOptions,
  type RecordResult,
} from "./guard/monitor/health-monitor.js";
export { type AdapterOptions, monitorFor } from "./guard/monitor/monitor-for.js";
export type { FieldsOf, Run, RunOptions, ToolCall } from "./guard/monitor/run.js";
export type { ComparedMeasure, Comparison, Contributor, Contributors } from "./traces/compare/comparison.js";
export type { ReportOptions } from "./traces/reports/forensic/report.js";
