import type { Settings } from "../../core/config/settings.js";
import type { AgentState } from "../../core/engine/agent/agent-state.js";
import { noEffects } from "../../core/engine/effects.js";
import type { Outcome } from "../../core/engine/engine.js";
import { ALLOW } from "../../core/engine/runs/guard.js";
import { isTurn, TURN_PREFIX } from "../../core/engine/runs/run-state.js";
import { sealEvent } from "../../core/engine/seal.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import { Forwarder } from "../client/forwarder.js";
import type { ForwarderOptions } from "../client/forwarder-options.js";
import type { Recorder } from "./recorder.js";

type Holder = "server" | "application";
/** Who wants the pause. It is kept in the engine's state, so that a snapshot has it. */
type HeldPause = NonNullable<AgentState["pause"]> & { holders?: Holder[] };

/** Ties a monitor to a server: its events go there, and the server's pauses come back. */
export class ServerLink {
  readonly forwarder: Forwarder;
  /** The last event, if it was a shortcut's success or reply that the other may yet join. */
  private half: { id: string; event: JsonObject } | undefined;

  constructor(
    private readonly recorder: Recorder,
    options: ForwarderOptions,
  ) {
    const { engine, announcer } = recorder;
    this.forwarder = new Forwarder({
      ...options,
      onFault: (message) => announcer.fault(message),
      onState: (agent, { state, reason }) => {
        if (agent !== engine.agent) return;
        if (state === "running") this.resume("server");
        else this.pause("server", typeof reason === "string" ? reason : "paused on the server");
      },
    });
    recorder.onEvent = (event, outcome) => this.forward(event, outcome);
    // Runs without an id are numbered, and the agent's other processes must not use the same numbers.
    engine.runs.state.unnamedRuns = Math.floor(Math.random() * 2 ** 48);
    if (this.holders().includes("server")) this.forwarder.assumePaused(engine.agent);
  }

  /** It never throws, since the agent is waiting for its verdict. */
  private forward(event: AnyEvent, outcome: Outcome): void {
    if (outcome.fate === "duplicate") return;
    try {
      const { engine, rules } = this.recorder;
      const sealed = { ...sealEvent(event, outcome, rules.settings), agent: engine.agent };
      const isHalf = event.type === "run_end" && event.status === "ok" && isTurn(outcome.runId ?? "");
      if (isHalf) this.sendHalf(sealed);
      else this.forwarder.send(sealed);
    } catch (error) {
      this.recorder.announcer.fault("an event could not be forwarded", error);
    }
  }

  /** Among events, only a successful run can carry a reply. */
  forwardReply(reply: string, time: number): void {
    const outcome: Outcome = {
      fate: "late",
      effects: noEffects(),
      verdict: ALLOW,
      runId: TURN_PREFIX + crypto.randomUUID(),
    };
    this.forward({ type: "run_end", status: "ok", reply, time }, outcome);
  }

  /** The agent is paused for as long as the server or the application wants it to be. */
  pause(holder: Holder, reason: string): void {
    const holders = [...new Set([...this.holders(), holder])];
    // Before the listeners hear of it, since they may take a snapshot or resume.
    this.recorder.apply(
      (time) => ({ command: "pause", time, reason }),
      () => this.setHolders(holders),
    );
  }

  resume(holder: Holder): void {
    const holders = this.holders().filter((each) => each !== holder);
    if (holders.length > 0) this.setHolders(holders);
    else this.recorder.apply((time) => ({ command: "resume", time }));
  }

  /** A success and a reply that follow each other are one run, or each run would count twice. */
  private sendHalf(event: JsonObject): void {
    const { half, forwarder } = this;
    const [success, reply] = "reply" in event ? [half?.event, event] : [event, half?.event];
    this.half = undefined;
    if (half && success && reply && "reply" in reply && !("reply" in success) && forwarder.withdraw(half.id)) {
      forwarder.send({ ...reply, ...success });
    } else {
      this.half = { id: forwarder.send(event), event };
    }
  }

  private get held(): HeldPause | undefined {
    return this.recorder.engine.health.state.pause;
  }

  private holders(): Holder[] {
    return this.held ? (this.held.holders ?? ["application"]) : [];
  }

  private setHolders(holders: Holder[]): void {
    if (this.held) this.held.holders = holders;
  }
}

/** The settings without the actions and the notifications, which the server would carry out a second time. */
export function leftToServer(settings: Settings): Settings {
  const { health, healthScorecard, detectors } = settings;
  return {
    ...settings,
    health: { ...health, onAnomaly: "log", escalation: undefined },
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
