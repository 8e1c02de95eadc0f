import type { FactSettings } from "../../config/settings.js";
import { dropRawOutput } from "../../facts/call-history.js";
import type { RunState } from "./run-state.js";

// Each run's history has bounds of its own, but a thousand runs that never end would each reach them.

/** Open and different calls, over all of an agent's open runs. */
const MAX_CALLS = 64_000;
const MAX_UNHASHED_CHARS = 16_000_000;
/** So few runs cannot pass either bound. */
const FEW_RUNS = 16;
const STEPS_BETWEEN_COUNTS = 32;

/** Keeps the open runs' histories within a bound for all of them. Call it after each event of `run`. */
export function boundHistories(open: Map<string, RunState>, run: RunState, settings: FactSettings): void {
  if (open.size <= FEW_RUNS) return;
  const isTimeToCount = run.step % STEPS_BETWEEN_COUNTS === 1;
  let calls = 0;
  for (const { history } of isTimeToCount ? open.values() : [run]) {
    // A hash stands for its text exactly, so this changes no finding.
    if (history.unhashedChars > MAX_UNHASHED_CHARS / open.size) dropRawOutput(history, settings);
    calls += history.seen.size + history.open.length;
  }
  if (calls > MAX_CALLS) keepLatestCalls(open);
}

/** A loop still shows in them. */
function keepLatestCalls(open: Map<string, RunState>): void {
  const share = Math.floor(MAX_CALLS / open.size / 2);
  for (const { history } of open.values()) {
    history.open.splice(0, history.open.length - share);
    for (const oldest of history.seen.keys()) {
      if (history.seen.size <= share) break;
      history.seen.delete(oldest);
    }
  }
}
