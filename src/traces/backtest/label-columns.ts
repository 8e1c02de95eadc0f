export type Field = "file" | "run" | "agent" | "outcome";

/** Where each field stands among a header's names. */
export type Columns = Partial<Record<Field, number>> & { file: number; outcome: number };

const NAMES: Record<Field, string[]> = {
  file: ["file", "filename", "filepath", "path", "source", "trace", "tracefile"],
  run: ["run", "runid"],
  agent: ["agent"],
  outcome: ["outcome", "label", "result", "status", "success", "successful", "succeeded", "passed", "resolved", "ok"],
};

export const NEEDED_COLUMNS = 'a "file" and an "outcome"';

/** A header's name, or an outcome, without its case, spaces and punctuation. */
export function plainWord(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}\p{Variation_Selector}_.:!*#"'`“”‘’-]/gu, "");
}

/** Undefined if the names are no header of labels; a text says why they are one that cannot be used. */
export function findColumns(names: readonly string[]): Columns | string | undefined {
  const words = names.map((name) => plainWord(name).replace(/\?$/, ""));
  const found: Partial<Record<Field, number>> = {};
  let doubt: string | undefined;
  for (const [field, spellings] of Object.entries(NAMES) as [Field, string[]][]) {
    // The field's own name outranks its synonyms.
    const wanted = words.includes(field) ? [field] : spellings;
    const places = words.flatMap((word, index) => (wanted.includes(word) ? [index] : []));
    found[field] = places[0];
    if (places.length < 2) continue;
    const rivals = places.map((index) => `"${names[index]?.trim()}"`).join(" and ");
    doubt ??= `${rivals} could each be the ${field}; name exactly one of them "${field}"`;
  }
  const { file, outcome } = found;
  return file === undefined || outcome === undefined ? undefined : (doubt ?? { ...found, file, outcome });
}
