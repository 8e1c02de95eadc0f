// The manual's pages, and the examples in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "../e2e/telltale.js";

export const PAGES = readdirSync(join(ROOT, "docs")).flatMap((name) => /^(.*)\.md$/.exec(name)?.[1] ?? []);

export const ALL_PAGES = ["README", ...PAGES];

export const pathOf = (page: string) => join(ROOT, page === "README" ? "" : "docs", `${page}.md`);
export const textOf = (page: string) => readFileSync(pathOf(page), "utf8");

/** The fenced blocks whose language matches, each named by its page and its place among them. */
export function examples(language: string, pages = PAGES) {
  const fenced = new RegExp(`^\`\`\`(?:${language})\n(.*?)^\`\`\`$`, "gms");
  return pages.flatMap((page) =>
    [...textOf(page).matchAll(fenced)].map(([, code], index) => ({ name: `${page}-${index + 1}`, code })),
  );
}

/** Every fenced block, however it is fenced or indented. "backup sh 2" is the second shell block of docs/backup.md. */
export const BLOCKS = ALL_PAGES.flatMap((page) => {
  const tokens = new MarkdownIt().parse(textOf(page), {}).filter(({ type }) => type === "fence");
  return tokens.map(({ info, content }, index) => {
    const place = tokens.slice(0, index + 1).filter((token) => token.info === info).length;
    return { id: `${page} ${info || "plain"} ${place}`, language: info, code: content };
  });
});

export function block(id: string): string {
  const found = BLOCKS.find((each) => each.id === id);
  if (!found) throw new Error(`The docs have no block "${id}".`);
  return found.code;
}
