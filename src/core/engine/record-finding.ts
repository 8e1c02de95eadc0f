import { causeIn, causeOf } from "../detectors/cause.js";
import type { DetectorReport } from "../detectors/detector.js";
import { cut, excerpt } from "../events/excerpt.js";
import { type Finding, isAlarm } from "../events/finding.js";
import { hashJson } from "../events/hash.js";
import { maskSecrets } from "../events/secrets/secrets.js";
import { formatTime } from "../events/time.js";
import type { Effects } from "./effects.js";
import { boundedEvidence } from "./evidence.js";
import type { ActiveDetector } from "./rules.js";

/** Where and when a report is made, and the findings that are already there. */
interface Site {
  agent: string;
  run?: string;
  step?: number;
  time?: number;
  findings: Finding[];
}

const MAX_FINDINGS_PER_TYPE = 100;
const MAX_STEPS = 100;

/** Turns a detector's report into a new finding, or into an update of its episode's finding. */
export function recordFinding(
  report: DetectorReport,
  { id: type, severity }: ActiveDetector,
  site: Site,
  effects: Effects,
): Finding {
  const { agent, run, step, findings } = site;
  const subject = report.subject ? excerpt(report.subject, 200) : "";
  const id = hashJson([agent, run ?? null, type, subject, report.episode ?? null]);
  const description = excerpt(report.description, 500);
  let finding = findings.findLast((each) => each.id === id) ?? lastIfFull(findings, type);
  const evidence = boundedEvidence(report.evidence);
  if (finding) {
    finding.description = description;
    finding.evidence = evidence;
    finding.count = report.count ?? finding.count + 1;
    const isListed = effects.updated.includes(finding) || effects.created.includes(finding);
    if (!isListed) effects.updated.push(finding);
  } else {
    finding = {
      id,
      type,
      severity: report.minor ? "low" : severity,
      description,
      evidence,
      agent,
      run,
      step,
      steps: [],
      count: report.count ?? 1,
      subject,
      time: formatTime(site.time),
    };
    const cause = report.cause ? causeOf(report.cause.tool, report.cause.error) : causeIn(evidence);
    if (cause) finding.cause = cause;
    findings.push(finding);
    effects.created.push(finding);
  }
  addSteps(finding, report.steps ?? (step === undefined ? [] : [step]));
  // A finding that was demoted to low is for reading later, not for steering.
  if (!isAlarm(finding)) return finding;
  if (report.nudge) effects.nudge ??= cut(maskSecrets(report.nudge), 1000);
  if (report.stop) effects.stop ??= description;
  return finding;
}

/** A run's findings are bounded: past the bound, further episodes join the last one of their type. */
function lastIfFull(findings: readonly Finding[], type: string): Finding | undefined {
  if (findings.length < MAX_FINDINGS_PER_TYPE) return undefined;
  const ofType = findings.filter((finding) => finding.type === type);
  return ofType.length < MAX_FINDINGS_PER_TYPE ? undefined : ofType.at(-1);
}

/** Keeps the first steps and the latest. The list is replaced, since an anomaly may share the old one. */
function addSteps(finding: Finding, steps: readonly number[]): void {
  const all = [...new Set([...finding.steps, ...steps])].sort((one, other) => one - other);
  finding.steps = all.length > MAX_STEPS ? [...all.slice(0, MAX_STEPS - 1), ...all.slice(-1)] : all;
}
