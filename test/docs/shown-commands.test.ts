import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLines, usageError } from "../command-lines.js";
import { ROOT } from "../e2e/telltale.js";
import { ALL_PAGES, examples, textOf } from "./pages.js";

const refused = (lines: string[][]) =>
  lines.flatMap((args) => {
    const error = usageError(args);
    return error === undefined ? [] : [`${args.join(" ")}: ${error}`];
  });

test("the parser takes every command in an example", () => {
  const { mcpServers } = JSON.parse(examples("json", ["mcp"])[0].code);
  const lines = examples("sh|console|yaml", ALL_PAGES).flatMap(({ code }) => commandLines(code));
  expect(lines.length).toBeGreaterThan(30);
  expect(refused([...lines, mcpServers.files.args])).toEqual([]);
});

test("the commands and flags that the text names exist", () => {
  const spans = ALL_PAGES.flatMap((page) => [...textOf(page).matchAll(/`(telltale [^`\n]+)`/g)]);
  const lines = spans.flatMap(([, span]) => commandLines(span));
  expect(lines.length).toBeGreaterThan(30);
  // A sentence may name a command without its arguments.
  expect(refused(lines).filter((error) => !error.includes("missing required argument"))).toEqual([]);
});

test("the npm scripts and the project's files that the pages name exist", () => {
  const text = ALL_PAGES.map(textOf).join("\n");
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const named = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name);
  expect(named(/npm run ([\w:]+)/g).filter((name) => !(name in scripts))).toEqual([]);
  const files = named(/[ `=]((?:src|test|scripts|examples|deploy)\/[\w./-]*\w)/g);
  expect(files.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
