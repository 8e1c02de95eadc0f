import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Spool } from "./spool.js";

const TEXTS = ["first", "naïve 日本語 🙂", "", "x".repeat(100_000), "last"];

function withTemporaryFolder(subfolder: string): { spool: Spool; folder: string } {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  const spool = new Spool(10);
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, join(folder, subfolder));
  onTestFinished(() => {
    spool.close();
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  return { spool, folder };
}

test("what does not fit in memory comes back from a file, in any order, and no file is left", () => {
  const { spool, folder } = withTemporaryFolder(".");
  const tickets = TEXTS.map((text) => spool.put(text));
  expect(tickets).toEqual(["first", 0, 1, 2, 3]);
  expect(tickets.toReversed().map((ticket) => spool.get(ticket))).toEqual(TEXTS.toReversed());
  expect(readdirSync(folder)).toEqual([]);
});

test("without a temporary folder, nothing is lost", () => {
  const { spool } = withTemporaryFolder("missing");
  expect(TEXTS.map((text) => spool.get(spool.put(text)))).toEqual(TEXTS);
});
