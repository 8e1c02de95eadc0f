import type { AgentContext, AgentView, DetectorReport } from "../detectors/detector.js";
import type { Signal } from "../detectors/signal.js";
import type { Finding } from "../events/finding.js";
import type { AgentState } from "./agent-state.js";
import type { Effects } from "./effects.js";
import { fileReport } from "./file-report.js";
import type { ActiveDetector, Listener, Rules } from "./rules.js";

/** The run that a signal came from, and the list that its findings go to. */
export interface SignalSource {
  id: string;
  findings: Finding[];
}

type Writable<Fields> = { -readonly [Name in keyof Fields]: Fields[Name] };
type Context = Writable<AgentContext<unknown, unknown>>;

const MAX_OWN_FINDINGS = 20;

/** Calls the parts of the detectors that span one agent's runs, and files what they report. */
export class AgentDetectors {
  /** By a detector's index. Making them anew for each signal would cost more than most detectors do. */
  private readonly contexts: (Context | undefined)[];
  private readonly view: Writable<AgentView>;
  /** Set while the detectors hear of a signal. */
  private hearing: { signal: Signal; run: SignalSource | undefined; effects: Effects } | undefined;

  constructor(
    agent: string,
    readonly rules: Rules,
    private readonly state: AgentState,
  ) {
    this.contexts = new Array(rules.detectors.size).fill(undefined);
    this.view = { name: agent, paused: false, lastActiveAt: undefined, hasRun: false };
  }

  tell(
    listeners: readonly Listener[] | undefined,
    signal: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    if (listeners === undefined) return;
    this.hearing = { signal, run, effects };
    for (const { active, handle } of listeners) {
      try {
        handle(signal, this.contextFor(active, run?.id));
      } catch (error) {
        effects.faults.push({ detector: active.id, error });
      }
    }
    this.hearing = undefined;
  }

  stillHolds(type: string, effects: Effects): boolean {
    const active = this.rules.detectors.get(type);
    try {
      return active?.detector.acrossRuns?.stillHolds?.(this.contextFor(active, undefined)) ?? false;
    } catch (error) {
      effects.faults.push({ detector: type, error });
      return false;
    }
  }

  private contextFor(active: ActiveDetector, run: string | undefined): Context {
    const { view, state } = this;
    view.paused = state.pause !== undefined;
    view.lastActiveAt = state.lastActiveAt;
    view.hasRun = state.hasRun;
    const context = this.contexts[active.index] ?? this.makeContext(active);
    context.run = run;
    return context;
  }

  private makeContext(active: ActiveDetector): Context {
    const { id, index, options, detector } = active;
    const states = this.state.detectors;
    if (states.get(id) === undefined && detector.acrossRuns?.state) states.set(id, detector.acrossRuns.state());
    const context: Context = {
      options,
      settings: this.rules.settings,
      state: states.get(id),
      agent: this.view,
      run: undefined,
      report: (report) => this.file(report, active),
    };
    this.contexts[index] = context;
    return context;
  }

  private file(report: DetectorReport, active: ActiveDetector): void {
    if (this.hearing === undefined) return;
    const { signal, run, effects } = this.hearing;
    const own = this.state.findings;
    const findings = run?.findings ?? own;
    fileReport(
      report,
      active,
      { agent: this.view.name, run: run?.id, step: signal.step, time: signal.time, findings },
      effects,
    );
    if (own.length > MAX_OWN_FINDINGS) own.shift();
  }
}
