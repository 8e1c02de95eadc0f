import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SortedSpool } from "./sorted-spool.js";

const ENTRIES = Array.from({ length: 3000 }, (_, index) => [
  [["b", "a", "ab"][index % 3], (index * 7919) % 101],
  { index, text: index % 500 === 0 ? "x".repeat(40_000) : "naïve 日本語 🙂 \ud800\n" },
]);
const SORTED = ENTRIES.toSorted(([one], [other]) => one[0].localeCompare(other[0]) || one[1] - other[1]);

function useTemporaryFolder(subfolder) {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, join(folder, subfolder));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  return folder;
}

function sort(maxCharsInMemory) {
  const spool = new SortedSpool(undefined, maxCharsInMemory);
  onTestFinished(() => spool.close());
  for (const [key, value] of ENTRIES) spool.add(key, value);
  return [...spool.sorted()];
}

test.each([undefined, 100_000, 0])(
  "with room for %s characters, values come back by key, and no file is left",
  (room) => {
    const folder = useTemporaryFolder(".");
    expect(sort(room)).toEqual(SORTED);
    expect(readdirSync(folder)).toEqual([]);
  },
);

test("without a temporary folder, nothing is lost", () => {
  useTemporaryFolder("missing");
  expect(sort(10_000)).toEqual(SORTED);
});
