import { parseConfig } from "../src/core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import { parseEvent } from "../src/core/events/parse-event.js";
import { telltale } from "../src/traces/readers/telltale.js";
import { renderReport } from "../src/traces/reports/forensic/report.js";
import { RunCollector, topsOf } from "../src/traces/reports/forensic/run-collector.js";
import { Scanner } from "../src/traces/scan/scanner.js";
import type { Script } from "./scenario.js";

/** Scans files of events, by name, without touching the disk. */
export function scanEvents(files: Record<string, Script>, { config = {}, ...options }: object = {}) {
  const scanner = new Scanner({ config: parseConfig(config, BUILT_IN_DETECTORS), ...options });
  for (const [path, script] of Object.entries(files)) {
    const file = scanner.open({ path, name: path.replace(".jsonl", "") }, telltale);
    for (const [index, input] of script.flat(Number.POSITIVE_INFINITY).entries()) {
      const { event, problem } = parseEvent(input);
      if (problem) throw new Error(problem);
      file.event(event, { line: index + 1 });
    }
    file.close();
  }
  return scanner.finish({ read: Object.keys(files).length, skipped: 0, tooOld: 0 });
}

/** The report on a replay of these events. */
export function reportOf(script: Script, { format, config, source = "trace.jsonl" }: object = {}): string {
  const collector = new RunCollector();
  const { runs } = scanEvents({ [source]: script }, { config, observe: collector.observe });
  return renderReport(topsOf(collector.records(runs)), { format });
}

/** One section of a Markdown report. */
export function sectionOf(markdown: string, title: string): string {
  return markdown.split(/^## /m).find((part) => part.startsWith(`${title}\n`)) ?? "";
}
