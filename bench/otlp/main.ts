import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { withCommas } from "../../src/core/events/excerpt.js";
import type { FleetStats, Paged, RunInfo } from "../../src/guard/client/api.js";
import { groupBy } from "../../src/traces/backtest/families.js";
import { hardware } from "../hardware.js";
import { ask } from "../ingest/sending.js";
import { withServer } from "../ingest/server.js";
import { markdownTable, rewrite, withResults } from "../pages.js";
import { readSessions } from "../sessions.js";
import { exportRequests, SPANS_PER_REQUEST } from "./export-requests.js";
import { installPhoenix, PHOENIX_VERSION, phoenixSpanCount, withPhoenix } from "./phoenix.js";
import { type SentSpan, sessionSpans } from "./session-spans.js";

/** Seconds from the first request. */
interface Timing {
  acknowledged: number;
  queryable: number;
}

const USAGE = "usage: npm run bench:otlp -- <folder of sessions> [--write]";
const TARGET_RATIO = 10;
/** Phoenix needs about two minutes for so many. */
const MAX_SPANS = 8000;
/** Asking more often would take time from Phoenix, which answers in the thread that ingests. */
const POLL_MS = 500;
const LIMIT_SECONDS = 900;

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives 1 if the target is missed. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals, values } = parseArgs({ args, allowPositionals: true, options: { write: { type: "boolean" } } });
  const [folder] = positionals;
  if (folder === undefined || positionals.length > 1) throw new Error(USAGE);
  const spans = evenSample(sessionSpans(await readSessions(folder)));
  const bodies = exportRequests(spans);
  const python = installPhoenix(root);

  const held = await timeTelltale(root, bodies, spans);
  const unheld = await timeTelltale(root, bodies, spans, { server: { spanHold: 0 } });
  const phoenix = await withPhoenix({ root, python, spans: spans.length }, (url) =>
    timeIngest(url, bodies, async () => (await phoenixSpanCount(url)) === spans.length),
  );

  const row = (name: string, { acknowledged, queryable }: Timing): string[] => [
    name,
    `${acknowledged.toFixed(1)} s`,
    `${queryable.toFixed(1)} s`,
    withCommas(Math.round(spans.length / queryable)),
    (phoenix.queryable / queryable).toFixed(1),
  ];
  const table = markdownTable([
    ["Server", "All acknowledged", "All can be queried", "Spans a second", "× Phoenix"],
    row("**Telltale**, with the default hold", held),
    row("Telltale, `server.spanHold: 0`", unheld),
    row(`Phoenix ${PHOENIX_VERSION}`, phoenix),
  ]);
  const holds = phoenix.queryable / held.queryable >= TARGET_RATIO;
  const megabytes = Math.round(bodies.reduce((bytes, body) => bytes + body.length, 0) / 1e6);
  const load = `${withCommas(spans.length)} spans in ${withCommas(countOf(spans, "AGENT"))} traces, ${megabytes} MB`;
  const verdict = `The target of ${TARGET_RATIO} times Phoenix's rate, with the default hold, is ${holds ? "met" : "**missed**"}.`;
  const text = `${table}\n\n${verdict} ${load}, ${SPANS_PER_REQUEST} spans a request. Hardware: ${hardware()}.`;
  console.log(text);
  if (values.write) rewrite(root, "docs/benchmarks.md", (page) => withResults(page, "otlp", text));
  return holds ? 0 : 1;
}

/** Every trace, or every second, third and so on, so that about `MAX_SPANS` spans are left at the most. */
function evenSample(spans: SentSpan[]): SentSpan[] {
  const stride = Math.ceil(spans.length / MAX_SPANS);
  const traces = [...groupBy(spans, ({ traceId }) => traceId).values()];
  return traces.filter((_trace, index) => index % stride === 0).flat();
}

/** A trace's root is sent and folded last, so all spans can be queried once every trace's run has ended. */
function timeTelltale(root: string, bodies: Uint8Array[], spans: SentSpan[], config?: object): Promise<Timing> {
  const measure = async ({ url }: { url: string }): Promise<Timing> => {
    const timing = await timeIngest(url, bodies, async () => {
      const { runs }: FleetStats = JSON.parse(await ask(`${url}/api/v1/stats`));
      return runs.ok === countOf(spans, "AGENT");
    });
    const [calls, sent] = [await countCalls(url), countOf(spans, "TOOL")];
    if (calls !== sent) throw new Error(`Telltale has ${calls} calls for ${sent} tool spans`);
    return timing;
  };
  return withServer(root, "SQLite", measure, config);
}

async function countCalls(url: string, cursor?: string): Promise<number> {
  const page: Paged<RunInfo> = JSON.parse(await ask(`${url}/api/v1/runs?${new URLSearchParams(cursor && { cursor })}`));
  const calls = page.items.reduce((count, { toolCalls }) => count + toolCalls, 0);
  return page.nextCursor === undefined ? calls : calls + (await countCalls(url, page.nextCursor));
}

/** Sends one request after the other, as an exporter does, and then asks until the server has everything. */
async function timeIngest(url: string, bodies: Uint8Array[], hasAll: () => Promise<boolean>): Promise<Timing> {
  // The first query loads code, which is no part of ingest.
  await hasAll();
  const start = performance.now();
  const elapsed = (): number => (performance.now() - start) / 1000;
  for (const body of bodies) await ask(`${url}/v1/traces`, Buffer.from(body), "application/x-protobuf");
  const acknowledged = elapsed();
  while (!(await hasAll())) {
    if (elapsed() > LIMIT_SECONDS) throw new Error(`${url} did not have every span after ${LIMIT_SECONDS} s`);
    await sleep(POLL_MS);
  }
  return { acknowledged, queryable: elapsed() };
}

function countOf(spans: readonly SentSpan[], kind: SentSpan["kind"]): number {
  return spans.filter((span) => span.kind === kind).length;
}
