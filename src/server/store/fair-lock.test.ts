import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { FairLock } from "./fair-lock.js";

test("a caller waits only for earlier ones that share a key with it", async () => {
  const lock = new FairLock("The store", 60_000);
  const releases = new Map();
  for (const keys of ["a", "ab", "b", "c"]) void lock.acquire([...keys]).then((release) => releases.set(keys, release));
  const holders = () => setImmediate().then(() => [...releases.keys()]);
  expect(await holders()).toEqual(["a", "c"]);
  releases.get("a")();
  expect(await holders()).toEqual(["a", "c", "ab"]);
  releases.get("ab")();
  expect(await holders()).toEqual(["a", "c", "ab", "b"]);
});

test("a caller that times out neither lets the next one in early nor holds it up", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const lock = new FairLock("The store", 100);
  const release = await lock.acquire(["a"]);
  const late = lock.acquire(["a"]);
  vi.advanceTimersByTime(100);
  await expect(late).rejects.toThrow("The store is busy");
  const next = vi.fn();
  void lock.acquire(["a"]).then(next);
  await setImmediate();
  expect(next).not.toHaveBeenCalled();
  release();
  await setImmediate();
  expect(next).toHaveBeenCalled();
});
