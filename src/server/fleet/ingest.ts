import type { Arrival, OtherAgents, Outcome } from "../../core/engine/arrival.js";
import { describeAbandoned, describeRefusal } from "../../core/engine/runs/open-run-limit.js";
import type { RecalledRun } from "../../core/engine/runs/run-state.js";
import type { AnyEvent } from "../../core/events/event.js";
import { setOwn } from "../../core/events/json.js";
import { sliceOf } from "../../core/events/slice.js";
import type { RunRow } from "../store/records.js";
import { type Batch, type BatchItem, UNSENT, warn } from "./batch.js";
import { type Intake, type LockedAgents, ownersAmong } from "./batch-locks.js";
import { MAX_REPLAYED_EVENTS, readFamilyLog } from "./family-log.js";
import type { Work } from "./ledger.js";
import type { LockedAgent } from "./locked-agent.js";
import { storedCost } from "./stored-cost.js";

/** A run that is out of order throughout would cost more with each batch, so in the end it is judged as it comes. */
const MAX_REPLAYED_IN_ALL = 200_000;

/** Folds the batch, completes its answer, and saves the agents that it changed. */
export async function foldBatch(work: Work, batch: Batch, { intakes, parents }: LockedAgents): Promise<void> {
  const { answer, items } = batch;
  const way: Arrival = { isPast: batch.imported, canGive: batch.unanswered ? "allow" : undefined };
  const others: OtherAgents = {
    ownersOf: (run) => {
      const held = [...intakes.values()].flatMap(({ agent }) => agent.engine.view.ownerOf(run) ?? []);
      return [...held, ...ownersAmong(parents, run).filter(({ agent }) => !held.some((each) => each.agent === agent))];
    },
    record: (copy) => {
      const { agent, refusal } = intakes.get(copy.agent) ?? {};
      if (agent === undefined || refusal) return undefined;
      // A replay has to wait for the store, so such a copy is judged after the batch's own events.
      if (agent.engine.view.isOutOfOrder(copy)) return void waiting.add({ index: UNSENT, event: copy });
      const outcome = agent.record(copy, way);
      answer.findings.push(...outcome.effects.created);
      return outcome;
    },
  };
  const waiting = new Set(items);
  for (const item of waiting) {
    const intake = intakes.get(item.event.agent) as Intake;
    const { agent, ids, refusal } = intake;
    if (item.index === UNSENT && !hasRunFor(intake, item.event)) {
      waiting.delete(item);
      continue;
    }
    if (refusal) {
      answer.rejected.push({ index: item.index, reason: refusal });
      continue;
    }
    if (item.steering && !batch.imported) agent.noteSteering(item.steering);
    const arrival = { ...way, ids, others };
    const isReplayed = needsReplay(intake, item.event) && (await replay(work, intake, item, waiting, arrival, batch));
    if (isReplayed) continue;
    waiting.delete(item);
    const outcome = agent.record(item.event, arrival);
    answer.findings.push(...outcome.effects.created);
    report(batch, item, outcome, agent);
  }
  for (const [name, { agent, refusal }] of intakes) {
    if (!agent.isUntouched || agent.changes.warnings.size > 0) await work.save(agent);
    if (refusal || !items.some(({ event }) => event.agent === name)) continue;
    const { pause } = agent.engine.view;
    setOwn(answer.agents, name, pause ? { state: "suspended", reason: pause.reason } : { state: "running" });
  }
  for (const list of [answer.rejected, answer.verdicts]) list.sort((one, other) => one.index - other.index);
  // The engines go on changing their findings.
  answer.findings = structuredClone(answer.findings);
}

/** The gap that stands for a rejected event marks a run that is there, but opens none. */
function hasRunFor({ agent: { engine }, rows }: Intake, { type, run }: AnyEvent): boolean {
  if (type !== "gap") return true;
  return run === undefined ? engine.view.openRuns().length > 0 : rows.has(run) || !!engine.view.ownerOf(run);
}

/** Whether the event is out of order, or goes on with a run that was given up, such as one that an import left open. */
function needsReplay({ agent, ids, rows }: Intake, event: AnyEvent): boolean {
  const { view } = agent.engine;
  if (agent.engine.hasSeen(event, ids)) return false;
  // The engine remembers only recent runs, and the store tells it of the others.
  const forgotten = [event.run, event.parent].flatMap((run) => rows.get(String(run)) ?? []);
  const ended = forgotten.filter(({ run, status }) => status !== "open" && !view.ownerOf(run));
  if (ended.length > 0) agent.apply({ command: "recall", runs: ended.map(recalled) });
  if (event.type === "feedback") return false;
  return view.isOutOfOrder(event) || (event.run !== undefined && rows.has(event.run) && !view.ownerOf(event.run));
}

