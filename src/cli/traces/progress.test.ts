import { expect, test } from "vitest";
import { Progress } from "./progress.js";

function progressOn(isTTY: boolean) {
  const clock = { now: 0 };
  const written: string[] = [];
  const progress = new Progress({ isTTY, write: (text) => written.push(text) > 0 }, () => clock.now);
  return { clock, written, progress: Object.assign(progress, { files: 3, totalFiles: 9 }) };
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
  for (let n = 0; n < 2048; n++) progress.countEvent();
  progress.clear();
  expect(written).toEqual(["\rReading: 3 of 9 files, 1,024 events\u001b[K", "\r\u001b[K"]);
});

test("a log gets plain lines, and few", () => {
  const { clock, written, progress } = progressOn(false);
  for (; clock.now <= 11_000; clock.now += 500) progress.show();
  progress.clear();
  expect(written).toEqual(Array(2).fill("Reading: 3 of 9 files, 0 events\n"));
});
