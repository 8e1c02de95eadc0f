import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { serve, stuckRun } from "../../../../test/serve.js";
import { entry, times } from "../../../../test/store-rows.js";
import { AgentRuntime } from "../../../runtime.js";
import { openStore } from "../open-store.js";

const RELEASED = new URL("../../../../test/fixtures/stores/0.1.0/telltale.db.gz", import.meta.url);
const PATIENTLY = { timeout: 60_000, interval: 100 };
const MIB = 2 ** 20;

/** The numbers of the texts from `text` that any of the files has. */
function textsIn(paths) {
  const all = paths.map((path) => readFileSync(path, "latin1")).join();
  return [...new Set(Array.from(all.matchAll(/private-(\d+)-/g), ([, n]) => Number(n)))].sort((a, b) => a - b);
}

async function open(bytes = Buffer.alloc(0)) {
  const folder = mkdtempSync(join(tmpdir(), "telltale-upkeep-"));
  writeFileSync(join(folder, "telltale.db"), bytes);
  const store = await openStore(join(folder, "telltale.db"));
  onTestFinished(() => store.close().then(() => rmSync(folder, { recursive: true })));
  const paths = () => readdirSync(folder).map((name) => join(folder, name));
  return {
    store,
    size: () => paths().reduce((sum, path) => sum + statSync(path).size, 0),
    found: () => textsIn(paths()),
  };
}

/** Sizes from a part of a page to several pages. */
const text = (n) => `private-${n}-`.repeat(1 + ((n * 37) % (n % 10 === 0 ? 900 : 60)));

test("a deleted trigger's text leaves the files of a store that stays open", { timeout: 90_000 }, async () => {
  const { store, found } = await open();
  const trigger = (n) => ({ agent: "a", id: `${n}`, payload: text(n) });
  const all = times(600, (n) => n);
  const shuffled = all.map((n) => (n * 271) % 600);
  await store.transaction(async (tx) => {
    for (const n of all) await tx.saveTrigger(trigger(n));
    for (const n of shuffled) await tx.saveTrigger({ ...trigger(n), attempts: 1 });
  });
  expect(found()).toEqual(all);
  for (const round of [0, 1, 2]) {
    await store.transaction(async (tx) => {
      for (const n of shuffled) if (n % 4 === round) await tx.deleteTrigger("a", `${n}`);
    });
  }
  await expect.poll(found, PATIENTLY).toEqual(all.filter((n) => n % 4 === 3));
});

test("a server with capture: none keeps no text of its events or of a trigger that has run", {
  timeout: 90_000,
}, async () => {
  const runtime = new AgentRuntime();
  const handler = vi.fn(async () => text(1));
  runtime.addProcess({ name: "feeds", handler });
  const { database, request } = await serve({ capture: "none" }, { runtime });
  const events = stuckRun("shop", "r1").map((event) =>
    event.type === "tool_result" ? { ...event, output: text(2) } : event,
  );
  expect((await request("POST", "/api/v1/events", events)).body.accepted).toBe(8);
  await request("POST", "/api/v1/processes/feeds/trigger", { trigger_type: "user", payload: text(3) });
  await expect.poll(() => handler.mock.calls[0]?.[0].payload, PATIENTLY).toBe(text(3));
  await expect.poll(() => textsIn([database, `${database}-wal`]), PATIENTLY).toEqual([]);
});

test.each([
  ["a new store", undefined],
  ["a store of 0.1.0", gunzipSync(readFileSync(RELEASED))],
])("retention gives back the space of %s, and leaves no text", { timeout: 90_000 }, async (_, bytes) => {
  const { store, size, found } = await open(bytes);
  const rows = times(400, (n) => entry({ run: `${n}`, receivedAt: 1, data: { output: text(n).padEnd(20_000) } }));
  await store.transaction((tx) => tx.addEntries(rows));
  expect(size()).toBeGreaterThan(7 * MIB);
  await store.prune(2);
  await expect.poll(size, PATIENTLY).toBeLessThan((bytes?.length ?? 0) + 2 * MIB);
  expect(found()).toEqual([]);
});
