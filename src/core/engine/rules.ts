import type { AnomalyAction, Settings } from "../config/settings.js";
import type { Detector, RunHooks } from "../detectors/detector.js";
import type { Signal } from "../detectors/signal.js";
import type { Severity } from "../events/finding.js";

/** A detector that is switched on, with its settings filled in. */
export interface ActiveDetector {
  detector: Detector;
  id: string;
  /** The detector's position among those that are switched on. */
  index: number;
  options: Record<string, unknown>;
  severity: Severity;
  action: AnomalyAction;
}

/** A detector's handler for one hook. The hook's name vouches for the type of its input. */
export interface Listener {
  active: ActiveDetector;
  handle(input: unknown, context: unknown): void;
}

type ListenersBy<Hook extends string> = Partial<Record<Hook, readonly Listener[]>>;

/** One agent's settings, and its detectors arranged by what they listen to. */
export interface Rules {
  settings: Settings;
  detectors: Map<string, ActiveDetector>;
  runListeners: ListenersBy<keyof RunHooks>;
  agentListeners: ListenersBy<Signal["kind"]>;
  /** The most that any detector asks of where values came from. */
  tracesValues: boolean | "withPrompt";
}

/** The detectors whose action is `health.onAnomaly`, unless they have their own. */
export const UNDER_ON_ANOMALY: readonly string[] = ["stuck", "loop", "empty_response", "high_error_rate"];

export function compileRules(settings: Settings, detectors: readonly Detector[]): Rules {
  const actives = new Map<string, ActiveDetector>();
  for (const detector of settings.health.enabled ? detectors : []) {
    const own = Object.hasOwn(settings.detectors, detector.id) ? settings.detectors[detector.id] : undefined;
    if (own?.enabled === false) continue;
    const options = Object.entries(detector.options ?? {}).map(([key, spec]) => [key, own?.[key] ?? spec.default]);
    actives.set(detector.id, {
      detector,
      id: detector.id,
      index: actives.size,
      options: Object.fromEntries(options),
      severity: own?.severity ?? detector.severity,
      action: own?.action ?? (UNDER_ON_ANOMALY.includes(detector.id) ? settings.health.onAnomaly : "log"),
    });
  }
  const asked = [...actives.values()].map(({ detector }) => detector.tracesValues);
  return {
    settings,
    detectors: actives,
    runListeners: byHook(actives, (detector) => detector.on),
    agentListeners: byHook(actives, (detector) => detector.acrossRuns?.on),
    tracesValues: asked.includes(true) || (asked.includes("withPrompt") && "withPrompt"),
  };
}

function byHook(
  actives: Map<string, ActiveDetector>,
  handlersOf: (detector: Detector) => object | undefined,
): ListenersBy<string> {
  const listeners = new Map<string, Listener[]>();
  for (const active of actives.values()) {
    for (const [hook, handle] of Object.entries(handlersOf(active.detector) ?? {})) {
      listeners.set(hook, [...(listeners.get(hook) ?? []), { active, handle }]);
    }
  }
  return Object.fromEntries(listeners);
}
