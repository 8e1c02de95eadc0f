import { expect, test } from "vitest";
import { Progress } from "./progress.js";

function progressOn(isTTY: boolean) {
  const clock = { now: 0 };
  const written: string[] = [];
  const stream = { isTTY, write: (text) => written.push(text) > 0 };
  const describe = () => `At ${clock.now}`;
  return { clock, written, progress: new Progress(stream, describe, () => clock.now) };
}

test("a short scan shows nothing", () => {
  const { written, progress } = progressOn(true);
  progress.show();
  progress.clear();
  expect(written).toEqual([]);
});

test("a long scan keeps one line up to date on a terminal, and removes it", () => {
  const { clock, written, progress } = progressOn(true);
  clock.now = 1500;
  progress.show();
  progress.show();
  progress.clear();
  expect(written).toEqual(["\rAt 1500\u001b[K", "\r\u001b[K"]);
});

test("a log gets plain lines, and few", () => {
  const { clock, written, progress } = progressOn(false);
  for (; clock.now <= 11_000; clock.now += 500) progress.show();
  progress.clear();
  expect(written).toEqual(["At 5000\n", "At 10000\n"]);
});
