import type { Settings } from "../../core/config/settings.js";
import type { Outcome } from "../../core/engine/arrival.js";
import { sealEvent } from "../../core/engine/seal.js";
import { Forwarder } from "../client/forwarder.js";
import type { ForwarderOptions } from "../client/forwarder-options.js";
import { statedMode } from "../client/stated-mode.js";
import type { Recorder } from "./recorder.js";

/** Ties a monitor to a server: its events go there, and the server's pauses come back. */
export function linkToServer(recorder: Recorder, options: ForwarderOptions): Forwarder {
  const { engine, announcer } = recorder;
  const forwarder = new Forwarder({
    ...options,
    onFault: (message) => announcer.fault(message),
    onState: (agent, { state, reason }) => {
      if (agent !== engine.agent) return;
      const pause = { command: "pause", reason: typeof reason === "string" ? reason : "paused on the server" } as const;
      recorder.apply((time) => ({ ...(state === "running" ? { command: "resume" } : pause), time, by: "server" }));
    },
  });
  recorder.onEvent = (outcome: Outcome): void => {
    // Errors are reported, not thrown, since the agent is waiting for its verdict.
    try {
      // A parent's monitor forwards the copies that it took, so that they reach the server in order with its own events.
      const { given: verdict, copiedTo } = outcome;
      const { settings } = engine.rules;
      const sealed = {
        ...sealEvent(outcome, settings),
        verdict,
        ...statedMode(settings),
        ...(copiedTo && { copiedToAncestors: copiedTo }),
        agent: engine.agent,
      };
      forwarder.send(sealed, { outcome, settings });
    } catch (error) {
      announcer.fault("an event could not be forwarded", error);
    }
  };
  if (engine.view.pause?.holders?.includes("server")) forwarder.assumePaused(engine.agent);
  return forwarder;
}

/** The settings without the actions, the reminders and the notifications, which the server would carry out a second time. */
export function leftToServer(settings: Settings): Settings {
  const { health, healthScorecard, detectors } = settings;
  return {
    ...settings,
    health: { ...health, onAnomaly: "log", escalation: undefined, remindEvery: 0 },
    healthScorecard: { ...healthScorecard, alerts: { ...healthScorecard.alerts, webhooks: [] } },
    detectors: Object.fromEntries(
      Object.entries(detectors).map(([id, own]) => [id, own?.action ? { ...own, action: "log" } : own]),
    ),
    notifications: [],
  };
}

/** Whether the settings ask for anything that `leftToServer` takes out. */
export function actsOrNotifies({ health, healthScorecard, detectors, notifications }: Settings): boolean {
  const actions = [health.onAnomaly, ...Object.values(detectors).map((own) => own?.action ?? "log")];
  return (
    actions.some((action) => action !== "log") || notifications.length + healthScorecard.alerts.webhooks.length > 0
  );
}
