import { type LabelFile, parseLabels } from "../../traces/backtest/labels.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { readTextFile } from "../../traces/readers/input/text.js";
import { renderSomeDiagnostics } from "../../traces/reports/backtest-figures.js";
import { createTerminal } from "../../traces/reports/terminal.js";
import { UsageError } from "../usage-error.js";

/** The labels are read before the traces, so that a useless file is refused without a long wait. */
export function readLabels(path: string): LabelFile {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new UsageError(`${path} cannot be read: ${causeOf(error)}`);
  }
  const file = parseLabels(text, path);
  if (file.labels.length === 0) throw new UsageError(renderSomeDiagnostics(file, createTerminal(false)));
  return file;
}
