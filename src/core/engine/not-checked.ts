import type { Coverage } from "../detectors/coverage.js";
import { excerpt } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import type { Rules } from "./rules.js";

const INCOMPLETE = "the run is incomplete, so nothing was judged across its lost events";

/** The detectors that a run gave nothing to judge, so that their silence is not mistaken for health. */
export function notChecked(coverage: Coverage, { detectors, settings }: Rules): { type: string; reason: string }[] {
  const unchecked: { type: string; reason: string }[] = [];
  for (const { id: type, detector } of detectors.values()) {
    try {
      // The gap comes first, because any other data that the run lacks may have been lost in it.
      const reason = coverage.isIncomplete && detector.on ? INCOMPLETE : detector.lacks?.(coverage, settings);
      if (reason !== undefined) unchecked.push({ type, reason });
    } catch (error) {
      unchecked.push({ type, reason: `the detector failed: ${excerpt(messageOf(error))}` });
    }
  }
  return unchecked;
}
