import { type Document, LineCounter, parseDocument, visit } from "yaml";
import { ConfigError } from "./config-error.js";

interface ConfigDocument {
  document: Document;
  lineAt(offset: number): number;
}

const CODE_FENCE = /^```\w*[ \t]*$/gm;
const OPENS_AS_JSON = /^\s*(?:\{|\/[/*])/;
const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?<![:/]|\w)\/\/.*|(?<!\w)\/\*[\s\S]*?\*\//g;
/** Text pasted from a web page has no-break spaces in its indentation and after its keys. */
const NO_BREAK_SPACES = /^[ \t\u00a0-]*(?:[^\s:]+:\u00a0+)?/gm;
const CURLY_QUOTED = /^[“‘„](.*)[”’“]$/s;

/** Parses YAML or JSON as people save and paste it. Every line keeps its number. */
export function readDocument(text: string, source: string): ConfigDocument {
  const lines = new LineCounter();
  const document = parseDocument(tidy(text), { lineCounter: lines, prettyErrors: false, merge: true });
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const refuse = (cause: string, offset: number): never => {
    throw new ConfigError([{ path: [], message: `not valid YAML or JSON: ${cause}`, source, line: lineAt(offset) }]);
  };
  const anchors = new Set<string | undefined>();
  visit(document, {
    Value(_key, node) {
      anchors.add(node.anchor);
      if (!("type" in node) || node.type !== "PLAIN" || typeof node.value !== "string") return;
      node.value = node.value.replace(CURLY_QUOTED, "$1");
    },
    Alias(_key, alias) {
      if (anchors.has(alias.source)) return;
      refuse(`*${alias.source} names no anchor; put a pattern that starts with * in quotes`, alias.range?.[0] ?? 0);
    },
  });
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") refuse("it holds several documents; keep one", error.pos[0]);
  if (error) refuse(error.message, error.pos[0]);
  return { document, lineAt };
}

function tidy(text: string): string {
  const plain = text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replace(CODE_FENCE, "")
    .replace(NO_BREAK_SPACES, (opening) => opening.replaceAll("\u00a0", " "));
  if (OPENS_AS_JSON.test(plain)) {
    return plain.replace(STRING_OR_COMMENT, (found) => (found[0] === "/" ? found.replace(/[^\n]/g, " ") : found));
  }
  // Tabs become spaces only if no line is indented with spaces, since a mix leaves the depth unclear.
  return /^ +[^\s#]/m.test(plain) ? plain : plain.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
}
