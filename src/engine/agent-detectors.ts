import type { Settings } from "../config/settings.js";
import type { AgentContext, AgentView, DetectorReport } from "../detectors/detector.js";
import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import type { AgentState } from "./agent-state.js";
import { type Effects, noteFault } from "./effects.js";
import { fileReport } from "./file-report.js";
import type { ActiveDetector, Listener, Rules } from "./rules.js";

/** The run that a signal came from, and the list that its findings go to. */
export interface SignalSource {
  id: string;
  findings: Finding[];
}

interface Owner {
  readonly agent: string;
  readonly rules: Rules;
  readonly state: AgentState;
}

/** The signal that the detectors are being told of. */
interface Hearing {
  signal: Signal;
  run: SignalSource | undefined;
  effects: Effects;
}

const MAX_OWN_FINDINGS = 20;

/** Calls the parts of the detectors that span one agent's runs, and files what they report. */
export class AgentDetectors {
  hearing: Hearing | undefined;
  /** By a detector's index. Making them anew for each signal would cost more than most detectors do. */
  private readonly contexts: (Context | undefined)[] = [];

  constructor(readonly owner: Owner) {}

  tell(
    listeners: readonly Listener[] | undefined,
    signal: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    if (listeners === undefined) return;
    // A detector may record an event of its own while it listens.
    const outer = this.hearing;
    this.hearing = { signal, run, effects };
    for (const { active, handle } of listeners) {
      try {
        handle(signal, this.contextFor(active));
      } catch (error) {
        noteFault(effects, active.id, error);
      }
    }
    this.hearing = outer;
  }

  stillHolds(type: string, effects: Effects): boolean {
    const active = this.owner.rules.detectors.get(type);
    const outer = this.hearing;
    this.hearing = undefined;
    try {
      return active?.detector.acrossRuns?.stillHolds?.(this.contextFor(active)) ?? false;
    } catch (error) {
      noteFault(effects, type, error);
      return false;
    } finally {
      this.hearing = outer;
    }
  }

  file(report: DetectorReport, active: ActiveDetector): void {
    if (this.hearing === undefined) return;
    const { signal, run, effects } = this.hearing;
    const { agent, state } = this.owner;
    const findings = run?.findings ?? state.findings;
    fileReport(report, active, { agent, run: run?.id, step: signal.step, time: signal.time, findings }, effects);
    if (state.findings.length > MAX_OWN_FINDINGS) state.findings.shift();
  }

  private contextFor(active: ActiveDetector): Context {
    const known = this.contexts[active.index];
    if (known?.options === active.options) return known;
    const context = new Context(this, active);
    this.contexts[active.index] = context;
    return context;
  }
}

class Context implements AgentContext<unknown, unknown> {
  readonly options: Readonly<unknown>;
  readonly settings: Settings;
  readonly state: unknown;
  readonly report: (report: DetectorReport) => void;
  readonly #detectors: AgentDetectors;

  constructor(detectors: AgentDetectors, active: ActiveDetector) {
    const { rules, state } = detectors.owner;
    const { acrossRuns } = active.detector;
    if (state.detectors.get(active.id) === undefined && acrossRuns?.state)
      state.detectors.set(active.id, acrossRuns.state());
    this.options = active.options;
    this.settings = rules.settings;
    this.state = state.detectors.get(active.id);
    this.report = (report) => detectors.file(report, active);
    this.#detectors = detectors;
  }

  get run(): string | undefined {
    return this.#detectors.hearing?.run?.id;
  }

  get agent(): AgentView {
    const { agent: name, state } = this.#detectors.owner;
    return { name, paused: state.pause !== undefined, lastActiveAt: state.lastActiveAt, hasRun: state.hasRun };
  }
}
