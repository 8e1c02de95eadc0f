import { spawnSync } from "node:child_process";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { withLock } from "./lock.js";

test("the lock of a holder that has died is taken over, even if its breaker died too", () => {
  const pid = String(spawnSync(process.execPath, ["-e", "0"]).pid);
  const folder = folderWith({ "a.lock": pid, "a.lock.break": pid });
  expect(withLock(join(folder, "a"), () => "done")).toBe("done");
  expect(readdirSync(folder)).toEqual([]);
});

test("a live holder is waited for only briefly, and an old lock is taken over whoever has it", () => {
  const path = join(folderWith(), "a");
  writeFileSync(`${path}.lock`, String(process.ppid));
  expect(() => withLock(path, () => "done")).toThrow("another process holds");
  utimesSync(`${path}.lock`, 1, 1);
  expect(withLock(path, () => "done")).toBe("done");
});

test("the lock is given up after an error", () => {
  const folder = folderWith();
  expect(() => withLock(join(folder, "a"), () => JSON.parse("{"))).toThrow(SyntaxError);
  expect(readdirSync(folder)).toEqual([]);
});
