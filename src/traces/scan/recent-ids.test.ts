import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_EVENT_IDS } from "../../core/engine/runs/run-tracker.js";
import { remember } from "../../core/facts/bounded.js";
import { RecentIds } from "./recent-ids.js";

test.each([1, 40, MAX_EVENT_IDS])("it knows and forgets the same ids as the engine's table of %i", (max) => {
  const ids = new RecentIds(max);
  const table = new Map<string, boolean>();
  const sent = fc.sample(fc.noBias(fc.nat(2 * max)), { seed: 1, numRuns: 40_000 }).map((number) => `event-${number}`);
  const expected = sent.map((id) => !table.has(id) && remember(table, id, true, max));
  expect(expected.filter(Boolean).length).toBeGreaterThan(2 * max);
  expect(expected).toContain(false);
  expect(sent.filter((id, index) => ids.isNew(id) !== expected[index])).toEqual([]);
});
