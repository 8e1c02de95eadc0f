import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { IS_FULL, report } from "../faults/form.js";
import { JSON_TYPE } from "./bodies.js";
import { cappedServer, expectServed, LIMIT_MS, MAX_RSS_MIB, NODE_FLAGS, range } from "./capped.js";
import { FLOODS } from "./floods.mjs";

interface Size {
  heap: number;
  series: number;
}

/** Rounds of the short and of the full form. Memory has reached its level half-way. With 0 it is left out. */
const ROUNDS = {
  "new names in one endless run": { library: [20_000, 1_000_000], server: [6000, 1_000_000] },
  "runs that never end": { library: [20_000, 200_000], server: [20_000, 100_000] },
  "long runs that never end": { library: [0, 600_000], server: [0, 300_000] },
  "new agents whose runs never end": { library: [0, 0], server: [0, 150_000] },
  "wordy runs that never end": { library: [4000, 30_000], server: [0, 15_000] },
  "subagents of runs that never end": { library: [16_000, 200_000], server: [0, 50_000] },
};
const BATCH_CHARS = 100_000;

const casesFor = (door: "library" | "server") =>
  Object.entries(ROUNDS)
    .map(([name, rounds]) => ({ name, rounds: rounds[door][Number(IS_FULL)] }))
    .filter(({ rounds }) => rounds > 0);

/** The second half of a flood adds no series, and no more memory than the bounds' own ebb and flow. */
function expectLevel([half, end]: Size[]): void {
  expect(half.series).toBeGreaterThan(10);
  expect(end.series).toBeLessThanOrEqual(half.series);
  expect(end.series).toBeLessThan(1000);
  expect(end.heap).toBeLessThan(half.heap * 1.25 + 2);
}

describe("memory and series level off", { timeout: LIMIT_MS }, () => {
  test.for(casesFor("library"))("in the library, under $name", async ({ name, rounds }, { signal }) => {
    const script = fileURLToPath(new URL("flooded-monitor.mjs", import.meta.url));
    const args = [...NODE_FLAGS, script, name, String(rounds)];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { signal });
    const sizes = JSON.parse(stdout);
    report(`library, ${rounds} rounds of ${name}`, sizes);
    expect(stderr.replaceAll(/^.*limits\.maxOpenRuns.*\n/gm, "")).toBe("");
    expectLevel(sizes);
    expect(sizes[1].peakRss).toBeLessThan(MAX_RSS_MIB);
  });

  test.for(casesFor("server"))("in the server, under $name", async ({ name, rounds }) => {
    const server = await cappedServer({ metrics: { maxAgents: 10 } });
    const sizes: Size[] = [];
    for (const half of [range(rounds / 2), range(rounds / 2, rounds / 2)]) {
      let lines = "";
      for (const n of half) {
        for (const event of FLOODS[name](n)) lines += `${JSON.stringify(event)}\n`;
        if (lines.length < BATCH_CHARS && n !== half.at(-1)) continue;
        const answer = await server.send("POST", "/api/v1/events", lines, JSON_TYPE);
        expect(answer.status).toBe(200);
        for (const { reason } of JSON.parse(answer.text).rejected) expect(reason).toContain("limits.maxOpenRuns");
        lines = "";
      }
      const { text } = await server.send("GET", "/metrics", "");
      sizes.push({ heap: await server.checkMemory(), series: text.match(/^\w+\{agent=/gm).length });
    }
    report(`server, ${rounds} rounds of ${name}`, sizes);
    expectLevel(sizes);
    await expectServed(server, "after");
  });
});
