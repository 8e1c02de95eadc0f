import type { AgentContext, DetectorReport } from "../detectors/detector.js";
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

const MAX_OWN_FINDINGS = 20;

/** Calls the parts of the detectors that span one agent's runs, and files what they report. */
export class AgentDetectors {
  constructor(private readonly owner: { readonly agent: string; readonly rules: Rules; readonly state: AgentState }) {}

  tell(
    listeners: readonly Listener[] | undefined,
    signal: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    if (listeners === undefined) return;
    for (const { active, handle } of listeners) {
      try {
        handle(
          signal,
          this.contextFor(active, run?.id, (report) => this.file(report, active, signal, run, effects)),
        );
      } catch (error) {
        effects.faults.push({ detector: active.id, error });
      }
    }
  }

  stillHolds(type: string, effects: Effects): boolean {
    const active = this.owner.rules.detectors.get(type);
    try {
      return active?.detector.acrossRuns?.stillHolds?.(this.contextFor(active, undefined, () => {})) ?? false;
    } catch (error) {
      effects.faults.push({ detector: type, error });
      return false;
    }
  }

  private contextFor(
    { id, detector, options }: ActiveDetector,
    run: string | undefined,
    report: (report: DetectorReport) => void,
  ): AgentContext<unknown, unknown> {
    const { agent: name, rules } = this.owner;
    const { detectors, pause, lastActiveAt, hasRun } = this.owner.state;
    let state = detectors.get(id);
    if (state === undefined && detector.acrossRuns?.state) {
      state = detector.acrossRuns.state();
      detectors.set(id, state);
    }
    const agent = { name, paused: pause !== undefined, lastActiveAt, hasRun };
    return { options, settings: rules.settings, state, agent, run, report };
  }

  private file(
    report: DetectorReport,
    active: ActiveDetector,
    { step, time }: Signal,
    run: SignalSource | undefined,
    effects: Effects,
  ): void {
    const { agent, state } = this.owner;
    fileReport(report, active, { agent, run: run?.id, step, time, findings: run?.findings ?? state.findings }, effects);
    if (state.findings.length > MAX_OWN_FINDINGS) state.findings.shift();
  }
}
