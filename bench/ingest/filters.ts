import { findPostgres } from "../../test/postgres.js";
import { holds, inTurn, median, type Row } from "../speed/measure.js";
import { speedTable } from "../speed/table.js";
import { ask } from "./sending.js";
import { type Server, type StoreName, withServer } from "./server.js";

const RUNS_A_VERSION = 500;
const RUNS_A_BATCH = 100;
const ROUNDS = 41;
const MAX_RATIO = 1.5;
const CALL = [
  { type: "tool_call", tool: "search", args: { for: "mugs" } },
  { type: "tool_result", output: "3 mugs" },
];

/** Each asks for the oldest runs, which a filter without an index would find last. Both stores give the same answer. */
const QUERIES = {
  "runs of a version": "runs?agent=shop&version=0",
  "runs of a user, in any agent": "runs?user=user-3",
  "runs of a tag and an environment": "runs?agent=shop&environment=production&tag=order%3D7",
  "findings of a model": "findings?agent=shop&model=model-0",
  "the list of values": "agents/shop/slices",
};

/** Prints how much longer each filter takes at ten times the stored runs. Gives 1 unless all ratios hold. */
export async function main(root: string, args: string[]): Promise<number> {
  const versions = Number(args[0] ?? 4);
  if (!(Number.isInteger(versions) && versions > 0)) throw new Error("usage: npm run bench:filters -- [versions]");
  const stores: StoreName[] = findPostgres() === undefined ? ["SQLite"] : ["SQLite", "PostgreSQL"];
  const rows: Row[] = [];
  for (const store of stores) {
    const both = (large: Server): Promise<Row[]> =>
      withServer(root, store, (small) => measure(store, large, small, versions * RUNS_A_VERSION));
    rows.push(...(await withServer(root, store, both)));
  }
  const skipped = stores.length > 1 ? [] : [{ name: "postgresql", reason: "PostgreSQL is not installed." }];
  console.log(speedTable({ rows, skipped }));
  return rows.every(holds) ? 0 : 1;
}

async function measure(store: StoreName, large: Server, small: Server, runs: number): Promise<Row[]> {
  await fill(small, runs);
  await fill(large, 10 * runs);
  const rows: Row[] = [];
  for (const [what, query] of Object.entries(QUERIES)) {
    const times = new Map([large, small].map((server) => [server, [] as number[]]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const server of inTurn([large, small], round)) {
        const start = performance.now();
        const answer = await ask(`${server.url}/api/v1/${query}`);
        times.get(server)?.push(performance.now() - start);
        if (answer.startsWith('{"items":[]')) throw new Error(`${query} found nothing`);
      }
    }
    rows.push({
      what: `${store}: ${what}, ${10 * runs} runs`,
      measured: { value: median(times.get(large) ?? []), unit: "ms" },
      baseline: { what: `${runs} runs`, value: median(times.get(small) ?? []), unit: "ms" },
      target: MAX_RATIO,
    });
  }
  return rows;
}

async function fill({ url }: Server, runs: number): Promise<void> {
  for (let first = 0; first < runs; first += RUNS_A_BATCH) {
    const body = JSON.stringify(Array.from({ length: RUNS_A_BATCH }, (_, index) => eventsOf(first + index)).flat());
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1/events`, { method: "POST", headers, body });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
  }
}

/** Every tenth run is stuck, which is a finding. */
function eventsOf(run: number): object[] {
  const version = Math.floor(run / RUNS_A_VERSION);
  const slice = { version, environment: "production", user: `user-${Math.floor(run / 5)}`, tags: { order: run } };
  return [
    { type: "run_start", ...slice },
    { type: "model_response", model: `model-${version}` },
    ...(run % 10 === 0 ? [...CALL, ...CALL, ...CALL] : []),
    { type: "run_end", reply: `Order ${run} is on its way.` },
  ].map((event) => ({ ...event, agent: "shop", run: `run-${run}` }));
}
