import { counted, excerpt } from "../../core/events/excerpt.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { ScannedRun } from "../scan/result.js";
import { groupBy } from "./families.js";
import { FileIndex } from "./file-index.js";
import type { Diagnostics, Label, LabelFile, TraceOutcome } from "./labels.js";

/** A file's path, or one run. */
export type Target = string | ScannedRun;

interface Matches extends Diagnostics {
  /** Undefined where the labels disagree. */
  outcomes: Map<Target, TraceOutcome | undefined>;
}

type Match = { target: Target } | { problem: string } | { warning: string };

/** Finds the file or run of each label. An ambiguous label is reported, and sets no outcome. */
export function matchLabels({ source, labels }: LabelFile, runs: readonly ScannedRun[]): Matches {
  const matches: Matches = { outcomes: new Map(), problems: [], warnings: [] };
  const runsById = groupBy<ScannedRun, string | undefined>(runs, ({ run }) => run);
  const index = new FileIndex(new Set(runs.map((run) => run.source)), source);
  const firstLabels = new Map<Target, Label>();
  for (const label of labels) {
    const about = (message: string): Diagnostic => ({ source, ...label.place, message });
    const sameId = runsById.get(label.run) ?? [];
    const match = label.file === undefined ? matchRun(label, sameId) : matchInFile(label, label.file, index, sameId);
    if ("problem" in match) matches.problems.push(about(match.problem));
    if ("warning" in match) matches.warnings.push(about(match.warning));
    if (!("target" in match)) continue;
    const first = firstLabels.get(match.target);
    if (first === undefined) {
      firstLabels.set(match.target, label);
      matches.outcomes.set(match.target, label.outcome);
    } else if (first.outcome !== label.outcome) {
      const earlier = first.place.path ?? `line ${first.place.line}`;
      matches.problems.push(
        about(`${subjectOf(label)} is a ${label.outcome} here, but a ${first.outcome} at ${earlier}`),
      );
      matches.outcomes.set(match.target, undefined);
    }
  }
  return matches;
}

/** A label without a file may be one of a whole server's, so a run that was not read is no mistake. */
function matchRun(label: Label, sameId: readonly ScannedRun[]): Match {
  const [target, other] = sameId.filter(({ agent }) => agent === (label.agent ?? agent));
  if (target && other) {
    const [places, column] =
      target.agent === other.agent
        ? [`${target.source} and ${other.source}`, 'a "file"']
        : [`the agents "${excerpt(target.agent)}" and "${excerpt(other.agent)}"`, 'an "agent"'];
    return { problem: `${places} each have a ${subjectOf(label)}; name one in ${column} column` };
  }
  if (target) return { target };
  const ofAgent = label.agent === undefined ? "" : ` of the agent "${excerpt(label.agent)}"`;
  const hint = sameId[0] ? `; the agent "${excerpt(sameId[0].agent)}" has one with that id` : "";
  return { warning: `${subjectOf(label)}${ofAgent} is not among the traces that were read${hint}` };
}

function matchInFile(label: Label, written: string, index: FileIndex, sameId: readonly ScannedRun[]): Match {
  const name = `"${excerpt(written)}"`;
  const file = index.find(written);
  if (file === "unread") return { warning: `${name} is not among the traces that were read` };
  if (file === "missing") {
    return { problem: `${name} matches no trace; give its path from the labels file, or its name alone` };
  }
  if ("candidates" in file) {
    const [one, other] = file.candidates;
    const candidates = `${counted(file.candidates.length, "file")}, such as ${one} and ${other}`;
    return { problem: `${name} fits ${candidates}; give more of its path` };
  }
  if (label.run === undefined) return { target: file.source };
  const inFile = sameId.filter(({ source }) => source === file.source);
  const ofAgent = inFile.filter(({ agent }) => agent === label.agent);
  const [target, other] = ofAgent.length > 0 ? ofAgent : inFile;
  const run = `run "${excerpt(label.run)}"`;
  if (target === undefined) return { problem: `${name} has no ${run}; "telltale scan --format json" lists its runs` };
  return other ? { problem: `several agents in ${name} have a ${run}; name one in an "agent" column` } : { target };
}

function subjectOf({ file, run }: Label): string {
  return [run && `run "${excerpt(run)}"`, file && `"${excerpt(file)}"`].filter(Boolean).join(" of ");
}
