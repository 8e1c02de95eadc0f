import type { DetectorReport } from "../detectors/detector.js";
import { cut, excerpt } from "../events/excerpt.js";
import { type Finding, isAlarm } from "../events/finding.js";
import { maskSecrets } from "../events/secrets/secrets.js";
import { formatTime } from "../events/time.js";
import { hashJson } from "../facts/hash.js";
import { type Effects, including } from "./effects.js";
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
): void {
  const { agent, run, step, findings } = site;
  const subject = report.subject ? excerpt(report.subject) : "";
  const id = hashJson([agent, run ?? null, type, subject, report.episode ?? null]);
  const description = excerpt(report.description, 500);
  let finding = withId(findings, id) ?? lastIfFull(findings, type);
  const evidence = boundedEvidence(report.evidence, finding?.evidence);
  if (finding) {
    finding.description = description;
    finding.evidence = evidence;
    finding.count = report.count ?? finding.count + 1;
    const isListed = effects.updated.includes(finding) || effects.created.includes(finding);
    if (!isListed) effects.updated = including(effects.updated, finding);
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
    findings.push(finding);
    effects.created = including(effects.created, finding);
  }
  addSteps(finding, report.steps ?? (step === undefined ? [] : [step]));
  // A finding that was demoted to low is for reading later, not for steering.
  if (!isAlarm(finding)) return;
  if (report.nudge) effects.nudge ??= cut(maskSecrets(report.nudge), 1000);
  if (report.stop) effects.stop ??= description;
}

function withId(findings: readonly Finding[], id: string): Finding | undefined {
  return findings.findLast((each) => each.id === id);
}

/** A run's findings are bounded: past the bound, further episodes join the last one of their type. */
function lastIfFull(findings: readonly Finding[], type: string): Finding | undefined {
  if (findings.length < MAX_FINDINGS_PER_TYPE) return undefined;
  const ofType = findings.filter((finding) => finding.type === type);
  return ofType.length < MAX_FINDINGS_PER_TYPE ? undefined : ofType.at(-1);
}

function addSteps(finding: Finding, steps: readonly number[]): void {
  const all = [...finding.steps];
  for (const step of steps) {
    let at = all.length;
    while (at > 0 && (all[at - 1] ?? 0) > step) at--;
    if (at > 0 && all[at - 1] === step) continue;
    if (at === all.length) all.push(step);
    else all.splice(at, 0, step);
    if (all.length > MAX_STEPS) all.splice(MAX_STEPS - 1, 1);
  }
  finding.steps = all;
}
