import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EVERY_EVENT } from "../../../../test/every-event.js";
import { PARSERS, tagsOf, textOf } from "../../../../test/markdown-parsers.js";
import { reportOf } from "../../../../test/report-of.js";
import { printable } from "../../../core/events/printable.js";
import { code, muted } from "./document.js";
import { renderHtml } from "./html.js";
import { renderMarkdown } from "./markdown.js";

const PIECES = [
  ..."\\`|*_~[]()<>!#&$^{}:=+-.\"' \t\n\r\u0000\u001b\u202e\u2028\u00a0a1é",
  ...["```", "\\|", "**", "~~", "---", "1. ", "- ", "> ", "    ", "[^1]", "[x] ", "&amp;", "&#96;", "<!--", "</code>"],
  ...["[a](b)", "![a](b)", "[a]: b", "<script>", "<img src=x>", "<https://example.com>", "https://example.com"],
  ...["www.", "example.com", "me@example.com", "mailto:", "//", "com", "例え.рф"],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));
const span = fc.oneof(hostile, hostile.map(code), hostile.map(muted));
const line = fc.array(span, { minLength: 1, maxLength: 3 });
const SEEDED = { seed: 20_260_302, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

const plain = (spans) => spans.map((each) => printable(each.text ?? each)).join("");
const collapsed = (text: string) => text.replace(/\s+/g, " ").trim();
const documentOf = (...blocks) => ({ title: "T", subject: "S", details: [], sections: [{ title: "U", blocks }] });
const structureOf = (html: string) => tagsOf(html).filter((tag) => tag !== "code");

describe.each(Object.entries(PARSERS))("in Markdown, as %s reads it", (_, parse) => {
  const bodyOf = (...blocks) => parse(renderMarkdown(documentOf(...blocks))).split("</h2>")[1];

  test.each([
    ["a paragraph", (text) => ({ kind: "paragraph", text }), ["p"], ""],
    ["a heading", (text) => ({ kind: "heading", text }), ["h3"], ""],
    ["a field", (value) => ({ kind: "fields", fields: [{ label: "L", value }] }), ["ul", "li"], "L: "],
    ["advice", (text) => ({ kind: "advice", text }), ["blockquote", "p", "strong"], "What to do: "],
  ])("%s shows any text as it is, and nothing else", (_, block, tags, lead) => {
    fc.assert(
      fc.property(line, (spans) => {
        fc.pre(plain(spans).trim() !== "");
        const html = bodyOf(block(spans));
        expect(structureOf(html)).toEqual(tags);
        expect(textOf(html)).toBe(collapsed(lead + plain(spans)));
      }),
      SEEDED,
    );
  });

  test("a table keeps any text in its own cell", () => {
    fc.assert(
      fc.property(line, line, (left, right) => {
        const html = bodyOf({ kind: "table", columns: [{ title: "A" }, { title: "B" }], rows: [[left, right]] });
        expect(structureOf(html)).toEqual(["table", "thead", "tr", "th", "th", "tbody", "tr", "td", "td"]);
        expect(html.split("<td>").slice(1).map(textOf)).toEqual([left, right].map(plain).map(collapsed));
      }),
      SEEDED,
    );
  });

  test("no line of a diff closes its fence", () => {
    fc.assert(
      fc.property(hostile, (text) => {
        const html = bodyOf({ kind: "diff", lines: [{ sign: " ", text }] }, { kind: "paragraph", text: ["after"] });
        expect(structureOf(html)).toEqual(["pre", "p"]);
        expect(textOf(html)).toBe(collapsed(`${printable(text)} after`));
      }),
      SEEDED,
    );
  });

  test("a whole report of hostile names and payloads holds no element of theirs", () => {
    const own = "h1 h2 h3 p ul li strong code pre blockquote table thead tbody tr th td".split(" ");
    fc.assert(
      fc.property(hostile, (text) => {
        const markdown = reportOf(infected(text), { source: `in${text}` });
        expect(tagsOf(parse(markdown)).filter((tag) => !own.includes(tag))).toEqual([]);
        expect(markdown.replaceAll("\n", "")).toBe(printable(markdown.replaceAll("\n", "")));
      }),
      { ...SEEDED, numRuns: 15 },
    );
  });
});

test("what GitHub would make a mention, a reference or an emoji stands in a code span", () => {
  const markdown = renderMarkdown(documentOf({ kind: "paragraph", text: ["Ask @someone about #12 :tada: now"] }));
  expect(markdown).toContain("Ask `@someone` about `#12` `:tada:` now");
});

describe("in HTML", () => {
  test("a span shows any text as it is", () => {
    fc.assert(
      fc.property(line, (text) => {
        const html = renderHtml(documentOf({ kind: "paragraph", text })).split("</h2>")[1];
        expect(structureOf(html).filter((tag) => tag !== "span")).toEqual(["p"]);
        expect(textOf(html)).toBe(collapsed(plain(text)));
      }),
      SEEDED,
    );
  });

  test("no name or payload opens an element or an attribute, or holds a control character", () => {
    const html = reportOf(infected('"\'><evil onload="x">\n\u0007\u202e'), { format: "html", source: "<evil>" });
    expect(html).toContain("&lt;evil onload=&quot;x&quot;&gt;");
    expect(html).not.toMatch(/<evil|onload="/);
    expect(html.replaceAll("\n", "")).toBe(printable(html.replaceAll("\n", "")));
  });
});

/** The same run, with `text` after every name and payload. */
function infected(text: string): object[] {
  const infect = (key: string, value: unknown) => {
    if (value === "invoice_drafted") return value + text;
    return typeof value === "string" && !["type", "op", "kind"].includes(key) ? value + text : value;
  };
  return JSON.parse(JSON.stringify(EVERY_EVENT, infect));
}
