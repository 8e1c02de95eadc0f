import { appendFileSync, rmSync, statSync } from "node:fs";
import type { SavedState } from "../../core/engine/state/saved-state.js";
import { messageOf } from "../../core/events/printable.js";
import type { WaitingEvent } from "../client/overflow.js";
import { type SessionSpend, withDaySpend } from "./day-spend.js";
import type { Instruction } from "./dialect.js";
import { withLock } from "./lock.js";
import { bounded, type Outbox } from "./outbox.js";
import { Session, type SessionState } from "./session.js";
import { type SessionContext, SessionEngine } from "./session-engine.js";
import { PRIVATE_FILE, readState, stateFolder, statePath, writeState } from "./state-files.js";
import { type ReleasedEngine, upgradeEngine } from "./upgrade-engine.js";

interface Saved<Engine = SavedState> {
  session: SessionState;
  engine: Engine;
  /** The last visit's events for the server, in case the outbox did not get them. */
  sealed?: WaitingEvent[];
  /** The epoch of the outbox that has the earlier events. */
  outboxEpoch?: string;
  /** How many unwatched steps have been recorded as gaps. */
  unwatched?: number;
  spent?: SessionSpend;
}

interface SessionVisit {
  /** `isFirst`: the hook has no record of the session yet. */
  act(session: Session, isFirst: boolean): Instruction | undefined;
  outbox: Outbox | undefined;
  /** The file that the agent's sessions share, if it has a budget for the day. */
  spendPath: string | undefined;
  onFault(message: string): void;
  /** The session is over, so its file goes. */
  isLast: boolean;
}

export function sessionPath(folder: string, client: string, session: string): string {
  return statePath(folder, "session", [client, session]);
}

/**
 * Restores a session, acts on it and saves it, with no other process in between. A client may kill a hook at any time,
 * so the state and its events are saved in one write, and the next visit forwards those events again.
 */
export function visitSession(path: string, context: SessionContext, visit: SessionVisit): Instruction | undefined {
  const { outbox, spendPath, onFault, isLast } = visit;
  return withLock(path, () => {
    const { saved, isDamaged } = restore(path, onFault);
    const engine = new SessionEngine(context, saved?.engine);
    const session = new Session(saved?.session ?? { threads: [], hasBatchEnds: false }, engine);
    const forward = (events: WaitingEvent[]): boolean =>
      events.length === 0 || (outbox?.add(context.session, events, session.openRuns) ?? true);
    const unwatched = statSync(unwatchedPath(path), { throwIfNoEntry: false })?.size;
    const hasLostRuns = saved === undefined && outbox?.addGaps(context.session, context.time, true);
    const hasLostEvents = outbox?.hasLost(saved?.outboxEpoch);
    const unsent = saved?.sealed && !forward(saved.sealed) ? bounded(saved.sealed) : [];
    if (isDamaged || hasLostRuns || hasLostEvents || (unwatched && unwatched !== saved?.unwatched)) session.noteGap();

    const actAndSave = (total?: () => SessionSpend): Instruction | undefined => {
      const instruction = visit.act(session, saved === undefined);
      const sealed = [...unsent, ...engine.sealed];
      if (isLast && sealed.length === 0) return instruction;
      const notes = { sealed, outboxEpoch: outbox?.epoch, unwatched, spent: total?.() };
      writeState(path, { session: session.state, engine: engine.save(), ...notes } satisfies Saved);
      return instruction;
    };
    const instruction =
      spendPath === undefined
        ? actAndSave()
        : withDaySpend(spendPath, context, { engine, saved: saved?.spent, onFault }, actAndSave);
    for (const fault of engine.faults) onFault(fault);
    if (forward([...unsent, ...engine.sealed]) && isLast) {
      for (const file of [path, unwatchedPath(path)]) rmSync(file, { force: true });
    }
    return instruction;
  });
}

/** Leaves word for the session's next hook that a step went unwatched. It needs no lock: each such step adds a byte. */
export function noteUnwatched(home: string, client: string, session: string): void {
  try {
    appendFileSync(unwatchedPath(sessionPath(stateFolder(home), client, session)), ".", { mode: PRIVATE_FILE });
  } catch {
    // The fault that left the step unwatched is reported, and most likely has the same cause.
  }
}

function unwatchedPath(path: string): string {
  return `${path}.unwatched`;
}

function restore(path: string, onFault: (message: string) => void): { saved?: Saved; isDamaged?: boolean } {
  try {
    const state = readState<Saved<SavedState | ReleasedEngine>>(path);
    return {
      saved: state && { ...state, engine: "rest" in state.engine ? upgradeEngine(state.engine) : state.engine },
    };
  } catch (error) {
    onFault(`the session's state starts afresh: ${messageOf(error)}`);
    return { isDamaged: true };
  }
}
