import { dayOf, type Spend } from "../../core/detectors/budget-exceeded.js";
import { messageOf } from "../../core/events/printable.js";
import { withLock } from "./lock.js";
import type { SessionContext, SessionEngine } from "./session-engine.js";
import { readState, writeState } from "./state-files.js";

/** What one session has spent on one day. */
export interface SessionSpend {
  day: number;
  spend: Spend;
}

/** Holds totals, not increments, so that a session can state its own again after a hook was killed. */
type Ledger = [session: string, SessionSpend][];

const NOTHING: Spend = { ToolCalls: 0, Tokens: 0, Cost: 0 };

/**
 * Lets a step count against what all sessions of its agent have spent today. Their hooks take turns, so that two cannot
 * both use the last of the budget. `step` saves the session's `total` with its state.
 */
export function withDaySpend<Result>(
  path: string,
  { session, time }: SessionContext,
  { engine, saved, onFault }: { engine: SessionEngine; saved?: SessionSpend; onFault(message: string): void },
  step: (total: () => SessionSpend) => Result,
): Result {
  return withLock(path, () => {
    const day = dayOf(time);
    // A hook that began just before midnight must not drop the new day's entries.
    const ledger = readLedger(path, onFault).filter(([, entry]) => entry.day >= day);
    const others = ledger.filter(([id]) => id !== session);
    const today = (entries: (SessionSpend | undefined)[]): Spend[] =>
      entries.flatMap((entry) => (entry?.day === day ? entry.spend : []));
    // A session that has ended and was resumed has lost its own copy.
    const [own = NOTHING] = today([saved, ledger.find(([id]) => id === session)?.[1]]);
    engine.noteSpend(today(others.map(([, entry]) => entry)).reduce(sum, own));
    const total = (): SessionSpend => ({ day, spend: sum(own, engine.spent) });
    const result = step(total);
    writeState(path, [...others, [session, total()]] satisfies Ledger);
    return result;
  });
}

function readLedger(path: string, onFault: (message: string) => void): Ledger {
  try {
    return readState<Ledger>(path) ?? [];
  } catch (error) {
    onFault(`the day's budget no longer counts the sessions that have ended: ${messageOf(error)}`);
    return [];
  }
}

function sum(one: Spend, other: Spend): Spend {
  return { ToolCalls: one.ToolCalls + other.ToolCalls, Tokens: one.Tokens + other.Tokens, Cost: one.Cost + other.Cost };
}
