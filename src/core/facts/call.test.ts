import { expect, test } from "vitest";
import { describeCall, previewArguments } from "./call.js";

test("a call is named by its tool and arguments", () => {
  expect(describeCall({ tool: "search", argsPreview: '{"q":"tea"}' })).toBe('`search {"q":"tea"}`');
});

test("a tool's name is masked, and put on one plain line", () => {
  const tool = `\u001b[31mget\nsk-ant-api03-${"Ab1".repeat(14)}`;
  expect(describeCall({ tool, argsPreview: "" })).toBe("`get [masked]`");
});

test("a preview is the start of the arguments' JSON, however long their texts are", () => {
  const args = { path: "a.ts", content: 'say "🙂"\n'.repeat(500), old: "x".repeat(5000) };
  expect(previewArguments(args, undefined)).toBe(JSON.stringify(args).slice(0, 600));
  expect(args.old).toHaveLength(5000);
});
