import type { Coverage } from "../detectors/coverage.js";
import { excerpt } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import type { Rules } from "./rules.js";

/** The detectors that a run gave nothing to judge, so that their silence is not mistaken for health. */
export function notChecked(coverage: Coverage, { detectors, settings }: Rules): { type: string; reason: string }[] {
  const unchecked: { type: string; reason: string }[] = [];
  for (const { id: type, detector } of detectors.values()) {
    try {
      const reason = detector.lacks?.(coverage, settings);
      if (reason !== undefined) unchecked.push({ type, reason });
    } catch (error) {
      unchecked.push({ type, reason: `the detector failed: ${excerpt(messageOf(error))}` });
    }
  }
  return unchecked;
}
