import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { jsonLines, readTrace } from "../../../../test/read-trace.js";
import { DEFAULT_LIMITS } from "../../../core/events/limits.js";

const call = (tool, args?) => ({ type: "tool_call", tool, args });
const [A, B, C] = ["a", "b", "c"].map((tool) => JSON.stringify(call(tool, { type: "x" })));
const pretty = (value) => JSON.stringify(value, null, 2);
const tools = ({ events }) => events.map((event) => event.tool).join("");
const saying = (text) => expect.stringContaining(text);
const limited = (limits) => ({ limits: { ...DEFAULT_LIMITS, ...limits } });
const CHAT = { messages: ["one", "two", "three"].map((content) => ({ role: "assistant", content })) };
const texts = ({ events }) => events.flatMap((event) => event.text ?? []);

describe("damaged files", () => {
  it.each([
    ["plain text", "Segmentation fault", "expected an object"],
    ["a log line", "[INFO] started", "expected an object"],
    ["binary junk", "\x01\x02\x03", "expected an object"],
    ["a number", "42", "expected an object"],
    ["single quotes", "{'type': 'heartbeat'}", "a key in double quotes"],
    ["an open string", '{"type":"tool_ca', "not closed"],
    ["an open object", '{"type":"heartbeat",', "not closed"],
    ["a missing value", '{"type":', "not closed"],
    ["an open list", '{"args":[', "not closed"],
    ["a Windows path", '{"path":"C:\\Users"}', "backslash"],
    ["a raw tab", '{"text":"a\tb"}', "control character"],
  ])("reports %s at its line, first or later, and reads the rest", async (_name, broken, cause) => {
    for (const line of [1, 2, 3]) {
      const result = await readTrace([A, B, C].toSpliced(line - 1, 0, broken).join("\n"));
      expect(tools(result)).toBe("abc");
      expect(result.problems).toMatchObject([{ line, message: saying(cause) }]);
    }
  });

  it("only warns of a last line that is cut off, wherever the cut falls", async () => {
    const last = '{"type":"tool_call","tool":"\\u00e9\\n","args":[true,-1.5e+3,null]}';
    for (let length = 1; length < last.length; length++) {
      const result = await readTrace(`${A}\n${last.slice(0, length)}`);
      expect(result).toMatchObject({ problems: [], warnings: [{ line: 2, message: "the last line is cut off" }] });
      expect(tools(result)).toBe("a");
    }
  });

  it("does not excuse a last line that is wrong rather than short", async () => {
    expect((await readTrace(`${A}\n{oops}`)).problems).toMatchObject([{ line: 2 }]);
  });

  it("gives the column in a long line", async () => {
    const { problems } = await readTrace(`${A}\n{"text":"${"x".repeat(300)}",oops}`);
    expect(problems).toMatchObject([{ line: 2, message: saying("(column 312)") }]);
  });

  const prettyCalls = ["a", "b", "c"].map((tool) => call(tool, { type: "x" }));
  it.each([
    ["an array on one line", `[${A},${B.replace('"b"', '"b')},${C}]`, 1],
    ["an array with an element a line", `[\n${A},\n${B.replace('"b"', "b")},\n${C}\n]`, 3],
    ["a pretty-printed array", pretty(prettyCalls).replace('"b"', '"b'), 11],
    ["pretty-printed objects", prettyCalls.map(pretty).join("\n").replace('"b"', "b"), 10],
    ["objects run together", `${A}${B.replace('"b"', "b")}${C}`, 1],
  ])("loses only the broken element of %s", async (_name, content, line) => {
    const result = await readTrace(content);
    expect(tools(result)).toBe("ac");
    expect(result).toMatchObject({ problems: [{ line }], warnings: [] });
  });

  it.each([`[${A},${B}`, `[${A},${B},`, `[${A},${B},${C.slice(0, 20)}`, pretty(prettyCalls).slice(0, -30)])(
    "reads an array as far as it goes: %s",
    async (content) => {
      const result = await readTrace(content);
      expect(tools(result)).toBe("ab");
      expect(result).toMatchObject({ problems: [], warnings: [{ message: saying("cut off") }] });
    },
  );

  it.each([
    ["two", ["one"], 9, 3],
    ["three", ["one", "two"], 13, 7],
  ])("reads a document up to its broken message %s", async (word, left, line, lastLine) => {
    const result = await readTrace(pretty(CHAT).replace(`"${word}"`, `"${word}`));
    expect(texts(result)).toEqual(left);
    expect(result.problems).toMatchObject([{ line, message: saying("it was read up to there") }]);
    expect(result.places.at(-1)).toEqual({ line: lastLine });
  });

  it.each([pretty(CHAT), JSON.stringify(CHAT)])("reads the whole messages of a cut-off document", async (text) => {
    const result = await readTrace(text.slice(0, text.indexOf("three")));
    expect(texts(result)).toEqual(["one", "two"]);
    expect(result.problems).toMatchObject([{ message: saying("the document is cut off") }]);
  });

  const many = gzipSync(jsonLines(Array.from({ length: 20_000 }, (_, index) => call(`t${index}`))));
  it("gives what a truncated gzip holds, with a warning", async () => {
    const { events, problems, warnings } = await readTrace(many.subarray(0, many.length / 2));
    expect(events.length).toBeGreaterThan(9000);
    expect(problems).toEqual([]);
    expect(warnings).toContainEqual(expect.objectContaining({ message: "the gzip data is cut off" }));
  });

  it("reports a gzip whose checksum is wrong", async () => {
    const { events, problems } = await readTrace(Buffer.from(many).fill(7, many.length - 8, many.length - 4));
    expect(events.length).toBeGreaterThan(15_000);
    expect(problems).toMatchObject([{ message: saying("the gzip data is damaged") }]);
  });

  it("caps the problems of one file and says how many more there are", async () => {
    const { problems, events } = await readTrace(`${A}\n${"junk\n".repeat(1020)}${B}`);
    expect(problems).toHaveLength(21);
    expect(problems.at(-1).message).toBe("and 1,000 more problems");
    expect(events).toHaveLength(2);
  });
});

