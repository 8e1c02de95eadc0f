import { mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { jsonLines, readPaths, readTrace } from "../../../test/read-trace.js";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";
import { readTraces } from "./read-traces.js";
import { telltale } from "./telltale.js";

const TRACE = jsonLines([{ type: "run_start" }]);
const PNG = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");

function folderOf(files) {
  const root = mkdtempSync(join(tmpdir(), "telltale-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

describe("finding files", () => {
  it("walks a folder in the order of its paths, and keeps the path as it was given", async () => {
    const names = ["b.jsonl", "a/z.log", "a.jsonl", ".git/x.jsonl", "node_modules/y.jsonl"];
    const root = `${folderOf(Object.fromEntries(names.map((name) => [name, TRACE])))}/./`;
    expect((await readPaths([root])).sources).toEqual(["a.jsonl", "a/z.log", "b.jsonl"].map((name) => root + name));
  });

  it("leaves out the tool outputs that Claude Code saves beside a session", async () => {
    const saved = "11111111-2222-4333-8444-555555555555/tool-results/a.json";
    const root = folderOf({ [saved]: TRACE, "mine/tool-results/b.json": TRACE });
    expect((await readPaths([root])).sources).toEqual([join(root, "mine/tool-results/b.json")]);
  });

  it("reads no file twice, whatever the links and arguments", async () => {
    const root = folderOf({ "sub/a.jsonl": TRACE });
    symlinkSync(root, join(root, "sub/up"));
    symlinkSync(join(root, "sub/a.jsonl"), join(root, "twin.jsonl"));
    const { counts, problems } = await readPaths([root, join(root, "sub/a.jsonl"), root]);
    expect(counts).toEqual({ read: 1, skipped: 0, tooOld: 0 });
    expect(problems).toEqual([]);
  });

  it("passes over files that are older than asked for, and reports progress on the rest", async () => {
    const root = folderOf({ "old.jsonl": TRACE, "new.jsonl": TRACE });
    utimesSync(join(root, "old.jsonl"), 1000, 1000);
    const progress = [];
    const { counts } = await readPaths([root], { modifiedSince: 2_000_000, onProgress: (each) => progress.push(each) });
    expect(counts).toEqual({ read: 1, skipped: 0, tooOld: 1 });
    expect(progress).toEqual([{ files: 1, totalFiles: 1 }]);
  });

  it("names a missing path and a dead link, and reads the rest", async () => {
    const root = folderOf({ "a.jsonl": TRACE });
    symlinkSync(join(root, "gone"), join(root, "dead.jsonl"));
    const { problems, counts } = await readPaths([join(root, "missing"), root]);
    expect(problems).toEqual(
      ["missing", "dead.jsonl"].map((name) => ({ source: join(root, name), message: "no such file or folder" })),
    );
    expect(counts.read).toBe(1);
  });

  it("reports a stream that fails, after the events that came", async () => {
    async function* stdin() {
      yield Buffer.from(TRACE);
      throw new Error("pipe burst");
    }
    expect(await readPaths(["-"], { stdin: stdin() })).toMatchObject({
      events: [{ type: "run_start" }],
      problems: [{ source: "-", message: "pipe burst" }],
    });
  });
});

describe("files that are no traces", () => {
  it.each([undefined, "telltale"])("are skipped and counted in a folder, with from: %s", async (from) => {
    const files = {
      "README.md": `${TRACE}`,
      NOTES: `An event\nlooks like this:\n${TRACE}`,
      logo: PNG,
      "blob.bin": Buffer.from([1, 2, 3, 4]),
      "._a.jsonl": Buffer.from([0, 5, 22, 7]),
      "package.json": '{"name":"x","type":"module"}',
      "tsconfig.json": '{ /* strict */ "compilerOptions": {} }',
      "numbers.json": "[1, 2]",
      "access.jsonl": '{"url":"/"}\n{"url',
      "labels.csv": "file,outcome\na,ok\n",
      empty: "",
    };
    const { counts, problems, warnings } = await readPaths([folderOf(files)], { from });
    expect([...problems, ...warnings]).toEqual([]);
    expect(counts).toEqual({ read: 0, skipped: 11, tooOld: 0 });
  });

  it.each([
    ["chat.json", '{"messages": [{"role": user}]}', "not valid JSON"],
    ["run.log", Buffer.from(TRACE, "utf16le"), "without a byte-order mark"],
    ["run.jsonl", "<html>Bad gateway</html>", "expected an object"],
    ["run.jsonl.gz", Buffer.from([0x1f, 0x8b, 9, 9, 9, 9, 9, 9, 9, 9, 9]), "gzip data is damaged"],
    ["run.jsonl.zst", Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 1]), "zstd"],
    ["run.json", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"],
  ])("are a problem in a folder when they look like a damaged trace: %s", async (name, content, cause) => {
    const { problems, counts } = await readPaths([folderOf({ [name]: content })]);
    expect(problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
    expect(counts.skipped).toBe(0);
  });

  it("earn only a warning when a log in a folder has just been begun", async () => {
    const { problems, warnings } = await readPaths([folderOf({ "a.jsonl": "", "b.jsonl": '{"type":"run_st' })]);
    expect(problems).toEqual([]);
    expect(warnings.map(({ message }) => message)).toEqual(["the file is empty", "the last line is cut off"]);
  });

  it.each([
    ["", "the file is empty"],
    ["[]", "holds no records"],
    ["Dear diary", "not a trace: not valid JSON"],
    ['{"name":"x","version":"1"}', "has the keys name, version"],
    [PNG, "an image"],
    ["PK\x03\x04", "a zip archive"],
    [Buffer.from([0xff, 0xfe, 0, 0, 0x7b, 0, 0, 0, 0x7d, 0, 0, 0]), "UTF-32"],
    [Buffer.from([1, 2, 3]), "binary data"],
  ])("are a problem that names the cause when named directly: %j", async (content, cause) => {
    const { problems } = await readTrace(content, { name: "given" });
    expect(problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
  });
});

describe("formats", () => {
  const formatWith = (session, more = {}) => ({
    id: "toy",
    title: "Toy",
    recognises: () => true,
    start: () => session,
    ...more,
  });

  it("are overridden by from", async () => {
    expect((await readTrace({ type: "deploy" }, { from: "telltale" })).events).toEqual([{ type: "deploy" }]);
  });

  it("do not give a clean bill when from is wrong", async () => {
    const { problems } = await readTrace(TRACE, { from: "openai-chat" });
    expect(problems).toMatchObject([{ message: expect.stringContaining("nothing in it reads as openai-chat") }]);
    await expect(readTrace(TRACE, { from: "chat" })).rejects.toThrow(/unknown format "chat".*openai-chat/);
  });

  it("are recognised by a later record", async () => {
    const { format, events } = await readTrace(jsonLines([...Array(49).fill({ type: "deploy" }), { type: "run_end" }]));
    expect([format, events.length]).toEqual(["telltale", 50]);
  });

  it("cost one record when their reader throws", async () => {
    const open = (_file, sink) => ({ read: ({ value, place }) => sink.event({ type: value.a.b }, place), end() {} });
    const { events, problems } = await readTrace('{}\n{"a":{"b":"heartbeat"}}', { formats: [formatWith({ open })] });
    expect(events).toEqual([{ type: "heartbeat" }]);
    expect(problems).toMatchObject([{ line: 1, message: expect.stringContaining("the toy reader failed") }]);
  });

  it("decode their own binary form", async () => {
    const binary = { ...telltale, decodeBinary: (bytes) => (bytes[1] === 2 ? [{ type: "heartbeat" }] : undefined) };
    const { events, places } = await readTrace(Buffer.from([10, 2]), { formats: [binary] });
    expect([events, places]).toEqual([[{ type: "heartbeat" }], [{}]]);
  });

  it("keep their files open until the last one is read when they span files", async () => {
    const log = [];
    const sinks = [];
    const session = {
      open: (_file, sink) => sinks.push(sink) && { read() {}, end() {} },
      finish: () => sinks[0].event({ type: "heartbeat" }, {}),
    };
    const open = ({ name }) => ({ event: () => log.push(`event ${name}`), close: () => log.push(`close ${name}`) });
    const options = { limits: DEFAULT_LIMITS, formats: [formatWith(session, { spansFiles: true })] };
    await readTraces([folderOf({ "a.json": "{}", "b.json": "{}" })], options, { open, problem() {}, warning() {} });
    expect(log).toEqual(["event a", "close a", "close b"]);
  });
});
