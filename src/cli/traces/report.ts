import { counted } from "../../core/events/excerpt.js";
import { type ReportOptions, renderReport } from "../../traces/reports/forensic/report.js";
import { RunCollector } from "../../traces/reports/forensic/run-collector.js";
import { findConfig } from "../find-config.js";
import { deliver, tell } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { tellTrouble } from "./input-trouble.js";
import { checkOutput } from "./protect-inputs.js";
import { type InputFlags, scanInput } from "./read-input.js";
import { chooseAll, chooseRun, mayMean } from "./run-choice.js";

interface ReportFlags extends InputFlags, ReportOptions {
  run?: string;
  output?: string;
}

export async function report(paths: string[], flags: ReportFlags): Promise<number> {
  const wanted = flags.run;
  const output = flags.output === "-" ? undefined : flags.output;
  const format = flags.format ?? (/\.html?$/i.test(output ?? "") ? "html" : "markdown");
  const setup = await findConfig(flags.config);
  if (output !== undefined) checkOutput(output, paths);
  const collector = new RunCollector(wanted === undefined ? undefined : (run) => mayMean(wanted, run));
  const [result] = await scanInput(paths, flags, { ...setup, observe: collector.observe });
  const exitCode = tellTrouble(result);
  const records = collector.records(result.runs);
  if (records.length === 0) {
    if (exitCode === EXIT.clean) throw new UsageError("the input holds no run to report on");
    return exitCode;
  }
  const { runs, note } = wanted === undefined ? chooseAll(records) : chooseRun(records, wanted);
  const notes = note === undefined ? [] : [note];
  if (result.problems.length > 0) {
    notes.push(
      `Part of the input could not be read (${counted(result.problems.length, "problem")}), so events may be missing.`,
    );
  }
  deliver(renderReport(runs, { format }, notes), output);
  if (note !== undefined) tell(note);
  if (output !== undefined) tell(`Wrote ${output}.`);
  return exitCode;
}
