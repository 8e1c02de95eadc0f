import type { Coverage } from "../../core/detectors/coverage.js";
import { isCounted, isFailed } from "../../core/detectors/signal.js";
import { UsageTally } from "../../core/engine/usage-tally.js";
import { totalCost } from "../../core/events/cost.js";
import { isAlarm } from "../../core/events/finding.js";
import { Families, groupBy, runKey } from "../backtest/families.js";
import type { Traces } from "../backtest/traces.js";
import type { ScannedRun, ScanResult } from "../scan/result.js";
import type { Observed } from "../scan/scanner.js";
import type { ComparedRun } from "./compared-run.js";

/** Watches a scan, and sums up each of its runs, with the subagents, for a comparison. */
export class ScannedRuns {
  private readonly seen = new Map<ScannedRun, { usage: UsageTally; coverage: Coverage }>();

  readonly observe = ({ event, outcome, digest }: Observed): void => {
    if (digest === undefined || outcome.run === undefined) return;
    const seen = this.seen.get(digest.row) ?? { usage: new UsageTally(), coverage: outcome.run.coverage };
    this.seen.set(digest.row, seen);
    seen.usage.add(event, outcome);
  };

  summaries({ runs, findings, incidents }: ScanResult, labelled?: Traces): ComparedRun[] {
    const families = new Families(runs);
    const titles = new Map<string | undefined, string>(incidents.map(({ id, title }) => [id, title]));
    const alarms = groupBy(findings.filter(isAlarm), runKey);
    return [...groupBy(runs, (run) => families.rootOf(run))].map(([root, family]) => {
      const trace = labelled?.of(root);
      const outcome = trace?.outcome ?? "unknown";
      // The runs of a file that is labelled as a whole share its one outcome.
      const group =
        outcome !== "unknown" && trace?.run === undefined
          ? root.source
          : root.session && `${root.agent}\n${root.session}`;
      return {
        group,
        succeeded: outcome === "unknown" ? undefined : outcome === "success",
        score: root.score,
        failed: isCounted(root) ? isFailed(root) : undefined,
        unfinished: root.status === "open",
        seconds: secondsOf(root),
        ...this.usageOf(family),
        alarms: family
          .flatMap((run) => alarms.get(runKey(run)) ?? [])
          .map(({ type, incident }) => ({ type, incident: titles.get(incident) })),
      };
    });
  }

  private usageOf(
    family: readonly ScannedRun[],
  ): Pick<ComparedRun, "calls" | "failedCalls" | "tokens" | "costUsd" | "costIsEstimate" | "tools"> {
    const seen = family.flatMap((run) => this.seen.get(run) ?? []);
    const total = (key: "toolCalls" | "failedToolCalls" | "tokens"): number =>
      family.reduce((sum, run) => sum + run[key], 0);
    const has = (key: keyof Coverage): boolean => seen.some(({ coverage }) => coverage[key]);
    const { costUsd, costIsEstimate, costIsPartial } = totalCost(family);
    return {
      calls: total("toolCalls"),
      failedCalls: has("hasResults") || !has("hasCalls") ? total("failedToolCalls") : undefined,
      tokens: has("hasTokens") ? total("tokens") : undefined,
      // A partly known cost would pass for a cheap run.
      costUsd: costIsPartial ? undefined : costUsd,
      costIsEstimate,
      tools: seen.flatMap(({ usage }) =>
        [...usage.tools].map(([tool, { calls, failed }]) => ({ tool, calls, failedCalls: failed })),
      ),
    };
  }
}

function secondsOf({ startedAt, endedAt }: ScannedRun): number | undefined {
  return startedAt && endedAt ? (Date.parse(endedAt) - Date.parse(startedAt)) / 1000 : undefined;
}
