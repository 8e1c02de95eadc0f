import type { FactSettings } from "../../config/settings.js";
import { dropRawOutput } from "../../facts/call-history.js";
import type { RunState, RunsState } from "./run-state.js";

// Each run's history has bounds of its own, but a thousand runs that never end would each reach them.

/** Open and different calls, over all of an agent's open runs. */
const MAX_CALLS = 64_000;
/** However many runs are open, each keeps enough calls for a loop to show. */
const MIN_CALLS_PER_RUN = 6;
const MAX_UNHASHED_CHARS = 16_000_000;
/** This many runs cannot reach either bound, whatever they hold. */
const FEW_RUNS = 16;

/** Keeps the open runs' histories within a bound for all of them. Call it after each event of `run`. */
export function boundHistories({ open, events }: RunsState, run: RunState, settings: FactSettings): void {
  if (open.size <= FEW_RUNS) return;
  // Counting looks at every run, so the more there are, the less often it is done.
  const isTimeToCount = events % 2 ** Math.ceil(Math.log2(open.size)) === 0;
  let calls = 0;
  for (const { history } of isTimeToCount ? open.values() : [run]) {
    // A hash stands for its text exactly, so this changes no finding.
    if (history.unhashedChars > MAX_UNHASHED_CHARS / open.size) dropRawOutput(history, settings);
    calls += history.seen.size + history.open.length;
  }
  if (calls > MAX_CALLS) keepLatestCalls(open);
}

function keepLatestCalls(open: Map<string, RunState>): void {
  const share = Math.max(MIN_CALLS_PER_RUN, Math.floor(MAX_CALLS / open.size / 2));
  for (const { history } of open.values()) {
    history.open.splice(0, history.open.length - share);
    for (const oldest of history.seen.keys()) {
      if (history.seen.size <= share) break;
      history.seen.delete(oldest);
    }
  }
}
