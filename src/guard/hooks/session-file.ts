import { rmSync } from "node:fs";
import type { SavedState } from "../../core/engine/state/saved-state.js";
import type { JsonObject } from "../../core/events/json.js";
import { messageOf } from "../../core/events/printable.js";
import type { Instruction } from "./dialect.js";
import { withLock } from "./lock.js";
import { Session, type SessionState } from "./session.js";
import { type SessionContext, SessionEngine } from "./session-engine.js";
import { readState, writeState } from "./state-files.js";
import { type ReleasedEngine, upgradeEngine } from "./upgrade-engine.js";

interface Saved<Engine = SavedState> {
  session: SessionState;
  engine: Engine;
  /** The last visit's events for the server, in case its process was killed before the outbox had them. */
  sealed?: JsonObject[];
}

interface SessionVisit {
  act(session: Session): Instruction | undefined;
  /** Called under the lock, so that the events keep their order. It must ignore events that it was last given. */
  forward(events: JsonObject[]): void;
  onFault(message: string): void;
  /** The session is over, so its file goes. */
  isLast: boolean;
}

/**
 * Restores a session, acts on it and saves it, with no other process in between. A client may kill a hook at any time,
 * so the state and its events are saved in one write, and the next visit forwards those events again.
 */
export function visitSession(path: string, context: SessionContext, visit: SessionVisit): Instruction | undefined {
  return withLock(path, () => {
    const saved = restore(path, visit.onFault);
    if (saved?.sealed?.length) visit.forward(saved.sealed);
    const engine = new SessionEngine(context, saved?.engine);
    const session = new Session(saved?.session ?? { threads: [], hasBatchEnds: false }, engine);
    const order = visit.act(session);
    const { sealed } = engine;
    if (!visit.isLast || sealed.length > 0) {
      writeState(path, { session: session.state, engine: engine.save(), sealed } satisfies Saved);
    }
    for (const fault of engine.faults) visit.onFault(fault);
    if (sealed.length > 0) visit.forward(sealed);
    if (visit.isLast) rmSync(path, { force: true });
    return order;
  });
}

function restore(path: string, onFault: (message: string) => void): Saved | undefined {
  try {
    const state = readState<Saved<SavedState | ReleasedEngine>>(path);
    return state && { ...state, engine: "rest" in state.engine ? upgradeEngine(state.engine) : state.engine };
  } catch (error) {
    onFault(`the session's state starts afresh: ${messageOf(error)}`);
    return undefined;
  }
}
