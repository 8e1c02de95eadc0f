import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DEFAULT_LIMITS } from "../../../core/events/limits.js";
import { RecordSplitter } from "./record-splitter.js";

function split(text, chunkLength = Number.POSITIVE_INFINITY) {
  const found = [];
  const splitter = new RecordSplitter(DEFAULT_LIMITS, {
    done: false,
    record: ({ value, place }) => found.push({ value, ...place }),
    fault: (fault) => found.push(fault),
  });
  let start = 0;
  for (; start + chunkLength < text.length; start += chunkLength)
    splitter.push(text.slice(start, start + chunkLength), false);
  splitter.push(text.slice(start), true);
  return found;
}

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.string(),
    fc.integer(),
    fc.boolean(),
    fc.array(tie("value")),
    fc.record({ a: tie("value") }),
  ),
}));
const records = fc.array(fc.record({ id: fc.nat(), list: fc.array(fc.record({ value })) }), {
  minLength: 1,
  maxLength: 25,
  size: "max",
});
const layout = fc.constantFrom(
  (list) => list.map((each) => JSON.stringify(each)).join("\n"),
  (list) => list.map((each) => JSON.stringify(each)).join(""),
  (list) => list.map((each) => JSON.stringify(each, null, 2)).join("\n"),
  (list) => JSON.stringify(list),
  (list) => JSON.stringify(list, null, "\t"),
);
const chunkLength = fc.integer({ min: 1, max: 900 });

describe("the record splitter", () => {
  it("gives up on an overlong line before it ends, and reads on after it", () => {
    const found = [];
    const sink = { done: false, record: ({ place }) => found.push(place), fault: (fault) => found.push(fault) };
    const splitter = new RecordSplitter({ ...DEFAULT_LIMITS, maxLineBytes: 4096 }, sink);
    splitter.push('{}\n{"text":"', false);
    for (let count = 0; count < 8; count++) splitter.push("x".repeat(1000), false);
    expect(found).toMatchObject([{ line: 1 }, { line: 2, kind: "refused" }]);
    splitter.push('"}\n{}\n', true);
    expect(found.slice(2)).toEqual([{ line: 3 }]);
  });

  it("finds the same values in every layout", () => {
    const property = fc.property(records, layout, chunkLength, (list, layOut, length) => {
      expect(split(layOut(list), length).map((each) => each.value)).toEqual(list);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it("finds the same records and faults in damaged text, however it is chunked", () => {
    const damage = fc.array(
      fc.tuple(fc.nat(), fc.nat(30), fc.constantFrom("", '"', "\n", "{", "}", "[", "]", ",", "\\", "x")),
    );
    const property = fc.property(records, layout, damage, chunkLength, (list, layOut, edits, length) => {
      let text = layOut(list);
      for (const [at, count, insert] of edits) {
        const index = at % (text.length + 1);
        text = text.slice(0, index) + insert + text.slice(index + count);
      }
      expect(split(text, length)).toEqual(split(text));
    });
    fc.assert(property, { seed: 2, numRuns: 300, endOnFailure: true });
  });
});
