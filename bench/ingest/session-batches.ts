import { idSeries } from "../../src/guard/client/id-series.js";
import type { Session } from "../sessions.js";
import { BATCH_SIZE, prepare, type SentBatch } from "./sending.js";

/**
 * Each session as the batches of an agent that is new in this round. Its times are moved so that it ends now, or
 * retention would remove it. Event ids are those of Telltale's own senders, unless they are to be random.
 */
export function sessionBatches(sessions: readonly Session[], round: number, hasRandomIds = false): SentBatch[][] {
  return sessions.map((session, index) => {
    const agent = `agent-${round}-${index}`;
    const nextId = hasRandomIds ? () => crypto.randomUUID() : idSeries();
    const shift = Date.now() - session.reduce((latest, { time = 0 }) => Math.max(latest, time), 0);
    const events = session.map((event) => ({ ...event, agent, id: nextId(), time: event.time && event.time + shift }));
    return Array.from({ length: Math.ceil(events.length / BATCH_SIZE) }, (_, batch) =>
      prepare(events.slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)),
    );
  });
}
