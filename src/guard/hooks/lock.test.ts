import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { withLock } from "./lock.js";

test("the lock of a holder that has died is taken over, even if its breaker died too", () => {
  const pid = String(spawnSync(process.execPath, ["-e", "0"]).pid);
  const folder = folderWith({ "a.lock": pid, "a.lock.break": pid });
  expect(withLock(join(folder, "a"), () => "done")).toBe("done");
  expect(readdirSync(folder)).toEqual([]);
});

test.runIf(process.platform === "linux")("the lock of a holder that is dead but not reaped is taken over", async () => {
  // The shell becomes a program that never reaps its child.
  const parent = spawn("sh", ["-c", "sleep 600 & echo $!; exec sleep 600"]);
  onTestFinished(() => void parent.kill());
  const pid = Number(String(await once(parent.stdout, "data")));
  const statusOf = (id: number) => readFileSync(`/proc/${id}/status`, "utf8");
  await vi.waitUntil(() => /^Name:\s+sleep/.test(statusOf(parent.pid)), 30_000);
  process.kill(pid, "SIGKILL");
  await vi.waitUntil(() => statusOf(pid).includes("zombie"), 30_000);
  expect(withLock(join(folderWith({ "a.lock": String(pid) }), "a"), () => "done")).toBe("done");
});

test("the lock of a holder that died before it wrote its id is taken over", () => {
  const path = join(folderWith({ "a.lock": "" }), "a");
  utimesSync(`${path}.lock`, new Date(), new Date(Date.now() - 1500));
  expect(withLock(path, () => "done")).toBe("done");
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
