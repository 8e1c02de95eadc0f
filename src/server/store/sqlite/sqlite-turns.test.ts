import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Turns } from "./sqlite-turns.js";

test("those who share a turn have it together, and do not pass one who waits for a turn of their own", async () => {
  const turns = new Turns({ label: "It", patienceMs: 60_000 });
  const served: string[] = [];
  for (const name of ["shared 1", "shared 2", "own 1", "own 2", "shared 3", "shared 4"]) {
    void turns.take({ isShared: name.startsWith("shared") }).then(() => served.push(name));
  }
  const rounds = [];
  while (rounds.length < 4) {
    await setImmediate();
    rounds.push(served.splice(0));
    for (const _ of rounds.at(-1)) turns.release();
  }
  expect(rounds).toEqual([["shared 1", "shared 2"], ["own 1"], ["own 2"], ["shared 3", "shared 4"]]);
});
