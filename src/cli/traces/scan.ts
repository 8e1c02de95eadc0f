import { SEVERITY_RANK, type Severity } from "../../core/events/finding.js";
import { printableJson } from "../../core/events/printable.js";
import { filterOf, type SliceFilter } from "../../core/events/slice-filter.js";
import { renderScanJson } from "../../traces/reports/scan-json.js";
import { renderScan } from "../../traces/reports/scan-text.js";
import { findConfig } from "../find-config.js";
import { deliver, deliverInPieces, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { VERSION } from "../version.js";
import { type InputFlags, scanOnThreads } from "./read-input.js";

interface ScanFlags extends InputFlags, SliceFilter {
  format: "text" | "json" | "sarif";
  failOn: Severity | "never";
  all?: boolean;
  findings?: boolean;
  scores?: boolean;
  skipped?: boolean;
  threads?: string;
}

export async function scan(paths: string[], flags: ScanFlags): Promise<number> {
  const { format, failOn } = flags;
  const setup = await findConfig(flags.config);
  const result = await scanOnThreads(paths, flags, { ...setup, slice: filterOf(flags) }, readThreads(flags.threads));
  if (format === "json") {
    await deliverInPieces(process.stdout.isTTY ? [printableJson(result, 2), "\n"] : renderScanJson(result));
  } else if (format === "sarif") {
    const { sarifLog } = await import("../../traces/reports/sarif.js");
    const log = sarifLog(result, { version: VERSION, root: process.cwd(), config: setup.config });
    deliver(`${printableJson(log, 2)}\n`);
  } else {
    // A finding that fails the scan is always shown.
    const options = {
      all: flags.all === true || failOn === "low",
      findings: flags.findings,
      scores: flags.scores === true,
    };
    deliver(renderScan(result, options, terminalOf(process.stdout)));
  }
  if (result.problems.length > 0) return EXIT.trouble;
  const fails =
    failOn !== "never" && result.findings.some(({ severity }) => SEVERITY_RANK[severity] >= SEVERITY_RANK[failOn]);
  return fails ? EXIT.findings : EXIT.clean;
}

function readThreads(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) {
    throw new UsageError(`--threads ${text} is no number of threads; give a whole number from 1`);
  }
  return Number(text);
}
