// The manual's pages, and the examples in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../e2e/telltale.js";

export const PAGES = readdirSync(join(ROOT, "docs")).flatMap((name) => /^(.*)\.md$/.exec(name)?.[1] ?? []);

export const pathOf = (page: string) => join(ROOT, page === "README" ? "" : "docs", `${page}.md`);
export const textOf = (page: string) => readFileSync(pathOf(page), "utf8");

/** The fenced blocks whose language matches, each named by its page and its place among them. */
export function examples(language: string, pages = PAGES) {
  const fenced = new RegExp(`^\`\`\`(?:${language})\n(.*?)^\`\`\`$`, "gms");
  return pages.flatMap((page) =>
    [...textOf(page).matchAll(fenced)].map(([, code], index) => ({ name: `${page}-${index + 1}`, code })),
  );
}
