import fc from "fast-check";
import { expect, test } from "vitest";
import { claudeCode } from "../clients/claude-code.js";
import { geminiCli } from "../clients/gemini-cli.js";
import { hookCommand } from "./hook-command.js";
import { handWrittenHooks, withHooks, withoutHooks } from "./install.js";
import { readJsonText } from "./json-edits.js";

const COMMAND = hookCommand("gemini-cli", "/opt/my node/node", "/o'neil/dist/telltale.cjs", "linux");
const ENV = Object.fromEntries(geminiCli.settings.passedVariables.map((name) => [name, `\${${name}}`]));
const OURS = { hooks: [{ type: "command", command: COMMAND, timeout: 10_000, env: ENV }] };
const THEIRS = { matcher: "write_file", hooks: [{ type: "command", command: "lint // all" }] };
const SETTINGS = { theme: "dark", hooks: { BeforeTool: [THEIRS], Other: [] }, last: [1] };

test.each([
  ["two spaces", `${JSON.stringify(SETTINGS, null, 2)}\n`],
  ["tabs and CRLF", JSON.stringify(SETTINGS, null, "\t").replaceAll("\n", "\r\n")],
  ["one line", JSON.stringify(SETTINGS)],
])("settings in %s keep their layout, and an undo gives them back", (_, text) => {
  const added = withHooks(text, geminiCli, () => COMMAND);
  const value = JSON.parse(added);
  expect(value).toMatchObject({ ...SETTINGS, hooks: { BeforeTool: [THEIRS, OURS], AfterTool: [OURS], Other: [] } });
  const laidOut = JSON.stringify(value, null, /\n(\s+)/.exec(text)?.[1]);
  expect(added.trim()).toBe(text.includes("\r") ? laidOut.replaceAll("\n", "\r\n") : laidOut);
  expect(withHooks(added, geminiCli, () => COMMAND)).toBe(added);
  expect(withoutHooks(added, geminiCli)).toBe(text);
});

test.each([
  '// Mine\n{\n  /* a "quote */ "n": 12345678901234567890 // big\n}\n',
  '{\n    "hooks": {\n        "BeforeTool": [\n            // later\n        ]\n    }\n}',
  '{ "a": 1 /* why */ }',
])("comments and numbers stay as written: %j", (text) => {
  const added = withHooks(text, geminiCli, () => COMMAND);
  expect(readJsonText(added).value.hooks.BeforeTool).toEqual([OURS]);
  expect(withoutHooks(added, geminiCli)).toBe(text);
});

test("any other keys come through both ways", () => {
  const settings = fc.dictionary(
    fc.string().filter((key) => key !== "hooks"),
    fc.jsonValue(),
  );
  const property = fc.property(settings, fc.constantFrom(0, 1, 4), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    const added = withHooks(text, geminiCli, () => COMMAND);
    expect(JSON.parse(added)).toEqual({ ...JSON.parse(text), hooks: expect.objectContaining({ AfterTool: [OURS] }) });
    expect(JSON.parse(withoutHooks(added, geminiCli))).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 7, numRuns: 60 });
});

test("a hook from before variables were passed on gets them, unless it has variables of its own", () => {
  const { env: _, ...bare } = OURS.hooks[0];
  const own = { hooks: [{ ...bare, env: { TELLTALE_HOME: "/data" } }] };
  const text = JSON.stringify({ hooks: { BeforeTool: [{ hooks: [bare] }], AfterTool: [own] } });
  const { BeforeTool, AfterTool } = JSON.parse(withHooks(text, geminiCli, () => COMMAND)).hooks;
  expect([BeforeTool, AfterTool]).toEqual([[OURS], [own]]);
});

test("a Telltale that has moved is brought up to date, and a hook written by hand is left", () => {
  const byHand = { hooks: [{ type: "command", command: "TELLTALE_HOME=/data telltale hook gemini-cli" }] };
  const old = hookCommand("gemini-cli", "node", "C:\\old\\telltale.cjs", "win32");
  const text = withHooks(
    withHooks(JSON.stringify({ hooks: { AfterTool: [byHand] } }), geminiCli, () => old),
    geminiCli,
    () => COMMAND,
  );
  expect(JSON.parse(text).hooks).toMatchObject({ AfterTool: [byHand], BeforeTool: [OURS] });
  expect(handWrittenHooks(text, geminiCli)).toEqual(["AfterTool"]);
  expect(JSON.parse(withoutHooks(text, geminiCli))).toEqual({ hooks: { AfterTool: [byHand] } });
});

test.each([
  "/usr/bin/node '/o'\\''neil/telltale.cjs' hook gemini-cli || exit 1",
  'node "C:/my tools/telltale.cjs" hook gemini-cli',
])("the command of an earlier version is replaced, and an undo removes it: %s", (old) => {
  const text = withHooks("{}", geminiCli, () => old);
  expect(withHooks(text, geminiCli, () => COMMAND)).toBe(withHooks("{}", geminiCli, () => COMMAND));
  expect(JSON.parse(withoutHooks(text, geminiCli))).toEqual({});
});

test("an undo leaves a neighbour in the same group", () => {
  const text = JSON.stringify({ hooks: { BeforeTool: [{ ...THEIRS, hooks: [...OURS.hooks, ...THEIRS.hooks] }] } });
  expect(JSON.parse(withoutHooks(text, geminiCli))).toEqual({ hooks: { BeforeTool: [THEIRS] } });
});

test.each([
  ['{"a": 1,}', "JSON"],
  ["{} /* open", "JSON"],
  ['{\n  "a": 1\n  "b": 2\n}', "line 3, column 3: comma expected"],
  ["[]", "object"],
  ['{"hooks": []}', '"hooks" must be'],
  ['{"hooks": {"Stop": {}}}', '"hooks.Stop" must be'],
  ["{} // mine", "comment"],
])("%s is refused", (text, cause) => {
  expect(() => withHooks(text, claudeCode, () => COMMAND)).toThrow(cause);
});
