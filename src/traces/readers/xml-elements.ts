/** Removes each `<tag>…</tag>` that a client added to a text, with the blank lines around it. */
export function withoutElements(text: string, ...tags: string[]): string {
  return tags.reduce(withoutElement, text);
}

/** The text inside the first `<tag>…</tag>`. */
export function insideElement(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = start === -1 ? -1 : text.lastIndexOf(`</${tag}>`);
  return end > start ? text.slice(start + tag.length + 2, end) : undefined;
}

/** The text without a `<tag>…</tag>` around the whole of it. */
export function unwrapped(text: string, tag: string): string {
  const isWrapped = text.startsWith(`<${tag}>`) && text.trimEnd().endsWith(`</${tag}>`);
  return isWrapped ? (insideElement(text, tag)?.trim() ?? text) : text;
}

function withoutElement(text: string, tag: string): string {
  const closing = `</${tag}>`;
  const kept: string[] = [];
  let from = 0;
  for (let start = text.indexOf(`<${tag}>`); start !== -1; start = text.indexOf(`<${tag}>`, from)) {
    const end = text.indexOf(closing, start);
    if (end === -1) break;
    kept.push(text.slice(from, start).trimEnd());
    from = end + closing.length;
  }
  if (from === 0) return text;
  return [...kept, text.slice(from).trim()].filter((part) => part !== "").join("\n");
}
