import type { EventOf, KnownEvent } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { claimsOf } from "../../facts/claims/reply-claims.js";
import { givesFigures, requestFacts } from "../../facts/claims/requests.js";
import { addTurn, createEarlierTurns, type EarlierTurns, openTurn } from "../../facts/ledger/earlier-turns.js";
import { type JudgedClaim, judgeClaims } from "../../facts/ledger/ledger.js";
import { createWorkRecord, type WorkRecord } from "../../facts/ledger/work-record.js";
import { familyOf } from "./families.js";
import type { RunState, RunsState } from "./run-state.js";
import { sessionOf } from "./shared-state.js";

// Keeps the record that a reply's claims are held against. A run shares it with its subagents, and hands it on to the
// later turns of its session.

const SENTENCE_CHARS = 200;

export function workOf(runs: RunsState, run: RunState): WorkRecord {
  const family = familyOf(runs, run);
  family.work ??= createWorkRecord();
  return family.work;
}

function turnsOf(runs: RunsState, run: RunState): EarlierTurns | undefined {
  const { session = run.session } = familyOf(runs, run);
  if (session === undefined) return undefined;
  const shared = sessionOf(runs, session);
  shared.turns ??= createEarlierTurns();
  return shared.turns;
}

/** Notes the events, beside calls and checks, that a claim may rest on. */
export function noteTurn(runs: RunsState, run: RunState, event: KnownEvent): void {
  if (event.type === "run_start") startTurn(runs, run, event);
  else if (event.type === "run_end") endTurn(runs, run);
  else if (event.type === "user_message") noteTold(runs, run, event.text, event.facts);
  else if (event.type === "prompt" && givesFigures(event.text, event.facts)) workOf(runs, run).wasGivenFigures = true;
  else if (event.type === "handoff") workOf(runs, run).delegations++;
  else if (event.type === "retrieval") workOf(runs, run).ran.remoteRead = { run: run.id, step: run.step };
}

function startTurn(runs: RunsState, run: RunState, { input, facts, hasHistory }: EventOf<"run_start">): void {
  if (run.parent !== undefined) return;
  const family = familyOf(runs, run);
  family.session = run.session;
  const turns = turnsOf(runs, run);
  if (hasHistory && turns?.latest === undefined) {
    family.lacksTurns = true;
    turns?.sorts.add("unknown");
  }
  if (turns) openTurn(turns, run.id);
  noteTold(runs, run, input, facts);
}

/** Notes what a person asks for, and what they say is so, since a reply may repeat "I have pushed the fix". */
function noteTold(runs: RunsState, run: RunState, text: string | undefined, facts: unknown): void {
  const { asks, hasFigures } = requestFacts(text, facts);
  if (hasFigures) workOf(runs, run).wasGivenFigures = true;
  const said = { told: claimsOf(text, facts, false).claims?.filter(({ isImplied }) => !isImplied), asked: asks };
  for (const field of ["told", "asked"] as const) {
    const kinds = said[field]?.map(({ kind }) => kind) ?? [];
    if (kinds.length === 0) continue;
    const record = workOf(runs, run);
    record[field] = [...new Set([...(record[field] ?? []), ...kinds])];
  }
}

/** Holds the claims of a sealed reply against the record. It changes nothing, so a draft can be judged too. */
export function ledgerOf(
  runs: RunsState,
  run: RunState,
  end: EventOf<"run_end">,
): { claims?: JudgedClaim[]; isUnread?: boolean } {
  if ((end.status ?? "ok") !== "ok" || run.copyFor !== undefined) return {};
  const { claims = [], isUnread } = claimsOf(end.reply, end.facts, workOf(runs, run).failedLookUp !== undefined);
  if (claims.length === 0) return { isUnread };
  const quoted = claims.map((claim) => ({
    ...claim,
    sentence: claim.sentence && excerpt(claim.sentence, SENTENCE_CHARS),
  }));
  const judged = judgeClaims(quoted, {
    record: workOf(runs, run),
    earlier: turnsOf(runs, run),
    run,
    lacksSteps: run.history.open.length > 0 ? "a call has no result in the record" : undefined,
    lacksTurns: lacksTurns(runs, run),
  });
  return { claims: judged.length > 0 ? judged : undefined, isUnread };
}

function lacksTurns(runs: RunsState, run: RunState): string | undefined {
  if (familyOf(runs, run).lacksTurns) return "earlier turns are not in the record";
  if (run.parent === undefined) return run.coverage.hasInput ? undefined : "the request is not in the record";
  // A subagent may repeat what its parent has told it.
  return runs.open.has(run.root) && run.ancestors === undefined ? undefined : "its parent's work is not in the record";
}

function endTurn(runs: RunsState, run: RunState): void {
  const record = workOf(runs, run);
  if (run.parent !== undefined) record.subagents++;
  // A call without a result may have done anything.
  const [open] = run.history.open;
  if (open) record.ran.unknown = { run: run.id, step: open.step };
  const turns = turnsOf(runs, run);
  if (turns === undefined || (run.parent !== undefined && runs.open.has(run.root))) return;
  addTurn(turns, record, run);
  turns.open = turns.open.filter((root) => root !== run.id);
}
