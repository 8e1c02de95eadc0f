import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "./telltale.js";

test.each(["ai-sdk", "openai-agents", "langchain"])("the %s example is stopped, with no API key", async (name) => {
  const { stdout } = await promisify(execFile)(process.execPath, [`examples/${name}.mjs`], { cwd: ROOT, env: {} });
  expect(stdout.trim().split("\n")).toEqual([
    ...Array(4).fill("Searching for blue mug"),
    expect.stringMatching(/^Telltale stopped this run\. /),
  ]);
});