/** Judges the event's family afresh, with all that the batch still has for it. Gives false if the family is too large. */
async function replay(
  { transaction }: Work,
  intake: Intake,
  item: BatchItem,
  waiting: Set<BatchItem>,
  arrival: Arrival,
  batch: Batch,
): Promise<boolean> {
  const { agent, rows, tooLarge } = intake;
  const { view, agent: name } = agent.engine;
  const { run = "", parent } = item.event;
  const row = rows.get(run);
  const root = (view.ownerOf(run) ?? view.ownerOf(String(parent)))?.root ?? row?.root ?? run;
  await agent.changes.write(transaction);
  const isSpent = (view.ownerOf(run)?.replayed ?? row?.replayed ?? 0) > MAX_REPLAYED_IN_ALL;
  const log =
    isSpent || (row?.steps ?? 0) > MAX_REPLAYED_EVENTS || tooLarge.has(root)
      ? undefined
      : await readFamilyLog(transaction, name, root);
  if (log === undefined) {
    tooLarge.add(root);
    if (row && !view.ownerOf(run)) agent.apply({ command: "recall", runs: [recalled(row)] });
    if (item.index !== UNSENT)
      warn(
        batch.answer,
        item.index,
        `the run "${run}" is too large, or too often out of order, to be judged afresh, so this event is judged as it comes`,
      );
    return false;
  }
  const own = [...waiting].filter(
    ({ event }) => event.agent === name && (event.run === run || log.runs.has(event.run ?? "")),
  );
  const { outcomes, effects, withdrawn } = agent.replay(
    log,
    own.map(({ event }) => event),
    arrival,
  );
  await transaction.deleteFindings(
    name,
    withdrawn.map(({ id }) => id),
  );
  batch.answer.findings.push(...effects.created);
  for (const [index, each] of own.entries()) {
    waiting.delete(each);
    report(batch, each, outcomes[index] as Outcome, agent);
  }
  return true;
}

function recalled(row: RunRow): RecalledRun {
  const { run: id, session, parent, ancestors, startedAt, verdict, coverage, replayed, steps: step } = row;
  const { status, willRetry, paused, toolCalls, failedToolCalls, tokens, memoryWrites, contradictions } = row;
  return {
    ...{ id, session, parent, ancestors, startedAt, verdict, coverage, replayed, step, isPast: row.imported },
    ...{ root: row.root ?? id, given: row.given ?? "allow", latestAt: row.latestAt ?? row.endedAt },
    tools: row.tools,
    latestSenderTime: row.root === undefined ? row.endedAt : row.latestSenderTime,
    summary: {
      ...{ status, willRetry, paused, toolCalls, failedToolCalls, tokens, memoryWrites, contradictions },
      ...storedCost(row),
      ...sliceOf(row),
      model: row.model,
    },
  };
}

function report({ answer }: Batch, { index }: BatchItem, outcome: Outcome, { engine, changes }: LockedAgent): void {
  if (index === UNSENT) return;
  const { fate, verdict, runId: run, step, abandoned } = outcome;
  const { agent, rules } = engine;
  const { maxOpenRuns } = rules.settings.limits;
  if (verdict.action !== "allow") answer.verdicts.push({ index, agent, run, step, ...verdict });
  if (abandoned) {
    changes.warnings.add(describeAbandoned(agent, maxOpenRuns));
    warn(answer, index, describeAbandoned(agent, maxOpenRuns));
  }
  if (fate === "refused") {
    changes.warnings.add(describeRefusal(agent, maxOpenRuns));
    answer.rejected.push({ index, reason: describeRefusal(agent, maxOpenRuns) });
  } else if (fate === "duplicate") answer.duplicate++;
  else answer.accepted++;
  if (fate === "late" && outcome.event.type !== "feedback") {
    warn(answer, index, `the run "${run}" has ended, so this event is kept but not judged; give each run a new id`);
  } else if (fate === "late" && step === undefined) {
    warn(answer, index, `the agent "${agent}" has no run "${run}", so this feedback counts only if that run comes`);
  }
}
