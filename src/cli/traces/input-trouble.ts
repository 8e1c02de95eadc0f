import { renderDiagnostics } from "../../traces/reports/scan-text.js";
import type { ScanResult } from "../../traces/scan/result.js";
import { terminalOf } from "../output.js";
import { EXIT } from "../usage-error.js";

/** Prints problems and warnings on standard error, and gives the exit code for a command that ignores findings. */
export function tellTrouble(result: ScanResult): number {
  const text = renderDiagnostics(result, terminalOf(process.stderr));
  if (text !== "") process.stderr.write(`${text}\n`);
  return result.problems.length > 0 ? EXIT.trouble : EXIT.clean;
}
