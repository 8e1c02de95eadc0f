import { type Scorecard, worstFirst } from "../../../core/engine/agent/scorecard.js";
import { emptyStats } from "../../../core/engine/finding-stats.js";
import type { Rules } from "../../../core/engine/rules.js";
import { SUBAGENT_COPY } from "../../../core/events/event.js";
import type { Finding } from "../../../core/events/finding.js";
import type { JsonObject } from "../../../core/events/json.js";
import type { SliceFilter } from "../../../core/events/slice-filter.js";
import { formatTime } from "../../../core/events/time.js";
import { mostUrgentFirst } from "../../../guard/client/agent-order.js";
import type {
  AgentProgress,
  AgentSummary,
  ConfigPreview,
  FleetStats,
  JournalEntry,
  NotificationInfo,
  Paged,
  ProcessAnomaly,
  ProcessInfo,
  RunDetail,
  RunInfo,
  ScoreHistory,
} from "../../../guard/client/api.js";
import type { FalseAlarmLabel, IncidentInfo, IncidentSuggestion } from "../../../guard/client/incident-api.js";
import type { JournalQuery } from "../../../guard/client/queries.js";
import type { AgentComparison, AgentSlices, SessionTurn } from "../../../guard/client/slice-api.js";
import { DEFAULT_JOURNAL_LIMIT, journalEntry, typesFor } from "../../../supervise/journal.js";
import { type ReportOptions, renderReport } from "../../../traces/reports/forensic/report.js";
import type { MeasuredAgent } from "../../metrics/label-caps.js";
import { MAX_PAGE_SIZE, take } from "../../store/bounded-reads.js";
import type { AgentRecord, RunRow } from "../../store/records.js";
import type {
  FindingFilter,
  IncidentFilter,
  NoticeFilter,
  PageQuery,
  RunFilter,
  Store,
  TimeRange,
} from "../../store/store.js";
import { MAX_COUNTS } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import type { Fleet } from "../fleet.js";
import { FleetError, noSuchAgent, noSuchIncident } from "../fleet-error.js";
import { pauseWarning } from "../steering.js";
import { shownEntry } from "../stored-events.js";
import { agentSlices } from "./agent-slices.js";
import {
  agentSummary,
  incidentInfo,
  notificationInfo,
  paged,
  processInfo,
  runInfo,
  storedState,
} from "./api-shapes.js";
import { suggestForIncident } from "./incident-suggestion.js";
import { previewRules } from "./preview.js";
import { exportRun } from "./run-export.js";
import { withScores } from "./scored-runs.js";
import { sessionTurns } from "./session-turns.js";
import { withoutSecrets } from "./shown-config.js";
import { compareStored } from "./stored-comparison.js";
import { childrenOfRun, findingsOfRun, ReportBudget, storedRun, timelinePage, uncheckedIn } from "./stored-run.js";

const TRUNCATED_REPORT =
  "This run is too large to show whole, so some subagents, findings or timelines are left out. Each subagent has a report of its own.";

/** Everything that can be asked of a fleet, in the shapes of the API. All of it comes from the store, so replicas agree. */
export class FleetViews {
  private readonly store: Store;

  constructor(private readonly fleet: Fleet) {
    this.store = fleet.store;
  }

  /** For the metrics: oldest agent first, and none that was only imported, since alert rules would page about it. */
  async readings(): Promise<MeasuredAgent[]> {
    const readings = await this.store.listAgents((record) => {
      if (notesOf(record).onlyImported) return undefined;
      // The findings are most of a reading's size, and the metrics only count them.
      const openAnomalies = { length: record.reading.openAnomalies.length };
      const state = storedState(record, this.fleet.rules.isDefined(record.name));
      const isSteerable = pauseWarning(notesOf(record), record.lastHeardAt) === undefined;
      return { createdAt: record.createdAt, reading: { ...record.reading, openAnomalies, state, isSteerable } };
    });
    return readings.sort((one, other) => one.createdAt - other.createdAt).map(({ reading }) => reading);
  }

  /** It reads agents' records alone, so history does not slow it. */
  async agents(names?: readonly string[]): Promise<AgentSummary[]> {
    const summarize = (record: AgentRecord): AgentSummary =>
      agentSummary(record, this.fleet.rules.isDefined(record.name));
    if (names === undefined) return (await this.store.listAgents(summarize)).sort(mostUrgentFirst);
    const summaries = names.map((name) =>
      this.store.getAgent(name).then((record) => (record ? summarize(record) : [])),
    );
    return (await Promise.all(summaries)).flat().sort(mostUrgentFirst);
  }

  processes(): Promise<ProcessInfo[]> {
    return this.store.listAgents((record) => processInfo(record, this.fleet.rules.isDefined(record.name)));
  }

