import { chmodSync, chownSync, existsSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { loadCached } from "./code-cache.js";

const bundle = (word: string) => `(function (module) { module.exports = "${word}"; })`;

/** V8 takes bytecode for any source of the same length, so the word tells whether the cache or the file was run. */
function withCache() {
  const folder = folderWith({ "old.cjs": bundle("old"), "new.cjs": bundle("new") });
  const cache = join(folder, "code.cache");
  loadCached(join(folder, "old.cjs"), () => {}, cache).save();
  return { cache, load: () => loadCached(join(folder, "new.cjs"), () => {}, cache) };
}

test("its owner's cache is run", () => {
  expect(withCache().load().exports).toBe("old");
});

test.each(["620", "602"])("a cache with mode %s, which others can write, is not", (mode) => {
  const { cache, load } = withCache();
  chmodSync(cache, mode);
  expect(load().exports).toBe("new");
});

test.runIf(process.getuid?.() === 0)("nor is another user's", () => {
  const { cache, load } = withCache();
  chownSync(cache, 65_534, 65_534);
  expect(load().exports).toBe("new");
});

test("nor one in a folder where others can rename files", () => {
  const { cache, load } = withCache();
  chmodSync(join(cache, ".."), 0o777);
  expect(load().exports).toBe("new");
});

test.each([
  ["empty", () => Buffer.alloc(0)],
  ["cut off", (bytes: Buffer) => bytes.subarray(0, 100)],
  ["all zeros", (bytes: Buffer) => bytes.fill(0)],
  ["changed in one byte", (bytes: Buffer) => bytes.fill(~bytes[99] & 255, 99, 100)],
])("a cache that is %s is passed over, and replaced", (_, spoil) => {
  const { cache, load } = withCache();
  const spoilt = spoil(readFileSync(cache));
  writeFileSync(cache, spoilt);
  const loaded = load();
  loaded.save();
  expect(loaded.exports).toBe("new");
  expect(readFileSync(cache)).not.toEqual(spoilt);
});

test("a cache that V8 refuses is replaced", () => {
  const { cache, load } = withCache();
  const { atime, mtime } = statSync(cache);
  const foreign = readFileSync(cache).fill(7, 12, 16);
  writeFileSync(cache, foreign);
  utimesSync(cache, atime, mtime);
  const loaded = load();
  loaded.save();
  expect(loaded.exports).toBe("new");
  expect(readFileSync(cache).subarray(12, 16)).not.toEqual(foreign.subarray(12, 16));
});

test("a cache that cannot be written is done without", () => {
  const folder = folderWith({ "new.cjs": bundle("new") });
  const loaded = loadCached(join(folder, "new.cjs"), () => {}, join(folder, "absent", "code.cache"));
  loaded.save();
  expect([loaded.exports, existsSync(join(folder, "absent"))]).toEqual(["new", false]);
});
