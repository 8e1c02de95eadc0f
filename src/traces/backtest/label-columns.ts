export type Field = "file" | "run" | "agent" | "outcome";

/** The index of each field's column. There is a `file`, a `run`, or both. */
export type Columns = Partial<Record<Field, number>> & { outcome: number };

const NAMES: Record<Field, string[]> = {
  file: ["file", "filename", "filepath", "path", "source", "trace", "tracefile"],
  run: ["run", "runid"],
  agent: ["agent"],
  outcome: ["outcome", "label", "result", "status", "success", "successful", "succeeded", "passed", "resolved", "ok"],
};

export const NEEDED_COLUMNS = 'a "file" or a "run", and an "outcome"';

/** A header's name, or an outcome, without its case, spaces and punctuation. */
export function plainWord(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}\p{Variation_Selector}_.:!*#"'`“”‘’-]/gu, "");
}

/** Returns the columns, an error message if they are ambiguous, or undefined if the names are not a header. */
export function findColumns(names: readonly string[]): Columns | string | undefined {
  const words = names.map((name) => plainWord(name).replace(/\?$/, ""));
  const found: Partial<Record<Field, number>> = {};
  let ambiguity: string | undefined;
  for (const [field, spellings] of Object.entries(NAMES) as [Field, string[]][]) {
    // A column with the field's own name wins over its synonyms.
    const wanted = words.includes(field) ? [field] : spellings;
    const places = words.flatMap((word, index) => (wanted.includes(word) ? [index] : []));
    found[field] = places[0];
    if (places.length < 2) continue;
    const candidates = places.map((index) => `"${names[index]?.trim()}"`).join(" and ");
    ambiguity ??= `${candidates} could each be the ${field}; name exactly one of them "${field}"`;
  }
  const { file, run, outcome } = found;
  return (file ?? run) === undefined || outcome === undefined ? undefined : (ambiguity ?? { ...found, outcome });
}