  async process(name: string): Promise<ProcessInfo> {
    return processInfo(await this.agent(name), this.fleet.rules.isDefined(name));
  }

  async scorecards(): Promise<Scorecard[]> {
    return (await this.store.listAgents(({ reading }) => reading.scorecard)).sort(worstFirst);
  }

  async scorecard(name: string): Promise<Scorecard> {
    return (await this.agent(name)).reading.scorecard;
  }

  async scoreHistory(name: string, query: TimeRange & { limit: number }): Promise<ScoreHistory> {
    await this.agent(name);
    const points = await this.store.listScores(name, query);
    return {
      agentId: name,
      points: points.map(({ agent, time, ...scores }) => ({ time: formatTime(time), ...scores })),
    };
  }

  async progress(name: string): Promise<AgentProgress> {
    const { progress, lastGreenAt } = (await this.agent(name)).reading;
    const secondsSinceLastGreen = lastGreenAt === undefined ? 0 : Math.max(0, this.fleet.now() - lastGreenAt) / 1000;
    return { agentId: name, ...progress, secondsSinceLastGreen };
  }

  /** Oldest first. The open ones are no part of the list: it lacks those that were cleared, or came in a cooldown. */
  async anomalies(name: string, onlyOpen = false): Promise<ProcessAnomaly[]> {
    const { createdAt, reading } = await this.agent(name);
    const list = onlyOpen ? reading.openAnomalies : await this.fleet.anomalies(name);
    const unresolved = new Set<string | undefined>(reading.incidents.map(({ id }) => id));
    return list.map(({ id, type, severity, description, time, evidence, run, step, incident }) => ({
      id,
      type,
      severity,
      description,
      timestamp: time ?? formatTime(createdAt),
      ...(time === undefined && { untimed: true }),
      details: evidence,
      run,
      step,
      incident,
      open: unresolved.has(incident),
    }));
  }

  /** The newest `limit` entries, oldest first, whatever their size. It is for the program that runs the server. */
  async journal(name: string, query: JournalQuery): Promise<JournalEntry[]> {
    return (await this.journalPage(name, query, Infinity)).entries;
  }

  /** `truncated` is set if their size left room for fewer than `limit` entries. */
  async journalPage(
    name: string,
    query: JournalQuery,
    maxSize = MAX_PAGE_SIZE,
  ): Promise<{ entries: JournalEntry[]; truncated?: boolean }> {
    const types = typesFor(query, notesOf(await this.agent(name)).process?.journalLevel ?? "checkpoint");
    const { limit = DEFAULT_JOURNAL_LIMIT } = query;
    const { items, truncated } = await take(
      this.store.readEntries({ agent: name, types, keep: "newest" }),
      limit,
      maxSize,
    );
    const entries = items
      .reverse()
      .filter(({ type }) => type !== SUBAGENT_COPY)
      .map((entry) => journalEntry({ ...entry, time: entry.time ?? entry.receivedAt, data: shownEntry(entry) }));
    return { entries, truncated: (truncated && items.length < limit) || undefined };
  }

  /** The settings in force, and the part of them that came through the API. Neither holds a secret. */
  async config(name: string): Promise<{ settings: JsonObject; overrides: JsonObject }> {
    const { overrides } = await this.agent(name);
    const { settings } = this.fleet.rules.for(name, overrides);
    return { settings: withoutSecrets(settings), overrides: withoutSecrets(overrides) };
  }

  /** Throws a `ConfigError` if the change is wrong. */
  async preview(name: string, change: unknown): Promise<ConfigPreview> {
    const { rules } = this.fleet;
    const { overrides } = await this.agent(name);
    return previewRules(
      this.store,
      name,
      rules.for(name, overrides),
      rules.for(name, rules.change(name, overrides, change)),
    );
  }

  async findings(query: FindingFilter & PageQuery): Promise<Paged<Finding>> {
    return paged(await this.store.listFindings(query), (finding) => finding);
  }

  async incidents(query: IncidentFilter & PageQuery): Promise<Paged<IncidentInfo>> {
    const silences = await this.fleet.silences.list();
    return paged(await this.store.listIncidents(query), (row) => incidentInfo(row, silences));
  }

  async incident(id: string): Promise<IncidentInfo> {
    const row = await this.store.getIncident(id);
    if (row === undefined) throw noSuchIncident(id);
    return incidentInfo(row, await this.fleet.silences.list());
  }

  async suggestion(id: string): Promise<IncidentSuggestion> {
    const { rules } = this.fleet;
    const incident = await this.incident(id);
    const { agent } = incident;
    const { overrides } = await this.agent(agent);
    return suggestForIncident(this.store, incident, (change) =>
      rules.for(agent, rules.change(agent, overrides, change)),
    );
  }

