import { expect, it } from "vitest";
import { Lineage } from "./lineage.js";

function recording(maxHeldChars?) {
  const lineage = new Lineage(maxHeldChars);
  const written = [];
  const write = (thread, ...times) => {
    for (const time of times) lineage.inTurn(thread, time, 0, () => written.push(`${thread} ${time}`));
  };
  return { lineage, written, write };
}

it.each([false, true])("gives out related conversations in order of time (subagent first: %s)", (isSubagentFirst) => {
  const { lineage, written, write } = recording();
  const threads = [
    ["parent", "child", 1, 4],
    ["child", "parent", 2, 3],
  ];
  for (const [thread, other, ...times] of isSubagentFirst ? threads.reverse() : threads) {
    expect(written).toEqual([]);
    lineage.relate(thread, other);
    write(thread, ...times);
    lineage.finished(thread);
  }
  expect(written).toEqual(["parent 1", "child 2", "child 3", "parent 4"]);
});

it("keeps a conversation's own order when its clock jumps back, and holds no other", () => {
  const { lineage, written, write } = recording();
  lineage.relate("parent", "missing");
  write("parent", 5, 2);
  write("other", 9);
  lineage.finish();
  expect(written).toEqual(["other 9", "parent 5", "parent 2"]);
});

it("stops waiting once too much is held", () => {
  const { lineage, written, write } = recording(600);
  lineage.relate("parent", "missing");
  write("parent", 1);
  expect(written).toEqual([]);
  write("parent", 2, 3);
  expect(written).toEqual(["parent 1", "parent 2", "parent 3"]);
});

it("never gives out a run id twice", () => {
  const lineage = new Lineage();
  expect(new Set(["r", "r", "r"].map((id) => lineage.uniqueRunId(id))).size).toBe(3);
});
