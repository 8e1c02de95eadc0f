import { lostIdOf } from "../../core/events/gap.js";
import type { IngestAnswer } from "../client/api.js";
import { BatchSender } from "../client/batch-sender.js";
import type { ClientOptions } from "../client/connection.js";
import { EventBuffer } from "../client/event-buffer.js";
import type { OrchestrationError } from "../client/orchestration-error.js";
import type { WaitingEvent } from "../client/overflow.js";
import { PauseWatch } from "../client/pause-watch.js";
import { LightConnection } from "./light-connection.js";

interface SendResult {
  /** The ids of events that need not be sent again. */
  settled: Set<string>;
  /** The server's reason for each event that it rejected. */
  rejected: string[];
  agentState?: IngestAnswer["agents"][string];
  failure?: OrchestrationError;
}

/** A backlog takes several requests, and the agent waits for them. So none is started after this time. */
const LAST_REQUEST_AFTER_MS = 500;

/** Sends as many of the events as there is time for. Without events, it only asks for the agent's state. */
export async function sendEvents(server: ClientOptions, agent: string, events: WaitingEvent[]): Promise<SendResult> {
  const buffer = new EventBuffer({ events: events.length, bytes: Number.POSITIVE_INFINITY });
  for (const event of events) buffer.add(agent, event);
  const watch = new PauseWatch();
  if (events.length === 0) watch.assume(agent);
  const sender = new BatchSender(new LightConnection(server), buffer, false);
  const result: SendResult = { settled: new Set(), rejected: [] };
  const lastStart = Date.now() + LAST_REQUEST_AFTER_MS;
  do {
    const { rejected = [], answer, failure } = await sender.attempt(watch.probes());
    result.rejected.push(...rejected.map(({ reason }) => reason));
    result.agentState = answer?.agents[agent] ?? result.agentState;
    result.failure = failure;
  } while (!result.failure && buffer.size.events > 0 && Date.now() < lastStart);
  // An event that the server refused is settled only once the gap that replaces it has got through.
  const unsent = new Set(buffer.events.map(({ id }) => lostIdOf(id)));
  for (const { id } of events) if (!unsent.has(lostIdOf(id))) result.settled.add(id);
  return result;
}