describe("limits", () => {
  const long = JSON.stringify(call("long", "é".repeat(600)));

  it.each([
    [1, `${long}\n${A}\n${B}`],
    [2, `${A}\n${long}\n${B}`],
  ])("refuses line %i by its bytes, and reads the others", async (line, content) => {
    const result = await readTrace(content, limited({ maxLineBytes: 1000 }));
    expect(tools(result)).toBe("ab");
    expect(result.problems).toMatchObject([{ line, message: saying("1,000 bytes (limits.maxLineBytes)") }]);
  });

  it.each([long, pretty(JSON.parse(long))])("holds a lone document to maxFileBytes instead", async (content) => {
    expect(tools(await readTrace(content, limited({ maxLineBytes: 1000 })))).toBe("long");
    const refused = await readTrace(content, limited({ maxLineBytes: 500, maxFileBytes: 1000 }));
    expect(refused.problems).toMatchObject([{ message: saying("limits.maxFileBytes") }]);
  });

  it.each([
    ["lines", (events) => gzipSync(jsonLines(events))],
    ["an array", (events) => JSON.stringify(events)],
  ])("reads %s of any size", async (_name, write) => {
    const events = Array.from({ length: 2000 }, () => call("f", "x".repeat(1000)));
    const result = await readTrace(write(events), limited({ maxLineBytes: 2000, maxFileBytes: 4000 }));
    expect(result.problems).toEqual([]);
    expect(result.events).toHaveLength(2000);
  });

  it("refuses nesting beyond maxDepth", async () => {
    const nested = (depth) => `{"type":"tool_call","tool":"n","args":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
    const result = await readTrace([nested(200), nested(201), nested(100_000), A].join("\n"));
    expect(tools(result)).toBe("na");
    expect(result.problems).toMatchObject([2, 3].map((line) => ({ line, message: saying("limits.maxDepth") })));
  });
});
