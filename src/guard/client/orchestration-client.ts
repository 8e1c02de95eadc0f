import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { Attribution } from "../../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../../core/engine/incidents/silence-request.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import type { EventEnvelope, EventInput, EventTime } from "../../core/events/event.js";
import type { Finding } from "../../core/events/finding.js";
import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import type {
  AccessInfo,
  AgentProgress,
  AgentSummary,
  ConfigPreview,
  DeliveryInfo,
  DetectorInfo,
  FleetStats,
  IngestAnswer,
  JournalEntry,
  NotificationInfo,
  Paged,
  ProcessAnomaly,
  ProcessInfo,
  ProcessState,
  RunDetail,
  RunInfo,
  ScoreHistory,
} from "./api.js";
import { type ApiRequest, type ClientOptions, Connection, invalidArgument, segment } from "./connection.js";
import { followStream, type StreamEvent, type StreamOptions } from "./event-stream.js";
import type { FalseAlarmLabel, IncidentInfo, IncidentQuery, IncidentSuggestion } from "./incident-api.js";
import { postEvents } from "./post-events.js";
import type {
  ComparisonQuery,
  ConfigChange,
  FindingQuery,
  JournalQuery,
  NotificationQuery,
  PageQuery,
  RangeQuery,
  RunQuery,
  StatsQuery,
} from "./queries.js";
import type { AgentComparison, AgentSlices, SessionTurn } from "./slice-api.js";

/** Any event, one of your own type included. */
export type OutgoingEvent = EventInput | ({ type: string; [field: string]: unknown } & EventEnvelope<EventTime>);

export interface AgentConfig {
  name: string;
  /** The settings in force, without secrets. */
  settings: JsonObject;
  /** The settings that were changed through the API. */
  overrides: JsonObject;
}

const INCIDENTS = "/api/v1/incidents";
const SILENCES = "/api/v1/silences";
const PROCESSES = "/api/v1/processes";
/** Deeper than the server allows, so that the server refuses a value that the client would otherwise cut silently. */
const MAX_DEPTH = 1000;

/**
 * The HTTP API of `telltale serve`. Each method is named as its operation in the OpenAPI document, gives the answer as
 * it is, and fails with an `OrchestrationError`. Nothing is retried.
 *
 * @example
 * ```ts
 * const client = new OrchestrationClient({ url: "http://127.0.0.1:4318" });
 * const { anomalies } = await client.getAnomalies("orders");
 * await client.resumeProcess("orders");
 * ```
 */
export class OrchestrationClient {
  readonly #connection: Connection;

  constructor(options: ClientOptions) {
    this.#connection = new Connection(options);
  }

