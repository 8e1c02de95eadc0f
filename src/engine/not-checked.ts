import type { Coverage } from "../detectors/coverage.js";
import type { Rules } from "./rules.js";

/** The detectors that a run gave nothing to judge, so that their silence is not mistaken for health. */
export function notChecked(coverage: Coverage, { detectors, settings }: Rules): { type: string; reason: string }[] {
  return [...detectors].flatMap(([type, { detector }]) => {
    const reason = detector.lacks?.(coverage, settings);
    return reason === undefined ? [] : [{ type, reason }];
  });
}
