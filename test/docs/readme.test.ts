import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT, telltale } from "../e2e/telltale.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const readme = read("README.md");
const block = (language: string) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "ms").exec(readme)[1];
const PAGES = readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`);

test("the first command prints the finding that is shown", () => {
  const args = /^npm start -- ([^#]+)/.exec(block("sh"))[1].trim().split(" ");
  expect(telltale(args, { cwd: ROOT }).stdout).toContain(block("text"));
});

test("the library example gets its nudge", () => {
  const input = transformSync(block("ts"), { loader: "ts" }).code;
  const { stdout } = spawnSync(process.execPath, ["--input-type=module"], { input, cwd: ROOT, encoding: "utf8" });
  expect(stdout).toContain("3 times in a row");
});

test("the headline figures are the benchmark's", () => {
  const cells = (page: string) =>
    /^\| \*\*Telltale\*\* .*/m
      .exec(page)[0]
      .split("|")
      .map((cell) => cell.trim());
  const [, , flagged, , caught, , repeating, capable] = cells(read("docs/benchmarks.md"));
  expect(cells(readme).slice(2, 6)).toEqual([flagged, caught, repeating, capable]);
  const onSessions = (page: string) => /with [\d,]+ calls, it raises [^.]+/.exec(page)[0];
  expect(onSessions(readme)).toBe(onSessions(read("docs/benchmarks.md")));
});

test("every page is listed", () => {
  expect(PAGES.filter((page) => !readme.includes(`](${page})`))).toEqual([]);
});

test.each(["README.md", "dashboard/README.md", ...PAGES.filter((page) => page.endsWith(".md"))])(
  "the links of %s lead somewhere",
  (page) => {
    const anchorsOf = (path: string) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);
