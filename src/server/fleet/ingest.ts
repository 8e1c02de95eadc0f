import type { Settings } from "../../core/config/settings.js";
import { createRun, emptySummary } from "../../core/engine/runs/run-state.js";
import { formatDuration } from "../../core/events/duration.js";
import type { AnyEvent } from "../../core/events/event.js";
import { setOwn } from "../../core/events/json.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { formatTime } from "../../core/events/time.js";
import { hashJson } from "../../core/facts/hash.js";
import type { IngestAnswer } from "../../guard/client/api.js";
import { emptyAnswer } from "../../guard/client/empty-answer.js";
import type { RunRow } from "../store/records.js";
import type { Work } from "./ledger.js";
import type { LockedAgent } from "./locked-agent.js";

export interface IngestOptions {
  /** The events are of the past: they page nobody and cause no action. */
  imported?: boolean;
}

interface Arrival {
  index: number;
  event: AnyEvent;
  id?: string;
}

/** A validated batch, and the answer as far as validation gives it. */
export interface Batch extends IngestOptions {
  byAgent: Map<string, Arrival[]>;
  answer: IngestAnswer;
}

/** How far ahead of ours a sender's clock may be before its times are corrected. */
const CLOCK_TOLERANCE_MS = 60_000;
const MAX_CORRECTED_SPAN_MS = 3_600_000;
const MAX_ID_CHARS = 200;
const MAX_WARNINGS = 100;
const MAX_RESUMED_RUNS = 1000;

export function readBatch(
  inputs: readonly unknown[],
  { limits }: Settings,
  now: number,
  options: IngestOptions,
): Batch {
  const answer = emptyAnswer();
  const byAgent = new Map<string, Arrival[]>();
  for (const [index, input] of inputs.entries()) {
    const parsed = input instanceof Error ? { problem: input.message } : parseEvent(input, limits);
    if (parsed.problem !== undefined) {
      answer.rejected.push({ index, reason: parsed.problem });
      continue;
    }
    const { event, warning } = parsed;
    if (warning && answer.warnings.length < MAX_WARNINGS) answer.warnings.push({ index, message: warning });
    const { id } = event;
    // The store knows every id, so the engine need not remember any.
    event.id = undefined;
    event.agent ??= "default";
    if (!options.imported) event.time ??= now;
    const arrivals = byAgent.get(event.agent) ?? [];
    arrivals.push({ index, event, id: id !== undefined && id.length > MAX_ID_CHARS ? hashJson(id) : id });
    byAgent.set(event.agent, arrivals);
  }
  for (const arrivals of byAgent.values()) correctFutureTimes(arrivals, now, answer);
  return { byAgent, answer, ...options };
}

/** A time in the future would hold off the agent's alarms until then. The gaps between such events are kept. */
function correctFutureTimes(arrivals: readonly Arrival[], now: number, answer: IngestAnswer): void {
  const ahead = arrivals.filter(({ event }) => (event.time ?? 0) > now + CLOCK_TOLERANCE_MS);
  const latest = ahead.reduce((max, { event }) => Math.max(max, event.time ?? 0), 0);
  for (const { event } of ahead) {
    const { time = latest } = event;
    event.senderTime = formatTime(time);
    event.time = now - Math.min(latest - time, MAX_CORRECTED_SPAN_MS);
  }
  if (ahead[0] === undefined) return;
  const message = `the sender's clock is ${formatDuration((latest - now) / 1000)} ahead, so its times were moved back`;
  answer.warnings.push({ index: ahead[0].index, message });
}

export async function foldBatch(
  work: Work,
  { byAgent, answer, imported }: Batch,
  settings: Settings,
): Promise<IngestAnswer> {
  for (const name of [...byAgent.keys()].sort()) {
    const arrivals = byAgent.get(name) ?? [];
    const { ids, runs } = namesIn(arrivals);
    // All at once, so that they share a round trip.
    const [agent, seen, runRows] = await Promise.all([
      work.lock(name),
      work.transaction.knownEvents(name, ids),
      work.transaction.getRuns(name, runs),
    ]);
    const { maxAgents } = settings.server;
    if (agent.stored === undefined && (await work.transaction.countAgents()) >= maxAgents) {
      const reason = `the server already has ${maxAgents} agents (server.maxAgents); an agent's name should not hold a run's id`;
      for (const { index } of arrivals) answer.rejected.push({ index, reason });
      continue;
    }
    recallRuns(agent, runRows);
    for (const { index, event, id } of arrivals) {
      if (id !== undefined && seen.has(id)) {
        answer.duplicate++;
        const given = seen.get(id);
        if (given) answer.verdicts.push({ index, agent: name, ...given });
        continue;
      }
      const { verdict, effects, runId, step, fate } = imported
        ? agent.recordPast(event, id)
        : agent.recordLive(event, id);
      answer.accepted++;
      for (const finding of effects.created) answer.findings.push(finding);
      if (fate === "late" && answer.warnings.length < MAX_WARNINGS) {
        answer.warnings.push({
          index,
          message: `the run "${runId}" has ended, so this event is kept but not judged; give each run a new id`,
        });
      }
      const given = verdict.action === "allow" ? undefined : { run: runId, step, ...verdict };
      if (id !== undefined) seen.set(id, given);
      if (given) answer.verdicts.push({ index, agent: name, ...given });
    }
    if (agent.changes.entries.length > 0) await work.save(agent);
    const { pause } = agent.engine.health.state;
    setOwn(answer.agents, name, pause ? { state: "suspended", reason: pause.reason } : { state: "running" });
  }
  answer.rejected.sort((one, other) => one.index - other.index);
  answer.verdicts.sort((one, other) => one.index - other.index);
  // The engines go on changing their findings.
  answer.findings = answer.findings.map((finding) => structuredClone(finding));
  return answer;
}

function namesIn(arrivals: readonly Arrival[]): { ids: string[]; runs: string[] } {
  const ids: string[] = [];
  const runs: string[] = [];
  for (const { id, event } of arrivals) {
    if (id !== undefined) ids.push(id);
    if (event.run !== undefined && event.run !== runs.at(-1)) runs.push(event.run);
  }
  return { ids, runs };
}

/** The engine remembers only recent runs. For an older one, the store tells whether it has ended and how far it got. */
function recallRuns(agent: LockedAgent, rows: readonly RunRow[]): void {
  const { open, ended } = agent.engine.runs.state;
  for (const row of rows) {
    if (open.has(row.run) || ended.has(row.run)) continue;
    const {
      run: id,
      session,
      parent,
      startedAt,
      verdict,
      coverage,
      steps: step,
      toolCalls,
      failedToolCalls,
      tokens,
      costUsd,
    } = row;
    agent.needsSnapshot = true;
    if (row.status !== "open") {
      ended.set(id, { root: id, step });
    } else if (open.size < MAX_RESUMED_RUNS) {
      const summary = { ...emptySummary(), toolCalls, failedToolCalls, tokens, costUsd };
      open.set(id, { ...createRun(id), session, parent, startedAt, verdict, coverage, step, summary, started: true });
    }
  }
}
