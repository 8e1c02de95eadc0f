import { type AnyEvent, type EventOf, isEvent, SUBAGENT_COPY } from "../events/event.js";
import { parseTime } from "../events/time.js";

/** The time that orders an event. Where a server has corrected the sender's clock, the sender's own time still does. */
export function orderTime({ time, senderTime }: AnyEvent): number | undefined {
  return typeof senderTime === "string" ? (parseTime(senderTime) ?? time) : time;
}

/** The time that the sender gave an event. One that a receiver has stamped cannot be compared with it. */
export function senderTimeOf(event: AnyEvent): number | undefined {
  return event.timeIsStamped === true ? undefined : orderTime(event);
}

/** Parents can form a ring in bad data. */
const MAX_DEPTH = 64;

interface RunClock {
  /** Whether the sender gave any of the run's times. If not, the receiver's stamps order it among the other runs. */
  isSenders: boolean;
  last: number;
  /** The latest time so far of the run and of its subagents. */
  latest: number;
  parent?: RunClock;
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
 * Sorts the events of one family by time. Equal times keep their order, except that a run's start comes first and its
 * end last, and an event without a time follows the one before it in its run. Clocks differ and can step back, so a
 * result never moves before its call, nor a run's end before an event of the run or its subagents that came first.
 */
export function inTimeOrder<Item>(items: readonly Item[], eventOf: (item: Item) => AnyEvent): Item[] {
  const events = items.map(eventOf);
  const clocks = clocksOf(events);
  let last = 0;
  const placed = events.map((event, rank) => {
    const clock = clocks.get(event.run) as RunClock;
    if (clock.first === undefined && !clock.isSenders) clock.last = last;
    const place = placeOf(event, rank, clock);
    last = place.time;
    return { item: items[rank] as Item, place };
  });
  placed.sort((one, other) => one.place.time - other.place.time || one.place.rank - other.place.rank);
  return placed.map(({ item }) => item);
}

function clocksOf(events: readonly AnyEvent[]): Map<string | undefined, RunClock> {
  const clocks = new Map<string | undefined, RunClock>();
  for (const event of events) {
    const clock = clocks.get(event.run) ?? { isSenders: false, last: 0, latest: 0, calls: new Map<string, number>() };
    clocks.set(event.run, clock);
    const time = event.type === SUBAGENT_COPY ? undefined : senderTimeOf(event);
    // Events without a time that come before any other follow the run's earliest time.
    if (time !== undefined)
      Object.assign(clock, { isSenders: true, last: clock.isSenders ? Math.min(clock.last, time) : time });
  }
  for (const { type, run, parent } of events) {
    if (type === "run_start" && typeof parent === "string") (clocks.get(run) as RunClock).parent = clocks.get(parent);
  }
  return clocks;
}

function placeOf(event: AnyEvent, rank: number, clock: RunClock): Place {
  // A copy has the time of the subagent's clock, which says nothing of the run that it is addressed to.
  const isCopy = event.type === SUBAGENT_COPY;
  const stated = isCopy ? orderTime(event) : senderTimeOf(event);
  let time = stated ?? (clock.isSenders ? clock.last : Math.max(event.time ?? 0, clock.last));
  if (isEvent(event, "tool_call") && event.call !== undefined) clock.calls.set(event.call, time);
  if (isEvent(event, "tool_result")) time = Math.max(time, clock.calls.get(event.call ?? "") ?? 0);
  if (event.type === "run_end") time = Math.max(time, clock.latest);
  if (!isCopy) clock.last = time;
  let above: RunClock | undefined = clock;
  for (let depth = 0; above && depth < MAX_DEPTH; depth++, above = above.parent)
    above.latest = Math.max(above.latest, time);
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
  agent: string;
  places: number[];
  start?: EventOf<"run_start">;
}

function placesOfFamilies(events: readonly AnyEvent[]): number[][] {
  const byId = new Map<string, RunPlaces[]>();
  for (const [index, event] of events.entries()) {
    if (event.run === undefined) continue;
    const named = byId.get(event.run) ?? [];
    byId.set(event.run, named);
    // Some writers name the agent only where a run starts.
    const { agent = named.at(-1)?.agent ?? "" } = event;
    let run = named.findLast((each) => each.agent === agent);
    // A second start is a second copy or a second attempt, whose events must not be mixed into the first.
    if (run === undefined || (run.start && event.type === "run_start")) {
      run = { agent, places: [] };
      named.push(run);
    }
    run.places.push(index);
    if (isEvent(event, "run_start")) run.start = event;
  }
  const parentOf = ({ agent, start }: RunPlaces): RunPlaces | undefined => {
    const named = byId.get(start?.parent ?? "") ?? [];
    const found = named.findLast((each) => each.agent === (start?.parentAgent ?? agent));
    return found ?? (named.length === 1 && start?.parentAgent === undefined ? named[0] : undefined);
  };
  const families = new Map<RunPlaces, number[][]>();
  for (const run of [...byId.values()].flat()) {
    let top = run;
    for (let depth = 0, above = parentOf(top); above && depth < MAX_DEPTH; depth++, above = parentOf(top)) top = above;
    if (families.get(top)?.push(run.places) === undefined) families.set(top, [run.places]);
  }
  return [...families.values()].map((places) => places.flat().sort((one, other) => one - other));
}
