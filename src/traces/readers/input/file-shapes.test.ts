import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { jsonLines, readPaths, readTrace } from "../../../../test/read-trace.js";

const EVENTS = [
  { type: "run_start", input: "Café “open” – 5 €?" },
  { type: "tool_call", tool: "find", args: { q: '}{"a\\', ids: [1, 2] } },
  { type: "run_end", reply: "Oui" },
];
const LINES = jsonLines(EVENTS);
const pretty = (value) => JSON.stringify(value, null, 2);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

describe("files as people save them", () => {
  it.each([
    ["a byte-order mark", `\ufeff${LINES}`],
    ["files joined with their marks", EVENTS.map((event) => `\ufeff${jsonLines([event])}`).join("")],
    ["UTF-16 LE", utf16(LINES)],
    ["UTF-16 BE", utf16(LINES).swap16()],
    ["CRLF", LINES.replaceAll("\n", "\r\n")],
    ["CR", LINES.replaceAll("\n", "\r")],
    ["blank lines", `\n \n${LINES.replaceAll("\n", "\n\t\n")}`],
    ["no last line end", LINES.trimEnd()],
    ["pretty-printed objects", EVENTS.map(pretty).join("\n")],
    ["pretty-printed objects without indentation", EVENTS.map(pretty).join("").replace(/^ +/gm, "")],
    ["objects run together", LINES.replaceAll("\n", "")],
    ["an array", JSON.stringify(EVENTS)],
    ["a pretty-printed array", pretty(EVENTS)],
    ["commas after the lines", LINES.replaceAll("\n", ",\n")],
    ["trailing commas", pretty(EVENTS).replace(/\n *[}\]]/g, ",$&")],
    ["comments", `// exported\n${pretty(EVENTS).replace('"find",', '"find", // the tool')}`],
    ["no-break spaces for indentation", pretty(EVENTS).replaceAll("  ", "\u00a0\u00a0")],
    ["a code fence", `\`\`\`json\n${LINES}\`\`\`\n`],
    ["NUL padding", `${"\0".repeat(9)}${LINES}${"\0".repeat(70_000)}`],
    ["Ctrl-Z", `${LINES}\x1a`],
    ["gzip", gzipSync(LINES)],
    ["gzip of UTF-16", gzipSync(utf16(LINES))],
    ["joined gzip members", Buffer.concat(EVENTS.map((event) => gzipSync(jsonLines([event]))))],
    ["gzip with padding", Buffer.concat([gzipSync(LINES), Buffer.alloc(100_000)])],
  ])("reads %s like a clean file", async (_name, content) => {
    expect(await readTrace(content)).toMatchObject({ events: EVENTS, problems: [], warnings: [] });
  });

  it.each([
    ["UTF-16 LE", utf16(LINES).subarray(2)],
    ["UTF-16 BE", utf16(LINES).subarray(2).swap16()],
    ["UTF-32", Buffer.from([..."{}\n"].flatMap((char) => [char.charCodeAt(0), 0, 0, 0]))],
  ])("says why it cannot read %s without a mark", async (_name, content) => {
    const message = "it is UTF-16 without a byte-order mark, or UTF-32; save it as UTF-8";
    expect(await readTrace(content)).toMatchObject({ events: [], problems: [{ message }] });
  });

  it("reads bytes that are not UTF-8 as Windows-1252, and warns of them, but not of a U+FFFD that the file spells or of a cut character", async () => {
    const line = (text) => jsonLines([{ type: "user_message", text }]);
    expect(await readTrace(Buffer.from(line("Café Cafè \x80 \xc3\xa9"), "latin1"))).toMatchObject({
      events: [{ text: "Café Cafè € é" }],
      problems: [],
      warnings: [{ message: expect.stringContaining("not UTF-8") }],
    });
    expect((await readTrace(line("Caf\ufffd"))).warnings).toEqual([]);
    const cut = await readTrace(Buffer.from(LINES + line("Café")).subarray(0, -4));
    expect(cut.warnings).toMatchObject([{ message: "the last line is cut off" }]);
  });

  it("reads Python's NaN as null, and keeps long integers exact", async () => {
    const { events } = await readTrace(
      '{"type":"tool_call","tool":"f","args":[NaN,-Infinity,"NaN",12345678901234567891]}',
    );
    expect(events[0].args).toEqual([null, null, "NaN", "12345678901234567891"]);
  });

  it.each([
    ["UTF-8", (text) => Buffer.from(text)],
    ["UTF-16", utf16],
    ["gzip", (text) => gzipSync(text, { level: 0 })],
  ])("reads a stream of %s whose chunks split characters and line ends", async (_name, encode) => {
    const events = Array.from({ length: 3000 }, (_, index) => ({ type: "user_message", text: `é😀€\ufffd${index}` }));
    const bytes = encode(jsonLines(events).replaceAll("\n", "\r\n"));
    async function* stdin() {
      for (let start = 0; start < bytes.length; start += 37) yield bytes.subarray(start, start + 37);
    }
    const result = await readPaths(["-"], { stdin: stdin() });
    expect(result).toMatchObject({ events, warnings: [] });
    expect(result.places.at(-1)).toEqual({ line: 3000 });
  });
});

describe("places", () => {
  it.each([
    ["lines", `\n${LINES.replaceAll("\n", "\r\r")}`, [{ line: 2 }, { line: 4 }, { line: 6 }]],
    ["a pretty-printed array", pretty(EVENTS), [{ line: 2 }, { line: 6 }, { line: 17 }]],
    ["an array on one line", JSON.stringify(EVENTS), [0, 1, 2].map((index) => ({ line: 1, path: `[${index}]` }))],
  ])("are true in %s", async (_name, content, places) => {
    expect((await readTrace(content)).places).toEqual(places);
  });

  it.each([
    ["spaces", (text) => text],
    ["tabs", (text) => text.replace(/^ +/gm, (spaces) => "\t".repeat(spaces.length / 2))],
    ["nothing", (text) => text.replace(/^ +/gm, "")],
    ["blank lines", (text) => text.replaceAll("\n", "\n\n")],
  ])("are true within a document indented with %s", async (_name, layOut) => {
    const messages = ["A", "B", "C"].map((text) => ({ role: "assistant", content: [{ text: `"], ${text}` }] }));
    const text = layOut(pretty({ meta: { messages: [{}, {}] }, tags: ["messages"], messages }));
    const expected = text.split("\n").flatMap((_, index, lines) => {
      const next = lines.slice(index + 1).find(Boolean);
      return lines[index] && next?.includes('"role"') ? [{ line: index + 1 }] : [];
    });
    expect(expected).toHaveLength(3);
    expect((await readTrace(text)).places.slice(1, 4)).toEqual(expected);
  });
});
