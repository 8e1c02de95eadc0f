import type { IngestAnswer } from "../client/api.js";
import { BatchSender } from "../client/batch-sender.js";
import type { ClientOptions } from "../client/connection.js";
import { EventBuffer } from "../client/event-buffer.js";
import type { OrchestrationError } from "../client/orchestration-error.js";
import { PauseWatch } from "../client/pause-watch.js";
import { LightConnection } from "./light-connection.js";

export interface WaitingEvent {
  id: string;
  json: string;
}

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
  for (const { id, json } of events) buffer.add(agent, id, json);
  const watch = new PauseWatch();
  if (events.length === 0) watch.assume(agent);
  const sender = new BatchSender(new LightConnection(server), buffer, false);
  const result: SendResult = { settled: new Set(), rejected: [] };
  const lastStart = Date.now() + LAST_REQUEST_AFTER_MS;
  do {
    const { delivered = [], rejected = [], answer, failure } = await sender.attempt(watch.probes());
    for (const { id } of [...delivered, ...rejected]) result.settled.add(id);
    result.rejected.push(...rejected.map(({ reason }) => reason));
    result.agentState = answer?.agents[agent] ?? result.agentState;
    result.failure = failure;
  } while (!result.failure && buffer.size.events > 0 && Date.now() < lastStart);
  return result;
}
