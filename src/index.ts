export { type AdapterOptions, monitorFor } from "./adapters/monitor-for.js";
export type {
  AccessInfo,
  AgentProgress,
  AgentSummary,
  ConfigPreview,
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
} from "./client/api.js";
export type { ClientOptions } from "./client/connection.js";
export type { StreamEvent, StreamOptions } from "./client/event-stream.js";
export type { ForwardingSettings, ForwardingStats } from "./client/forwarder-options.js";
export { type AgentConfig, OrchestrationClient, type OutgoingEvent } from "./client/orchestration-client.js";
export { OrchestrationError } from "./client/orchestration-error.js";
export type {
  ConfigChange,
  FindingQuery,
  JournalQuery,
  NotificationQuery,
  PageQuery,
  RangeQuery,
  RunQuery,
  StatsQuery,
} from "./client/queries.js";
export type { LifecycleEvents, ServerEvents } from "./client/server-events.js";
export { ConfigError, type ConfigIssue } from "./config/config-error.js";
export type { OptionSpec, OptionValue } from "./config/option-spec.js";
export type { AlertSettings, DestinationSettings, ServerSettings } from "./config/server-settings.js";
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
  Overrides,
  ScorecardSettings,
  ScoreName,
  Settings,
  ToolSettings,
} from "./config/settings.js";
export type { Coverage } from "./detectors/coverage.js";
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
} from "./detectors/detector.js";
export type { RunSummary, SignalFields, SignalOf } from "./detectors/signal.js";
export type { ProgressGauges } from "./engine/gauges.js";
export type { NoticeData, NoticeOrigin } from "./engine/notice.js";
export type { ScoreSignals } from "./engine/score-signals.js";
export type { HealthBand, Scorecard, ScorecardWarning, Scores } from "./engine/scorecard.js";
export type { Snapshot } from "./engine/snapshot.js";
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
  ToolAnnotations,
  ToolKind,
} from "./events/event.js";
export type { Finding, FindingStats, Severity, Verdict, VerdictAction } from "./events/finding.js";
export type { Json, JsonObject } from "./events/json.js";
export type { Limits } from "./events/limits.js";
export { type Call, describeCall } from "./facts/call.js";
export type { CallFacts, CommandFacts } from "./facts/call-facts.js";
export type { PossibleChecks } from "./facts/check-command.js";
export type { Check, CheckOrigin, CheckPlan, CheckRun, FinishedCheck, PlannedCheck } from "./facts/checks.js";
export type { FinishedCall } from "./facts/finished-call.js";
export type { JobStatus } from "./facts/job-status.js";
export type { Probe } from "./facts/probe.js";
export type { ResultFacts } from "./facts/result-facts.js";
export type { Revert } from "./facts/reverts.js";
export type { OutwardAction } from "./facts/tool-name.js";
export type { Logger, MonitorEvents } from "./monitor/announcer.js";
export { GuardError } from "./monitor/guard-error.js";
export { HealthMonitor, type HealthStatus, type MonitorOptions, type RecordResult } from "./monitor/health-monitor.js";
export type { FieldsOf, Run, RunOptions, ToolCall } from "./monitor/run.js";
export type { ReportOptions } from "./reports/forensic/report.js";
