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

export interface Delivery {
  /** The ids of events that need not be sent again. */
  settled: Set<string>;
  /** The server's reasons. */
  rejected: string[];
  agentState?: IngestAnswer["agents"][string];
  failure?: OrchestrationError;
}

/** A backlog is sent in several requests, and the agent waits meanwhile. */
const LAST_REQUEST_AFTER_MS = 500;

/** Sends as much as a moment allows. Without events, it only asks for the agent's state. */
export async function deliver(server: ClientOptions, agent: string, events: WaitingEvent[]): Promise<Delivery> {
  const buffer = new EventBuffer({ events: events.length, bytes: Number.POSITIVE_INFINITY });
  for (const { id, json } of events) buffer.add(agent, id, json);
  const watch = new PauseWatch();
  if (events.length === 0) watch.assume(agent);
  const sender = new BatchSender(new LightConnection(server), buffer, false);
  const delivery: Delivery = { settled: new Set(), rejected: [] };
  const lastStart = Date.now() + LAST_REQUEST_AFTER_MS;
  do {
    const { delivered = [], rejected = [], answer, failure } = await sender.attempt(watch.probes());
    for (const { id } of [...delivered, ...rejected]) delivery.settled.add(id);
    delivery.rejected.push(...rejected.map(({ reason }) => reason));
    delivery.agentState = answer?.agents[agent] ?? delivery.agentState;
    delivery.failure = failure;
  } while (!delivery.failure && buffer.size.events > 0 && Date.now() < lastStart);
  return delivery;
}
