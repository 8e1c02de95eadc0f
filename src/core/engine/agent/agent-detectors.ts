import type { AgentContext, AgentView, DetectorReport } from "../../detectors/detector.js";
import type { Signal } from "../../detectors/signal.js";
import type { Finding } from "../../events/finding.js";
import type { Effects } from "../effects.js";
import type { AlarmedRun } from "../incidents/incidents.js";
import { recordFinding } from "../record-finding.js";
import type { ActiveDetector, Listener } from "../rules.js";
import type { Agent } from "./agent-state.js";

/** The run that a signal came from, and the list that its findings go to. */
export interface SignalSource extends AlarmedRun {
  findings: Finding[];
}

/** The signal that the detectors are being told of. */
interface SignalDelivery {
  signal: Signal;
  run: SignalSource | undefined;
  effects: Effects;
}

interface Context extends AgentContext<unknown, unknown> {
  agent: AgentView;
  run: string | undefined;
}

const MAX_OWN_FINDINGS = 20;

/** Calls the parts of the detectors that span one agent's runs, and records what they report. */
export class AgentDetectors {
  private delivery: SignalDelivery | undefined;
  /** By a detector's index. Making them anew for each signal would cost more than most detectors do. */
  private readonly contexts: (Context | undefined)[] = [];

  constructor(private readonly owner: Agent) {}

  tell(
    listeners: readonly Listener[] | undefined,
    signal: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    if (listeners === undefined) return;
    const outer = this.delivery;
    this.delivery = { signal, run, effects };
    for (const { active, handle } of listeners) {
      try {
        handle(signal, this.contextFor(active));
      } catch (error) {
        effects.faults.push({ detector: active.id, error });
      }
    }
    this.returnTo(outer);
  }

  stillHolds(type: string, effects: Effects): boolean {
    const active = this.owner.rules.detectors.get(type);
    const outer = this.delivery;
    this.delivery = undefined;
    try {
      return active?.detector.acrossRuns?.stillHolds?.(this.contextFor(active)) ?? false;
    } catch (error) {
      effects.faults.push({ detector: type, error });
      return false;
    } finally {
      this.returnTo(outer);
    }
  }

  /** A detector may record an event from inside a hook. Afterwards its context must name the outer signal's run again. */
  private returnTo(outer: SignalDelivery | undefined): void {
    this.delivery = outer;
    if (outer === undefined) return;
    for (const context of this.contexts) if (context) context.run = outer.run?.id;
  }

  private contextFor(active: ActiveDetector): Context {
    const known = this.contexts[active.index];
    // A new config brings new options.
    const context = known?.options === active.options ? known : this.makeContext(active);
    context.agent = this.view();
    context.run = this.delivery?.run?.id;
    return context;
  }

  private view(): AgentView {
    const { agent: name, state } = this.owner;
    return { name, paused: state.pause !== undefined, lastActiveAt: state.lastActiveAt, hasRun: state.hasRun };
  }

  private makeContext(active: ActiveDetector): Context {
    const { id, index, options, detector } = active;
    const states = this.owner.state.detectors;
    if (states.get(id) === undefined && detector.acrossRuns?.state) states.set(id, detector.acrossRuns.state());
    const context: Context = {
      options,
      settings: this.owner.rules.settings,
      state: states.get(id),
      agent: this.view(),
      run: undefined,
      report: (report) => this.record(report, active),
    };
    this.contexts[index] = context;
    return context;
  }

  private record(report: DetectorReport, active: ActiveDetector): void {
    if (this.delivery === undefined) return;
    const { signal, run, effects } = this.delivery;
    const { agent, state } = this.owner;
    const findings = run?.findings ?? state.findings;
    // Each reply outside a run makes a finding of its own, as it would in a run.
    const episode = run === undefined && signal.kind === "reply" ? state.stats.total : report.episode;
    const site = { agent, run: run?.id, step: signal.step, time: signal.time, findings };
    recordFinding({ ...report, episode }, active, site, effects);
    if (state.findings.length > MAX_OWN_FINDINGS) state.findings.shift();
  }
}
