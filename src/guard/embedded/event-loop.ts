// A bare V8 context has no event loop. Its host keeps one going: it fires the timers, and does the work that needs I/O.

interface Timer {
  dueAt: number;
  /** As in Node, the process waits at its end for the timers that were not `unref`ed. */
  isAwaited: boolean;
  fire(): void;
  unref(): Timer;
}

/** The name of one of the host's services, and its arguments. */
export type HostMessage = [service: string, ...args: unknown[]];

/** What the forwarders do when the process ends. */
export const beforeExit: (() => void)[] = [];

const timers = new Set<Timer>();
const questions = new Map<number, (answer: unknown) => void>();
const outbox: HostMessage[] = [];
const clock = { now: 0, lastId: 0 };

/** Milliseconds on the host's monotonic clock, which it gives with each request. */
export const now = (): number => clock.now;

export function setClock(time: number): void {
  clock.now = time;
}

export function setTimeout(task: (...args: unknown[]) => void, delay = 0, ...args: unknown[]): Timer {
  return startTimer(delay, (timer) => {
    timers.delete(timer);
    task(...args);
  });
}

export function setInterval(task: () => void, delay: number): Timer {
  return startTimer(delay, (timer) => {
    timer.dueAt = now() + delay;
    task();
  });
}

export function clearTimer(timer: Timer | undefined): void {
  if (timer) timers.delete(timer);
}

function startTimer(delay: number, onDue: (timer: Timer) => void): Timer {
  const timer: Timer = {
    dueAt: now() + delay,
    isAwaited: true,
    fire: () => onDue(timer),
    unref: () => Object.assign(timer, { isAwaited: false }),
  };
  timers.add(timer);
  return timer;
}

/** Gives whether any timer was due. */
export function fireTimers(): boolean {
  const due = [...timers].filter(({ dueAt }) => dueAt <= now()).sort((one, other) => one.dueAt - other.dueAt);
  for (const timer of due) if (timers.has(timer)) timer.fire();
  return due.length > 0;
}

export function nextTimerAt(): number {
  let earliest = Number.POSITIVE_INFINITY;
  for (const { dueAt } of timers) earliest = Math.min(earliest, dueAt);
  return earliest;
}

export function hasAwaitedTimers(): boolean {
  return [...timers].some(({ isAwaited }) => isAwaited);
}

/** The message goes out with the next response. */
export function tellHost(...message: HostMessage): void {
  outbox.push(message);
}

export function askHost<Answer>(service: string, request: object): Promise<Answer> {
  const id = ++clock.lastId;
  tellHost(service, id, request);
  return new Promise((resolve) => questions.set(id, resolve as (answer: unknown) => void));
}

export function takeAnswer(id: number, answer: unknown): void {
  questions.get(id)?.(answer);
  questions.delete(id);
}

export function takeMessages(): HostMessage[] {
  return outbox.splice(0);
}
