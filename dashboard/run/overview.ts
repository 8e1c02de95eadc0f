import { SEVERITY_RANK, type Severity } from "../../src/core/events/finding.js";
import { isProblem, type Step } from "./outline.js";

/** One bar of the strip that shows a whole run. */
interface Slice {
  /** The numbers of its first and last steps. */
  from: number;
  to: number;
  /** Where a click on it leads: to its worst finding, else its first problem, else its start. */
  target: number;
  kind: "failed" | "tool" | "model" | "other";
  /** Of its worst finding. */
  severity?: Severity;
}

/** At most `max` slices with the same share of the steps. One failure or finding among hundreds still shows. */
export function slicesOf(steps: readonly Step[], max: number): Slice[] {
  const count = Math.min(max, steps.length);
  const edge = (index: number): number => Math.floor((index * steps.length) / count);
  return Array.from({ length: count }, (_, index) => sliceOf(steps.slice(edge(index), edge(index + 1))));
}

function sliceOf(steps: readonly Step[]): Slice {
  const rank = ({ findings: [worst] }: Step): number => (worst ? SEVERITY_RANK[worst.severity] + 2 : 0);
  const weight = (step: Step): number => rank(step) || Number(isProblem(step));
  const target = steps.reduce((worst, step) => (weight(step) > weight(worst) ? step : worst));
  const has = (type: string): boolean => steps.some(({ main }) => main.event.type === type);
  const usual = has("tool_call") ? "tool" : has("model_response") ? "model" : "other";
  return {
    from: steps[0]?.number ?? 0,
    to: steps.at(-1)?.number ?? 0,
    target: target.number,
    kind: steps.some(({ failed }) => failed) ? "failed" : usual,
    severity: target.findings[0]?.severity,
  };
}
