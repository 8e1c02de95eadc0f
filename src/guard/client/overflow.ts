import { gapId, lostIdOf } from "../../core/events/gap.js";

/** An event on its way to a server. */
export interface WaitingEvent {
  id: string;
  json: string;
  /** The same event with its facts, but with little of its payloads. */
  lean?: string;
}

export interface BufferSize {
  events: number;
  bytes: number;
}

/** What places an event in its run. */
interface Envelope {
  type: string;
  agent?: string;
  run?: string;
  parent?: string;
  parentAgent?: string;
  [field: string]: unknown;
}

interface Entry<Event> {
  event: Event;
  envelope: Envelope;
}

/** An overflow frees this much more than it must, so that the events that follow do not each cause another. */
const FILL_AFTER_OVERFLOW = 0.9;
const encoder = new TextEncoder();

export const bytesOf = (text: string): number => encoder.encode(text).length;

export function isBoundary(type: string): boolean {
  return type === "run_start" || type === "run_end";
}

/** Whether it stands for lost events, and so is none of the sender's own. */
export function isGap({ id }: { id: string }): boolean {
  return lostIdOf(id) !== id;
}

export function sizeOf(events: readonly WaitingEvent[]): BufferSize {
  const bytes = events.reduce((sum, { json, lean }) => sum + bytesOf(json) + (lean ? bytesOf(lean) : 0), 0);
  return { events: events.length, bytes };
}

export function exceeds(size: BufferSize, bound: BufferSize): boolean {
  return size.events > bound.events || size.bytes > bound.bytes;
}

/**
 * Makes events fit a bound that they exceed, always giving up the oldest first. Payloads go before any event does.
 * Then the events within runs go, and leave a gap in each. The starts, gaps and ends that remain get half of the room.
 */
export function fitted<Event extends WaitingEvent>(all: readonly Event[], bound: BufferSize): Event[] {
  const target = scaled(bound, FILL_AFTER_OVERFLOW);
  const size = sizeOf(all);
  const events = all.map((event) => {
    if (size.bytes <= target.bytes || event.lean === undefined || isBoundary(JSON.parse(event.lean).type)) return event;
    size.bytes -= bytesOf(event.json);
    return shed(event);
  });
  const step = Math.ceil(events.length * (1 - FILL_AFTER_OVERFLOW));
  let outline: Entry<Event>[] = [];
  while (events.length > 0 && exceeds(size, target)) {
    const oldest = [...outline, ...events.splice(0, step).map(entryOf)];
    outline = within(outlineOf(oldest), bound);
    add(size, sizeOfEntries(oldest), -1);
    add(size, sizeOfEntries(outline), 1);
  }
  return [...outline.map(({ event }) => event), ...events];
}

export function shed<Event extends WaitingEvent>(event: Event): Event {
  return event.lean === undefined ? event : { ...event, json: event.lean, lean: undefined };
}

/** One gap for each run of these events, which a server will not take. A gap that is refused leaves nothing. */
export function gapsFor<Event extends WaitingEvent>(refused: readonly Event[]): Event[] {
  const gaps = refused.flatMap((event) => (isGap(event) ? [] : gapFor(entryOf(event))));
  return outlineOf(gaps).map(({ event }) => event);
}

/** Keeps the runs' starts and ends. The rest of a run becomes one gap, where the last of its lost events stood. */
function outlineOf<Event extends WaitingEvent>(entries: readonly Entry<Event>[]): Entry<Event>[] {
  const outline = new Set<Entry<Event>>();
  const latestGaps = new Map<string, Entry<Event>>();
  const incomplete = new Set<string>();
  for (const entry of entries) {
    const { event, envelope } = entry;
    const run = runOf(envelope);
    if (isBoundary(envelope.type)) {
      outline.add({ event: shed(event), envelope });
      // This run's reply may rest on what a subagent has lost, so the gaps so far must stay before it.
      if (envelope.type === "run_end" && !incomplete.has(run)) latestGaps.clear();
      continue;
    }
    for (const gap of gapFor(entry)) {
      outline.delete(latestGaps.get(run) ?? gap);
      outline.add(gap);
      latestGaps.set(run, gap);
      incomplete.add(run);
    }
  }
  return [...outline];
}

/**
 * Drops whole runs from an outline that takes more than half of the room. The first runs are the last to go, because
 * the server may have their starts from a request whose answer was lost.
 */
function within<Event extends WaitingEvent>(outline: Entry<Event>[], bound: BufferSize): Entry<Event>[] {
  const size = sizeOfEntries(outline);
  const room = scaled(bound, 0.5);
  if (!exceeds(size, room)) return outline;
  const ofType = (type: string): Entry<Event>[] => outline.filter(({ envelope }) => envelope.type === type);
  const ends = new Map(ofType("run_end").map((end) => [runOf(end.envelope), end]));
  const dropped = new Map<string, Envelope>();
  for (const start of ofType("run_start").reverse()) {
    const end = ends.get(runOf(start.envelope));
    if (end === undefined || !exceeds(size, room)) continue;
    dropped.set(runOf(start.envelope), start.envelope);
    add(size, sizeOfEntries([start, end]), -1);
  }
  const kept = outline.flatMap((entry) => {
    const start = dropped.get(runOf(entry.envelope));
    if (start === undefined) return entry;
    // A subagent that is dropped whole is a gap in its parent.
    const envelope = { ...entry.envelope, agent: start.parentAgent ?? start.agent, run: start.parent };
    return entry.envelope.type === "run_end" && !dropped.has(runOf(envelope)) ? gapFor({ ...entry, envelope }) : [];
  });
  // What is left belongs to runs that were open together. It is cut only if it alone would fill the buffer.
  const rest = outlineOf(kept);
  const restSize = sizeOfEntries(rest);
  while (exceeds(restSize, scaled(bound, FILL_AFTER_OVERFLOW))) add(restSize, sizeOfEntries(rest.splice(-1)), -1);
  return rest;
}

/** No rule misses a heartbeat, or an event that belongs to no run. */
function gapFor<Event extends WaitingEvent>({ event, envelope: lost }: Entry<Event>): Entry<Event>[] {
  if (lost.run === undefined || lost.type === "heartbeat") return [];
  const { agent, run, session, time, timeIsStamped, copiedToAncestors } = lost;
  const id = gapId(event.id);
  const envelope = { type: "gap", agent, run, session, time, timeIsStamped, copiedToAncestors, verdict: "allow", id };
  return [{ event: { ...event, id, json: JSON.stringify(envelope), lean: undefined }, envelope }];
}

function entryOf<Event extends WaitingEvent>(event: Event): Entry<Event> {
  return { event, envelope: JSON.parse(event.lean ?? event.json) };
}

function runOf({ agent, run }: Envelope): string {
  return `${agent}\n${run}`;
}

function sizeOfEntries(entries: readonly Entry<WaitingEvent>[]): BufferSize {
  return sizeOf(entries.map(({ event }) => event));
}

function scaled({ events, bytes }: BufferSize, share: number): BufferSize {
  return { events: Math.ceil(events * share), bytes: Math.ceil(bytes * share) };
}

function add(size: BufferSize, { events, bytes }: BufferSize, sign: 1 | -1): void {
  size.events += sign * events;
  size.bytes += sign * bytes;
}
