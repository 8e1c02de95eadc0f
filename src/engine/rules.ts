import type { AnomalyAction, Settings } from "../config/settings.js";
import type { Detector } from "../detectors/detector.js";
import type { Severity } from "../events/finding.js";

/** A detector that is switched on, with its settings filled in. */
export interface ActiveDetector {
  detector: Detector;
  /** Its place among the active ones. */
  index: number;
  options: Record<string, unknown>;
  severity: Severity;
  action: AnomalyAction;
}

/** A detector's handler for one hook. The hook's name vouches for the type of its input. */
export interface Listener<Context> {
  active: ActiveDetector;
  handle(input: unknown, context: Context): void;
}

/** One agent's settings, and its detectors arranged by what they listen to. */
export interface Rules {
  settings: Settings;
  detectors: Map<string, ActiveDetector>;
  runListeners: Map<string, Listener<unknown>[]>;
  agentListeners: Map<string, Listener<unknown>[]>;
}

/** The detectors whose action is `health.onAnomaly`, unless they have their own. */
export const UNDER_ON_ANOMALY: readonly string[] = ["stuck", "loop", "empty_response", "high_error_rate"];

export function compileRules(settings: Settings, detectors: readonly Detector[]): Rules {
  const rules: Rules = { settings, detectors: new Map(), runListeners: new Map(), agentListeners: new Map() };
  for (const detector of settings.health.enabled ? detectors : []) {
    const own = Object.hasOwn(settings.detectors, detector.id) ? settings.detectors[detector.id] : undefined;
    if (own?.enabled === false) continue;
    const options = Object.entries(detector.options ?? {}).map(([key, spec]) => [key, own?.[key] ?? spec.default]);
    const active: ActiveDetector = {
      detector,
      index: rules.detectors.size,
      options: Object.fromEntries(options),
      severity: own?.severity ?? detector.severity,
      action: own?.action ?? (UNDER_ON_ANOMALY.includes(detector.id) ? settings.health.onAnomaly : "log"),
    };
    rules.detectors.set(detector.id, active);
    listen(rules.runListeners, detector.on ?? {}, active);
    listen(rules.agentListeners, detector.acrossRuns?.on ?? {}, active);
  }
  return rules;
}

function listen(listeners: Map<string, Listener<unknown>[]>, handlers: object, active: ActiveDetector): void {
  for (const [hook, handle] of Object.entries(handlers)) {
    listeners.set(hook, [...(listeners.get(hook) ?? []), { active, handle }]);
  }
}