  /** A bad event is rejected alone. `import` marks past events, which notify nobody, and needs the admin token. */
  async sendEvents(
    events: OutgoingEvent | readonly OutgoingEvent[],
    options: { import?: boolean } = {},
  ): Promise<IngestAnswer> {
    const texts = [events].flat().map((event) => JSON.stringify(toJson(event, MAX_DEPTH)));
    return postEvents(this.#connection, texts, options);
  }

  /** Sends an OTLP request in its JSON form. */
  exportTraces(request: object): Promise<{ partialSuccess?: { rejectedSpans: number; errorMessage: string } }> {
    return this.#send("POST", "/v1/traces", request);
  }

  /** The latest first. */
  listIncidents(query: IncidentQuery = {}): Promise<Paged<IncidentInfo>> {
    return this.#get(INCIDENTS, query);
  }

  getIncident(id: string): Promise<IncidentInfo> {
    return this.#get(`${INCIDENTS}/${segment(id)}`);
  }

  /** Stops its reminders. It fails with `conflict` if the incident is resolved. */
  acknowledgeIncident(id: string, attribution: Attribution = {}): Promise<IncidentInfo> {
    return this.#send("POST", `${INCIDENTS}/${segment(id)}/acknowledge`, attribution);
  }

  resolveIncident(id: string, attribution: Attribution = {}): Promise<IncidentInfo> {
    return this.#send("POST", `${INCIDENTS}/${segment(id)}/resolve`, attribution);
  }

  /** Resolves it, labels its runs for `backtest`, and offers a config change. Nothing is reconfigured. */
  markFalseAlarm(
    id: string,
    attribution: Attribution = {},
  ): Promise<IncidentInfo & { suggestion: IncidentSuggestion }> {
    return this.#send("POST", `${INCIDENTS}/${segment(id)}/false-alarm`, attribution);
  }

  getIncidentSuggestion(id: string): Promise<IncidentSuggestion> {
    return this.#get(`${INCIDENTS}/${segment(id)}/suggestion`);
  }

  listLabels(query: { agent?: string } & PageQuery = {}): Promise<Paged<FalseAlarmLabel>> {
    return this.#get("/api/v1/labels", query);
  }

  /** The silences in force. */
  listSilences(): Promise<{ items: Silence[] }> {
    return this.#get(SILENCES);
  }

  /** Without an `agent` it covers every agent, those that appear later too. */
  createSilence(request: SilenceRequest): Promise<Silence> {
    return this.#send("POST", SILENCES, request);
  }

  /** Gives the silence as it has ended. */
  endSilence(id: string, attribution: Attribution = {}): Promise<Silence> {
    return this.#send("DELETE", `${SILENCES}/${segment(id)}`, attribution);
  }

  listProcesses(): Promise<{ processes: ProcessInfo[]; total: number }> {
    return this.#get(PROCESSES);
  }

  /** Makes an observed agent known before its first event. */
  registerProcess(name: string, config?: ConfigChange): Promise<ProcessInfo> {
    return this.#send("POST", PROCESSES, { ...config, name });
  }

  /** Has the server keep and start a supervised process. It takes a manifest's keys, except those that only a file may hold. */
  deployProcess(definition: { name: string; model: string; [key: string]: unknown }): Promise<ProcessInfo> {
    return this.#send("POST", PROCESSES, definition);
  }

  getProcess(name: string): Promise<ProcessInfo> {
    return this.#process("GET", name, "");
  }

  /** Forgets an agent, with its runs, findings and notifications. */
  async deleteProcess(name: string): Promise<void> {
    await this.#connection.text({ method: "DELETE", path: `${PROCESSES}/${segment(name)}` });
  }

  /** The answer has a `warning` if nothing will obey the pause. */
  suspendProcess(name: string, reason?: string): Promise<{ name: string; suspended: true; warning?: string }> {
    return this.#process("POST", name, "/suspend", { reason });
  }

  resumeProcess(name: string): Promise<{ name: string; resumed: true }> {
    return this.#process("POST", name, "/resume");
  }

  /** For an observed agent it fails with `conflict`, as do `stopProcess`, `restartProcess` and `triggerProcess`. */
  startProcess(name: string): Promise<{ name: string; state: ProcessState }> {
    return this.#process("POST", name, "/start");
  }

  stopProcess(name: string): Promise<{ name: string; state: ProcessState }> {
    return this.#process("POST", name, "/stop");
  }

  restartProcess(name: string): Promise<{ name: string; state: ProcessState }> {
    return this.#process("POST", name, "/restart");
  }

  /**
   * Resolves once the trigger is stored. With a full queue it fails with `queue_full`. Calls with the same
   * `idempotencyKey` within 24 hours queue one run. Without one, each call has a key of its own.
   */
  async triggerProcess(
    name: string,
    trigger: { trigger_id?: string; trigger_type?: string; payload?: unknown } = {},
    { idempotencyKey = crypto.randomUUID() }: { idempotencyKey?: string } = {},
  ): Promise<{ name: string; trigger_id: string; queue_size: number }> {
    if (typeof idempotencyKey !== "string" || !/^[ -~]+$/.test(idempotencyKey)) {
      throw invalidArgument('"idempotencyKey" must be ASCII text on one line, and not empty.');
    }
    return this.#send("POST", `${PROCESSES}/${segment(name)}/trigger`, trigger, { "idempotency-key": idempotencyKey });
  }

  /** The anomalies since the list was last cleared, oldest first. With `open`, the open ones, cleared or not. */
  async getAnomalies(
    name: string,
    query?: { open?: boolean },
  ): Promise<{ name: string; anomalies: ProcessAnomaly[]; count: number }> {
    return this.#get(`${PROCESSES}/${segment(name)}/health/anomalies`, query);
  }

  /** A suspended agent stays suspended. */
  clearAnomalies(name: string): Promise<{ name: string; anomalies_cleared: number }> {
    return this.#process("DELETE", name, "/health/anomalies");
  }

  /** Changes keys of the agent's `health` block at once. */
  updateHealth(
    name: string,
    health: NonNullable<ConfigChange["health"]>,
  ): Promise<{ name: string; health_updated: true; effective_from: "immediate" }> {
    return this.#process("PATCH", name, "/health", health);
  }

  /** The newest entries, oldest first. `truncated` is set if their size left room for fewer than `limit`. */
  async getJournal(
    name: string,
    query?: JournalQuery,
  ): Promise<{ name: string; entries: JournalEntry[]; count: number; truncated?: boolean }> {
    return this.#get(`${PROCESSES}/${segment(name)}/journal`, query);
  }

  getConfig(name: string): Promise<AgentConfig> {
    return this.#process("GET", name, "/config");
  }

  /** The change outranks the server's file until it is reset. */
  updateConfig(name: string, change: ConfigChange): Promise<AgentConfig> {
    return this.#process("PATCH", name, "/config", change);
  }

  resetConfig(name: string): Promise<AgentConfig> {
    return this.#process("DELETE", name, "/config");
  }

  /** Replays the agent's recent runs under a change, without making it. */
  previewConfig(name: string, change: ConfigChange): Promise<ConfigPreview> {
    return this.#process("POST", name, "/config/preview", change);
  }

  /** One row for each agent, worst first. Of up to 100 names in `agent`, those that do not exist are left out. */
  listAgents(query?: { agent?: string | readonly string[] }): Promise<{ agents: AgentSummary[] }> {
    return this.#get("/api/v1/agents", query);
  }

  /** The server's rules, custom ones included. */
  listDetectors(): Promise<{ detectors: DetectorInfo[] }> {
    return this.#get("/api/v1/detectors");
  }

  /** Worst first. */
  listScorecards(): Promise<Scorecard[]> {
    return this.#get("/agents/health");
  }

  async getScorecard(agent: string): Promise<Scorecard> {
    return this.#get(`/agents/${segment(agent)}/health`);
  }

  async getScoreHistory(agent: string, query?: RangeQuery & { limit?: number }): Promise<ScoreHistory> {
    return this.#get(`/agents/${segment(agent)}/health/history`, query);
  }

  async getProgress(agent: string): Promise<AgentProgress> {
    return this.#get(`/agents/${segment(agent)}/progress`);
  }

  /** Newest first, as are runs and notifications. */
  listFindings(query?: FindingQuery): Promise<Paged<Finding>> {
    return this.#get("/api/v1/findings", query);
  }

  listRuns(query?: RunQuery): Promise<Paged<RunInfo>> {
    return this.#get("/api/v1/runs", query);
  }

  /** The query pages through its timeline. */
  async getRun(agent: string, run: string, query?: PageQuery & { facts?: boolean }): Promise<RunDetail> {
    return this.#get(runPath(agent, run), query);
  }

  /** The forensic report, by default in Markdown. */
  async getRunReport(agent: string, run: string, query?: { format?: "markdown" | "html" }): Promise<string> {
    return this.#connection.text({ path: `${runPath(agent, run)}/report`, query });
  }

  /** The run and its subagents as events that `scan` reads, one a line. */
  async exportRun(agent: string, run: string): Promise<string> {
    return this.#connection.text({ path: `${runPath(agent, run)}/events` });
  }

  /** The runs of a session, newest first. */
  async listTurns(agent: string, session: string, query?: PageQuery): Promise<Paged<SessionTurn>> {
    return this.#get(`/api/v1/sessions/${segment(agent)}/${segment(session)}`, query);
  }

  /** The values that the agent's runs can be filtered by. */
  async getSlices(agent: string): Promise<AgentSlices> {
    return this.#get(`/api/v1/agents/${segment(agent)}/slices`);
  }

  /** Whether the agent got worse between two versions or two periods. */
  async compareRuns(agent: string, query: ComparisonQuery): Promise<AgentComparison> {
    return this.#get(`/api/v1/agents/${segment(agent)}/comparison`, query);
  }

  getStats(query?: StatsQuery): Promise<FleetStats> {
    return this.#get("/api/v1/stats", query);
  }

  listNotifications(query?: NotificationQuery): Promise<Paged<NotificationInfo>> {
    return this.#get("/api/v1/notifications", query);
  }

  /** Sends a pending or dead delivery now, and gives it as that try left it: `sent`, or else with a `reason`. */
  async retryDelivery(id: string): Promise<DeliveryInfo> {
    return this.#send("POST", `/api/v1/notifications/deliveries/${segment(id)}/retry`);
  }

  /** Notices as they happen. Once it has been open, it reconnects by itself and misses none. */
  streamNotices(options: StreamOptions = {}): AsyncGenerator<StreamEvent, void> {
    return followStream(this.#connection, options);
  }

  /** In Prometheus's text format. */
  getMetrics(): Promise<string> {
    return this.#connection.text({ path: "/metrics" });
  }

  /** A token that is missing or wrong is no error here: the answer then has no `role`. */
  getAccess(): Promise<AccessInfo> {
    return this.#get("/api/v1/access");
  }

  getServerHealth(): Promise<{ status: "ok" }> {
    return this.#get("/api/v1/health");
  }

  getOpenApi(): Promise<JsonObject> {
    return this.#get("/api/v1/openapi.json");
  }

  #get<Answer>(path: string, query?: object): Promise<Answer> {
    return this.#connection.json({ path, query });
  }

  async #send<Answer>(
    method: ApiRequest["method"],
    path: string,
    body?: object,
    headers?: ApiRequest["headers"],
  ): Promise<Answer> {
    return this.#connection.json({ method, path, headers, body: body && JSON.stringify(toJson(body, MAX_DEPTH)) });
  }

  async #process<Answer>(method: ApiRequest["method"], name: string, rest: string, body?: object): Promise<Answer> {
    return this.#send(method, `${PROCESSES}/${segment(name)}${rest}`, body);
  }
}

function runPath(agent: string, run: string): string {
  return `/api/v1/runs/${segment(agent)}/${segment(run)}`;
}
