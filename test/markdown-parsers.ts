import MarkdownIt from "markdown-it";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";

const markdownIt = new MarkdownIt({ html: true, linkify: true });
markdownIt.linkify.set({ fuzzyLink: true, fuzzyEmail: true });

/** Markdown to HTML, with raw HTML and bare links switched on, so that whatever slips through shows. */
export const PARSERS: Record<string, (markdown: string) => string> = {
  micromark: (markdown) =>
    micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] }),
  "markdown-it": (markdown) => markdownIt.render(markdown),
};

/** The names of the elements that open in some HTML, in order. */
export function tagsOf(html: string): string[] {
  return [...html.matchAll(/<([^/\s>][^\s>]*)/g)].map(([, name]) => name);
}

/** What a browser would show of it, with white space collapsed. */
export function textOf(html: string): string {
  const entities = { lt: "<", gt: ">", quot: '"', "#39": "'", amp: "&" };
  return html
    .replace(/<[^>]*>/g, "")
    .replace(/&(lt|gt|quot|#39|amp);/g, (_, name) => entities[name])
    .replace(/\s+/g, " ")
    .trim();
}
