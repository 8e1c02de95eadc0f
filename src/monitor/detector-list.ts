import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import type { Detector } from "../detectors/detector.js";
import { EVENT_TYPES } from "../events/event-fields.js";
import { SEVERITY_RANK } from "../events/finding.js";
import { nearest } from "../events/spelling.js";

const RUN_HOOKS = [...EVENT_TYPES, "anyEvent", "callStarted", "callFinished", "checkFinished", "tick"];
const SHARED_KEYS = ["enabled", "severity", "action"];

/** The built-in detectors, then the user's own. A mistake in one is an error now, not silence later. */
export function withCustomDetectors(custom: readonly Detector[] = []): readonly Detector[] {
  const all = custom.length === 0 ? BUILT_IN_DETECTORS : [...BUILT_IN_DETECTORS, ...custom];
  for (const detector of custom) {
    const mistake = mistakeIn(detector, all);
    if (mistake) throw new TypeError(`The custom detector "${detector.id}" ${mistake}.`);
  }
  return all;
}

function mistakeIn(detector: Detector, all: readonly Detector[]): string | undefined {
  if (typeof detector.id !== "string" || !/^[a-z][a-z\d_]{0,63}$/.test(detector.id)) {
    return "needs an id in snake_case";
  }
  if (all.filter(({ id }) => id === detector.id).length > 1) return "has an id that is already taken";
  if (!Object.hasOwn(SEVERITY_RANK, detector.severity)) return "needs a severity of high, medium or low";
  if (!detector.on && !detector.acrossRuns) return 'listens to nothing: give it "on" or "acrossRuns"';
  const reserved = SHARED_KEYS.find((key) => Object.hasOwn(detector.options ?? {}, key));
  if (reserved) return `has an option "${reserved}", which every detector has already`;
  const unknown = Object.keys(detector.on ?? {}).find((hook) => !RUN_HOOKS.includes(hook));
  if (unknown === undefined) return undefined;
  return `listens to "${unknown}", which is no hook; the nearest is "${nearest(unknown, RUN_HOOKS)}", and "anyEvent" gets your own event types`;
}
