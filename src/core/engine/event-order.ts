import { type AnyEvent, isEvent } from "../events/event.js";
import { parseTime } from "../events/time.js";

/** The time that orders an event. Where a server has corrected the sender's clock, the sender's own time still does. */
export function orderTime({ time, senderTime }: AnyEvent): number | undefined {
  return typeof senderTime === "string" ? (parseTime(senderTime) ?? time) : time;
}

/** Parents can form a ring in bad data. */
const MAX_DEPTH = 64;

interface RunClock {
  last: number;
  latest: number;
  /** When each call was made, by its id. */
  calls: Map<string, number>;
  /** The places of the run's first event to come, and of its `run_end`. */
  first?: Place;
  end?: Place;
}

interface Place {
  time: number;
  /** Orders events of equal times. */
  rank: number;
}

/**
 * Sorts events by time. Equal times keep their order, except that a run's start comes first and its end last, and an event without a time
 * follows the one before it in its run. A clock can step back, so a result never moves before its call, nor a run's
 * end before an event that came first.
 */
export function inTimeOrder<Item>(items: readonly Item[], eventOf: (item: Item) => AnyEvent): Item[] {
  const clocks = new Map<string | undefined, RunClock>();
  let last = 0;
  const placed = items.map((item, rank) => {
    const event = eventOf(item);
    const clock = clocks.get(event.run) ?? { last, latest: 0, calls: new Map<string, number>() };
    clocks.set(event.run, clock);
    const place = placeOf(event, rank, clock);
    last = place.time;
    return { item, place };
  });
  placed.sort((one, other) => one.place.time - other.place.time || one.place.rank - other.place.rank);
  return placed.map(({ item }) => item);
}

function placeOf(event: AnyEvent, rank: number, clock: RunClock): Place {
  const stated = orderTime(event);
  let time = stated ?? clock.last;
  if (isEvent(event, "tool_call") && event.call !== undefined) clock.calls.set(event.call, time);
  if (isEvent(event, "tool_result")) time = Math.max(time, clock.calls.get(event.call ?? "") ?? 0);
  if (event.type === "run_end") time = Math.max(time, clock.latest);
  clock.last = time;
  clock.latest = Math.max(clock.latest, time);
  // A run's start may have been overtaken by events of the same millisecond.
  const place = { time, rank: event.type === "run_start" && clock.first ? clock.first.rank - 0.5 : rank };
  clock.first ??= place;
  if (event.type === "run_end") clock.end ??= place;
  else if (clock.end && stated === clock.end.time) clock.end.rank = rank + 0.5;
  return place;
}

/**
 * Puts the events of each run and its subagents in the order of their times. They only change places with each other,
 * and events that name no run stay where they are.
 */
export function withRunsInOrder<Item>(items: readonly Item[], eventOf: (item: Item) => AnyEvent): Item[] {
  const ordered = [...items];
  for (const places of placesOfFamilies(items.map(eventOf))) {
    const sorted = inTimeOrder(
      places.map((index) => items[index] as Item),
      eventOf,
    );
    for (const [position, index] of places.entries()) ordered[index] = sorted[position] as Item;
  }
  return ordered;
}

interface RunPlaces {
  places: number[];
  parent?: string;
  hasStarted: boolean;
}

function placesOfFamilies(events: readonly AnyEvent[]): number[][] {
  const all: RunPlaces[] = [];
  const byKey = new Map<string, RunPlaces>();
  /** Some writers name the agent only where a run starts. */
  const agents = new Map<string, string>();
  for (const [index, { run, type, parent, agent = agents.get(run ?? "") ?? "" }] of events.entries()) {
    if (run === undefined) continue;
    agents.set(run, agent);
    let known = byKey.get(`${agent}\n${run}`);
    // A second start is a second copy or a second attempt, whose events must not be mixed into the first.
    if (known === undefined || (known.hasStarted && type === "run_start")) {
      known = { places: [], hasStarted: false };
      byKey.set(`${agent}\n${run}`, known);
      all.push(known);
    }
    known.places.push(index);
    known.hasStarted ||= type === "run_start";
    if (type === "run_start" && typeof parent === "string") known.parent = `${agent}\n${parent}`;
  }
  const families = new Map<RunPlaces, number[][]>();
  for (const run of all) {
    let top = run;
    for (let depth = 0; depth < MAX_DEPTH && byKey.has(top.parent ?? ""); depth++)
      top = byKey.get(top.parent ?? "") ?? top;
    if (families.get(top)?.push(run.places) === undefined) families.set(top, [run.places]);
  }
  return [...families.values()].map((places) => places.flat().sort((one, other) => one - other));
}
