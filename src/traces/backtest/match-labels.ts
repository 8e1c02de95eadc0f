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

/** Finds the file or run of each label. An ambiguous label is reported, and sets no outcome. */
export function matchLabels({ source, labels }: LabelFile, runs: readonly ScannedRun[]): Matches {
  const matches: Matches = { outcomes: new Map(), problems: [], warnings: [] };
  const runsByFile = new Map(
    [...groupBy(runs, (run) => run.source)].map(([file, own]) => [file, groupBy(own, ({ run }) => run)]),
  );
  const index = new FileIndex(runsByFile.keys(), source);
  const firstLabels = new Map<Target, Label>();
  for (const label of labels) {
    const about = (message: string): Diagnostic => ({ source, ...label.place, message });
    const name = `"${excerpt(label.file)}"`;
    const file = index.find(label.file);
    if (file === "unread") {
      matches.warnings.push(about(`${name} is not among the traces that were read`));
    } else if (file === "missing") {
      matches.problems.push(about(`${name} matches no trace; give its path from the labels file, or its name alone`));
    } else if ("candidates" in file) {
      const [one, other] = file.candidates;
      const candidates = `${counted(file.candidates.length, "file")}, such as ${one} and ${other}`;
      matches.problems.push(about(`${name} fits ${candidates}; give more of its path`));
    } else {
      const fitting =
        label.run === undefined ? [file.source] : runsMeant(label, runsByFile.get(file.source)?.get(label.run));
      const [target] = fitting;
      const run = `run "${excerpt(label.run ?? "")}"`;
      const first = target === undefined ? undefined : firstLabels.get(target);
      if (target === undefined) {
        matches.problems.push(about(`${name} has no ${run}; "telltale scan --format json" lists its runs`));
      } else if (fitting.length > 1) {
        matches.problems.push(about(`several agents in ${name} have a ${run}; name one in an "agent" column`));
      } else if (first === undefined) {
        firstLabels.set(target, label);
        matches.outcomes.set(target, label.outcome);
      } else if (first.outcome !== label.outcome) {
        const earlier = first.place.path ?? `line ${first.place.line}`;
        const subject = label.run === undefined ? name : `${run} of ${name}`;
        matches.problems.push(about(`${subject} is a ${label.outcome} here, but a ${first.outcome} at ${earlier}`));
        matches.outcomes.set(target, undefined);
      }
    }
  }
  return matches;
}

function runsMeant({ agent }: Label, sameId: ScannedRun[] = []): ScannedRun[] {
  const ofAgent = sameId.filter((run) => run.agent === agent);
  return ofAgent.length > 0 ? ofAgent : sameId;
}
