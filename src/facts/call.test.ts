import { expect, test } from "vitest";
import { describeCall } from "./call.js";

test("a call is named by its tool and arguments", () => {
  expect(describeCall({ tool: "search", argsPreview: '{"q":"tea"}' })).toBe('`search {"q":"tea"}`');
});

test("a tool's name is masked, and put on one plain line", () => {
  const tool = `\u001b[31mget\nsk-ant-api03-${"Ab1".repeat(14)}`;
  expect(describeCall({ tool, argsPreview: "" })).toBe("`get [masked]`");
});
