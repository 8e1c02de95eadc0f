import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import type { Detector } from "../../core/detectors/detector.js";
import type { SignalFields } from "../../core/detectors/signal.js";
import { EVENT_TYPES } from "../../core/events/event-fields.js";
import { SEVERITY_RANK } from "../../core/events/finding.js";
import { nearest } from "../../core/events/spelling.js";

const RUN_HOOKS = [
  ...EVENT_TYPES,
  "anyEvent",
  "callStarted",
  "callFinished",
  "checkFinished",
  "modelResponded",
  "tick",
];
const SIGNALS = Object.keys({
  runStarted: true,
  callStarted: true,
  callFinished: true,
  check: true,
  usage: true,
  wasted: true,
  memory: true,
  reply: true,
  runEnded: true,
  heartbeat: true,
  own: true,
  tick: true,
} satisfies Record<keyof SignalFields, true>);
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
  if (
    [detector.state, detector.acrossRuns?.state].some((state) => state !== undefined && typeof state !== "function")
  ) {
    return 'needs a function for "state", such as () => ({ count: 0 })';
  }
  const reserved = Object.keys(detector.options ?? {}).find((key) => SHARED_KEYS.includes(key) || key in {});
  if (reserved) return `has an option "${reserved}", which every detector has already`;
  const [bare] = Object.entries(detector.options ?? {}).find(([, spec]) => spec?.default === undefined) ?? [];
  if (bare) return `has an option "${bare}" without a default: write it as { default, description }`;
  return mistakeInHooks(detector.on ?? {}, RUN_HOOKS) ?? mistakeInHooks(detector.acrossRuns?.on ?? {}, SIGNALS);
}

function mistakeInHooks(handlers: object, hooks: readonly string[]): string | undefined {
  for (const [hook, handle] of Object.entries(handlers)) {
    if (!hooks.includes(hook)) {
      const ownTypes = hooks === RUN_HOOKS ? ', and "anyEvent" gets your own event types' : "";
      return `listens to "${hook}", which is no hook; the nearest is "${nearest(hook, hooks)}"${ownTypes}`;
    }
    // Its report would come after the verdict, and its error would end the process.
    if (typeof handle !== "function" || handle.constructor.name === "AsyncFunction") {
      return `needs a function that is not async for "${hook}"`;
    }
  }
  return undefined;
}
