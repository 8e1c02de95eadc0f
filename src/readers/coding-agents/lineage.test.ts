import { expect, it, vi } from "vitest";
import { Lineage } from "./lineage.js";

it("releases the run that has waited longest once too many events are held", () => {
  const lineage = new Lineage(2);
  const [older, newer] = ["a", "b"].map((link) => ({ link, release: vi.fn() }));
  for (const child of [older, newer]) lineage.seekParent(child);
  for (const child of [older, newer, newer]) lineage.holdEvent(child);
  expect([older.release.mock.calls, newer.release.mock.calls]).toEqual([[[undefined]], []]);

  const parent = { agent: "shop", run: "r1" };
  for (const link of ["a", "b"]) lineage.adopt(link, parent);
  lineage.finish();
  expect([older.release.mock.calls, newer.release.mock.calls]).toEqual([[[undefined]], [[parent]]]);
});

it("never gives out a run id twice", () => {
  const lineage = new Lineage();
  expect(new Set(["r", "r", "r"].map((id) => lineage.uniqueRunId(id))).size).toBe(3);
});
