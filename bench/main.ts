import { parseArgs } from "node:util";
import { counted } from "../src/core/events/excerpt.js";
import { callersPath } from "./callers-path.js";
import { carryOverTable } from "./carry-over.js";
import { parseBaseline, stepLimit, telltale } from "./contenders.js";
import { isCall, readCorpus } from "./corpus.js";
import { describeRate, detectorRates, rateTable } from "./detector-rates.js";
import { geminiCli } from "./gemini-cli.js";
import { hardware } from "./hardware.js";
import { openClaw } from "./openclaw.js";
import { rewrite, withMeasuredLines, withResults } from "./pages.js";
import { peerTable } from "./peer-table.js";
import { ROUNDS, timeWorkloads } from "./timing.js";
import { readTurnsApart } from "./turns-apart.js";

const USAGE = "usage: npm run bench:peers -- <folder with labels.csv> [--write]";

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives the exit code. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals, values } = parseArgs({
    args,
    allowPositionals: true,
    options: { write: { type: "boolean" } },
  });
  const [folder, ...extra] = positionals;
  if (folder === undefined || extra.length > 0) throw new Error(USAGE);
  const { results, measured } = await measure(root, callersPath(folder));
  console.log(results);
  if (values.write) {
    rewrite(root, "docs/benchmarks.md", (page) => withResults(page, "peers", results));
    rewrite(root, "docs/detectors.md", (page) => withMeasuredLines(page, measured));
  }
  return 0;
}

async function measure(root: string, folder: string): Promise<{ results: string; measured: Map<string, string> }> {
  const contenders = [
    telltale("**Telltale**", "default"),
    telltale("Telltale, `preset: classic`", "classic"),
    await geminiCli(root),
    ...(await openClaw(root)),
    stepLimit(25),
    stepLimit(50),
  ];
  const turns = await readTurnsApart(folder);
  const micros = timeWorkloads([parseBaseline, ...contenders.flatMap(({ workload }) => workload ?? [])], turns);
  const baseline = micros.get(parseBaseline) ?? Number.NaN;
  const traces = await readCorpus(folder);
  const rates = detectorRates(traces);
  const successful = traces.filter(({ outcome }) => outcome === "success").length;
  const results = [
    "### Against the peers",
    peerTable(contenders, traces, { micros, baseline }),
    `${counted(traces.length, "trace")} with ${counted(turns.flat().filter(isCall).length, "call")}. ` +
      `Times are CPU time, the median of ${ROUNDS} rounds, and the baseline took ${baseline.toFixed(1)} µs a call. ` +
      `Hardware: ${hardware()}.`,
    "### Each detector on successful traces",
    `All ${counted(successful, "successful trace")}, those of the study included, with the default config.`,
    rateTable(rates),
    "### A suggested config on traces that it has not seen",
    "Successful traces with an alarm, before and after `telltale backtest --suggest` at its default rate.",
    await carryOverTable(traces),
  ].join("\n\n");
  return { results, measured: new Map(rates.map((rate) => [rate.type, describeRate(rate, successful)])) };
}
