import { expect, test } from "vitest";
import { play } from "../../../test/scenario.js";
import { agentRecord } from "../../../test/store-rows.js";
import { EngineCache } from "./engine-cache.js";

const { engine } = play([]);
const cached = (name: string, snapshotChars: number) => ({
  engine,
  record: agentRecord(name, { tail: { snapshotChars } }),
  isCommitted: true,
});

test("it drops the engines that were used longest ago, and gives each out once", () => {
  const cache = new EngineCache(3_500_000);
  for (const name of ["a", "b", "c", "a", "d"]) cache.put(cached(name, 1_000_000));
  expect(["a", "b", "c", "d", "a"].map((name) => cache.take(name)?.record.name)).toEqual([
    "a",
    undefined,
    "c",
    "d",
    undefined,
  ]);
});

test("an engine over the bound is kept alone", () => {
  const cache = new EngineCache(100_000);
  cache.put(cached("small", 1));
  cache.put(cached("huge", 1_000_000));
  expect([cache.take("small"), cache.take("huge")?.record.name]).toEqual([undefined, "huge"]);
});
