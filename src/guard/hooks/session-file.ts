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
}

interface SessionVisit {
  act(session: Session): Instruction | undefined;
  /** Called under the lock, so that the events keep their order. */
  forward(events: JsonObject[]): void;
  onFault(message: string): void;
  /** The session is over, so its file goes. */
  isLast: boolean;
}

/** Restores a session, acts on it and saves it, with no other process in between. */
export function visitSession(path: string, context: SessionContext, visit: SessionVisit): Instruction | undefined {
  return withLock(path, () => {
    const saved = restore(path, visit.onFault);
    const engine = new SessionEngine(context, saved?.engine);
    const session = new Session(saved?.session ?? { threads: [], hasBatchEnds: false }, engine);
    const order = visit.act(session);
    if (visit.isLast) rmSync(path, { force: true });
    else writeState(path, { session: session.state, engine: engine.save() } satisfies Saved);
    for (const fault of engine.faults) visit.onFault(fault);
    if (engine.sealed.length > 0) visit.forward(engine.sealed);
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
