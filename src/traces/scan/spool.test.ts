import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scanEvents } from "../../../test/report-of.js";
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

test("a scan whose runs wait in the file gives the same result", () => {
  const events = [0, 1, 2].flatMap((number) => {
    const call = { type: "tool_call", tool: "search", args: { number } };
    const attempts = Array.from({ length: 150 }, () => [call, { type: "tool_result", ok: false, output: "no café" }]);
    const script = [{ type: "run_start" }, ...attempts.flat(), { type: "run_end", status: "error" }];
    return script.map((event) => ({ ...event, agent: "shop", run: `r${number}`, time: Date.UTC(2026, 0, 9 - number) }));
  });
  const inMemory = scanEvents({ "a.jsonl": events });
  expect(inMemory.findings.map(({ type }) => type)).toEqual(expect.arrayContaining(["stuck", "tool_error_rate"]));
  expect(scanEvents({ "a.jsonl": events }, { spool: new Spool(0) })).toEqual(inMemory);
});

test("a scan that keeps its first runs' signals unpacked gives the same result too", () => {
  const events = Array.from({ length: 40 }, (_, number) =>
    [
      { type: "tool_call", tool: "search", args: { number } },
      { type: "tool_result", ok: false, output: `Error: no shelf ${number}` },
      { type: "run_end", status: "error", error: "gave up" },
    ].map((event) => ({ ...event, agent: "shop", run: `r${number}`, time: Date.UTC(2026, 0, 1, number) })),
  );
  const packed = scanEvents({ "a.jsonl": events }, { spool: new Spool(0) });
  expect(packed.findings.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["high_error_rate", "tool_error_rate"]),
  );
  for (const spool of [new Spool(), new Spool(2000)])
    expect(scanEvents({ "a.jsonl": events }, { spool })).toEqual(packed);
});
