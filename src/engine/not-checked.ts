import type { Coverage } from "../detectors/coverage.js";
import { excerpt } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import type { Rules } from "./rules.js";

/** The detectors that a run gave nothing to judge, so that their silence is not mistaken for health. */
export function notChecked(coverage: Coverage, { detectors, settings }: Rules): { type: string; reason: string }[] {
  return [...detectors].flatMap(([type, { detector }]) => {
    try {
      const reason = detector.lacks?.(coverage, settings);
      return reason === undefined ? [] : [{ type, reason }];
    } catch (error) {
      return [{ type, reason: `the detector failed: ${excerpt(messageOf(error))}` }];
    }
  });
}
