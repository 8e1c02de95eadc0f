import type { Signal } from "../../core/detectors/signal.js";
import { sumWaste, type Waste } from "../../core/events/waste.js";
import type { FailedCall } from "./failed-call.js";
import type { FrequentFailure } from "./result.js";
import type { AgentStep } from "./scope-output.js";

type Example = FrequentFailure["example"];

interface Tally {
  name: string;
  spent: Waste;
  sessions: Set<string>;
  errors: Map<string | undefined, { calls: number; example: Example }>;
}

const SHOWN = 3;
const MAX_TALLIES = 2000;
const MAX_ERRORS = 20;
const MAX_HELD = 100;

/** Counts a scan's failed calls by their cause. Once it holds too many causes, it forgets the rarer half. */
export class FrequentFailures {
  private tallies = new Map<string, Tally>();

  /** By session, its red tests since its last green ones. Tests that went on to pass are ordinary work. */
  private readonly redTests = new Map<string, [FailedCall, Example][]>();

  add({ signals, failed, place }: AgentStep, session: string, source: string): void {
    if (signals.some(isGreenTest)) this.redTests.delete(session);
    if (failed === undefined) return;
    const example = { source, ...place };
    const held = this.redTests.get(session) ?? [];
    if (failed.isRedTest && held.length < MAX_HELD) this.redTests.set(session, [...held, [failed, example]]);
    else this.count(failed, session, example);
  }

  private count({ name, isCommand, error, spent }: FailedCall, session: string, example: Example): void {
    if (this.tallies.size >= MAX_TALLIES) this.tallies = new Map(this.ranked().slice(0, MAX_TALLIES / 2));
    const key = isCommand ? name : `${name}\n${error}`;
    const tally: Tally = this.tallies.get(key) ?? { name, spent: { calls: 0 }, sessions: new Set(), errors: new Map() };
    this.tallies.set(key, tally);
    tally.spent = sumWaste(tally.spent, spent) ?? spent;
    tally.sessions.add(session);
    const calls = (tally.errors.get(error)?.calls ?? 0) + 1;
    if (calls > 1 || tally.errors.size < MAX_ERRORS) tally.errors.set(error, { calls, example });
  }

  /** Gives the most frequent. Two failures in one session are too few. */
  finish(): FrequentFailure[] {
    for (const [session, held] of this.redTests) for (const [call, example] of held) this.count(call, session, example);
    const frequent = this.ranked().filter(([, tally]) => weightOf(tally) > 2);
    return frequent.slice(0, SHOWN).map(([, { name, spent, sessions, errors }]) => {
      const [error, { calls, example }] = [...errors].reduce((most, each) =>
        each[1].calls > most[1].calls ? each : most,
      );
      return { name, error, callsWithError: calls, sessions: sessions.size, spent, example };
    });
  }

  private ranked(): [string, Tally][] {
    return [...this.tallies].sort(([, one], [, other]) => weightOf(other) - weightOf(one));
  }
}

function isGreenTest(signal: Signal): boolean {
  return signal.kind === "check" && signal.check.kind === "test" && signal.check.passed;
}

/** What fails in session after session has a lasting cause, so it outranks as many failures in one session. */
function weightOf({ spent, sessions }: Tally): number {
  return spent.calls * sessions.size;
}
