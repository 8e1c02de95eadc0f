import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { jsonLines, readPaths } from "../../../test/read-trace.js";
import { VALID_TRACES } from "../../../test/valid-traces.js";
import { FORMATS } from "./formats.js";

async function read(content, from?) {
  async function* stdin() {
    yield Buffer.from(content);
  }
  return readPaths(["-"], { stdin: stdin(), from });
}

/** Bad input may be refused, but only in words that were written for it. */
async function expectNoThrow(content, from?) {
  const { problems } = await read(content, from);
  const thrown =
    /reader failed|Cannot read|is not (?:a function|iterable)|Unexpected (?:token|end)|in JSON at|call stack/;
  expect(problems.filter(({ message }) => thrown.test(message))).toEqual([]);
}

/** Every field and element in a value, as its holder and its key. */
function slotsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]);
}

const ODD_VALUES = [
  undefined,
  null,
  true,
  -1,
  1e308,
  "",
  "__proto__",
  "constructor",
  "{",
  [],
  [null],
  {},
  { toString: 1 },
];
const valueEdits = fc.array(
  fc.tuple(
    fc.nat(),
    fc.oneof(
      fc.constantFrom(...ODD_VALUES).map((value) => () => value),
      fc.jsonValue({ maxDepth: 2 }).map((value) => () => value),
      fc.nat().map((pick) => (slots) => slots[pick % slots.length][0][slots[pick % slots.length][1]]),
    ),
  ),
  { minLength: 1, maxLength: 5 },
);
const byteEdits = fc.array(
  fc.tuple(fc.nat(), fc.nat(40), fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.constantFrom(...'"{}[],\n\\'))),
  { minLength: 1, maxLength: 4 },
);

function withValues(records, edits) {
  const copy = structuredClone(records);
  for (const [pick, replacement] of edits) {
    const slots = slotsOf(copy);
    const [holder, key] = slots[pick % slots.length];
    holder[key] = structuredClone(replacement(slots));
  }
  return copy;
}

function withBytes(content, edits) {
  return edits.reduce((bytes, [pick, count, insert]) => {
    const at = pick % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), Buffer.from(insert), bytes.subarray(at + count)]);
  }, Buffer.from(content));
}

describe.each(FORMATS.map((format) => format.id))("the %s reader", (id) => {
  const records = VALID_TRACES[id];

  it("takes its own valid trace, and no other format does", async () => {
    const { format, events, problems } = await read(jsonLines(records));
    expect([format, problems]).toEqual([id, []]);
    expect(events.map((event) => event.type)).toEqual(expect.arrayContaining(["tool_call", "tool_result"]));
  });

  it("survives any value in any place", async () => {
    const property = fc.asyncProperty(valueEdits, async (edits) => {
      const mutated = withValues(records, edits);
      for (const format of FORMATS) for (const record of mutated) format.recognises(record ?? null);
      await expectNoThrow(JSON.stringify(mutated), id);
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });

  it("survives damaged bytes", async () => {
    const pretty = records.map((record) => JSON.stringify(record, null, 1)).join("\n");
    const forms = fc.constantFrom(jsonLines(records), JSON.stringify(records), pretty, gzipSync(pretty));
    const property = fc.asyncProperty(forms, byteEdits, (content, edits) => expectNoThrow(withBytes(content, edits)));
    await fc.assert(property, { seed: 4, numRuns: 150 });
  });

  it("survives the traces of every other format", async () => {
    for (const other of Object.values(VALID_TRACES)) await expectNoThrow(jsonLines(other), id);
  });
});

describe("reading", () => {
  it("survives random bytes after any opening", async () => {
    const opening = fc.constantFrom("", "\n", "\0\0\0\x09\n", "\x1f\x8b\b", "\xff\xfe", '{"a":', "event_type,action\n");
    const property = fc.asyncProperty(opening, fc.uint8Array({ maxLength: 300, size: "max" }), (start, bytes) =>
      expectNoThrow(Buffer.concat([Buffer.from(start, "latin1"), bytes])),
    );
    await fc.assert(property, { seed: 5, numRuns: 500 });
  });

  // At this size, work that grows with the square of the input would not end.
  it.each([
    "{",
    "[",
    "{\n",
    '{"a":\n',
    '{"a":[\n',
    '"',
    "\\",
    "{}",
    "[]",
    "{x},",
    '{"a":[\n {x\n',
    " ",
    "//\n",
    '}{"a',
  ])("comes to the end of %j repeated", async (piece) => {
    const { events } = await read(`{"type":"run_start"}\n${piece.repeat(40_000)}`);
    expect(events[0]).toEqual({ type: "run_start" });
  });
});