  async labels(query: { agent?: string } & PageQuery): Promise<Paged<FalseAlarmLabel>> {
    return paged(await this.store.listLabels(query), (label) => label);
  }

  async runs(query: RunFilter & PageQuery): Promise<Paged<RunInfo>> {
    const { items, next } = await this.store.listRuns(query);
    return paged({ items: await withScores(this.store, items), next }, runInfo);
  }

  turns(agent: string, session: string, page: PageQuery): Promise<Paged<SessionTurn>> {
    return sessionTurns(this.store, agent, session, page);
  }

  async slices(name: string): Promise<AgentSlices> {
    await this.agent(name);
    return agentSlices(this.store, name);
  }

  comparison(...sides: [RunFilter & { agent: string }, RunFilter & { agent: string }]): Promise<AgentComparison> {
    return compareStored(this.store, ...sides, this.fleet.now());
  }

  /** `limit` and `cursor` page through the timeline, oldest first. A bad cursor is a `RangeError`. */
  async run(agent: string, run: string, { limit, cursor, facts }: PageQuery & { facts?: boolean }): Promise<RunDetail> {
    if (cursor !== undefined && !/^\d{1,15}$/.test(cursor))
      throw new RangeError("the cursor is not one that this server gave");
    const row = await this.runRow(agent, run);
    const rules = this.fleet.rules.for(agent, (await this.agent(agent)).overrides);
    const findings = await findingsOfRun(this.store, row);
    const children = await childrenOfRun(this.store, row);
    return {
      ...runInfo(row),
      score: (await this.store.getFeedback(agent, [run])).get(run),
      ...(await timelinePage(this.store, row, rules, limit, cursor === undefined ? undefined : Number(cursor), facts)),
      findings: findings.items,
      claims: row.claims ?? [],
      notChecked: uncheckedIn(row, rules),
      children: (await withScores(this.store, children.items)).map(runInfo),
      truncated: findings.truncated || children.truncated || undefined,
    };
  }

  async runReport(agent: string, run: string, options: ReportOptions): Promise<string> {
    const row = await this.runRow(agent, run);
    const rulesOf = async (name: string): Promise<Rules> =>
      this.fleet.rules.for(name, (await this.agent(name)).overrides);
    const budget = new ReportBudget();
    const record = await storedRun(this.store, row, rulesOf, budget);
    return renderReport([record], options, budget.truncated ? [TRUNCATED_REPORT] : []);
  }

  async runExport(agent: string, run: string): Promise<string> {
    return exportRun(this.store, await this.runRow(agent, run));
  }

  async stats(
    filter: TimeRange & SliceFilter & Pick<FindingFilter, "agent" | "types">,
    bucketMs?: number,
  ): Promise<FleetStats> {
    const stats = emptyStats();
    const buckets = new Map<number, FleetStats["bySeverity"]>();
    const counts = await this.store.countFindings(filter, bucketMs);
    if (counts.length > MAX_COUNTS) {
      throw new FleetError("bad_request", "There are too many buckets. Ask for larger ones, or for a shorter time.");
    }
    for (const { type, severity, time = 0, count } of counts) {
      const description = this.fleet.rules.detectors.find(({ id }) => id === type)?.summary ?? type;
      const earlier = Object.hasOwn(stats.byType, type) ? (stats.byType[type]?.count ?? 0) : 0;
      stats.total += count;
      stats.bySeverity[severity] += count;
      stats.byType[type] = { count: earlier + count, description };
      const bucket = buckets.get(time) ?? emptyStats().bySeverity;
      bucket[severity] += count;
      buckets.set(time, bucket);
    }
    const runs = Object.fromEntries((await this.store.countRuns(filter)).map(({ status, count }) => [status, count]));
    const overTime = [...buckets]
      .sort(([one], [other]) => one - other)
      .map(([time, bySeverity]) => ({ time: formatTime(time), bySeverity }));
    return { ...stats, runs, overTime: bucketMs === undefined ? undefined : overTime };
  }

  async notifications(query: NoticeFilter & PageQuery): Promise<Paged<NotificationInfo>> {
    return paged(await this.store.listNotices(query), notificationInfo);
  }

  async agent(name: string): Promise<AgentRecord> {
    const record = await this.store.getAgent(name);
    if (record === undefined) throw noSuchAgent(name);
    return record;
  }

  private async runRow(agent: string, run: string): Promise<RunRow> {
    const row = await this.store.getRun(agent, run);
    if (row === undefined) throw new FleetError("not_found", `The agent "${agent}" has no run "${run}".`);
    return row;
  }
}
