const CAMEL_CASE_BREAK = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/g;
const WORD = /[\p{L}\p{N}]+/gu;

/** The lower-case words of a name or a phrase: `sendEmail`, `send_email` and "Send email" agree. */
export function wordsOf(text: string): string[] {
  return text.replace(CAMEL_CASE_BREAK, " ").toLowerCase().match(WORD) ?? [];
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

const IRREGULAR = new Map([
  ["bought", "buy"],
  ["paid", "pay"],
  ["sent", "send"],
  ["resent", "send"],
  ["resend", "send"],
  ["resends", "send"],
  ["resending", "send"],
  ["sold", "sell"],
  ["spent", "spend"],
  ["wrote", "write"],
  ["written", "write"],
  ["withdrew", "withdraw"],
  ["withdrawn", "withdraw"],
]);

/** What the forms of an English verb share: purchase, purchases, purchased and purchasing give the same stem. */
export function verbStem(word: string): string {
  return (IRREGULAR.get(word) ?? word)
    .replace(/(?<=..)(?:ies|ied)$/, "y")
    .replace(/(?<=...)(?:ing|ed|es|e|(?<!s)s)$/, "")
    .replace(/([^aeiou])\1$/, "$1");
}

/** A long text's opening and end, which is where a reply makes its claims. */
export function bothEnds(text: string, length: number): string {
  return text.length <= 2 * length ? text : `${text.slice(0, length)}\n${text.slice(-length)}`;
}

/** Matches any of the phrases as whole words, in any case. Each is the source of a regular expression. */
export function anyOf(...phrases: string[]): RegExp {
  return new RegExp(`(?:\\b|^)(?:${phrases.join("|")})(?:\\b|$)`, "i");
}

export function without(phrases: RegExp, text: string): string {
  return text.split(phrases).join(" ");
}
