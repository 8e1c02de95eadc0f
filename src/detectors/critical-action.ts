import { READ_NOUNS, READ_VERBS } from "../facts/tool-name.js";
import { verbStem, wordSet, wordsOf } from "../facts/words.js";

/** After one of these, a critical word is talked about and not done: "ask whether to delete", "skip the purchase". */
const NOT_DOING = new Set(
  [
    ...READ_VERBS,
    ...wordSet(`
      not no never don without skip avoid refuse decline postpone ask whether explain review summarize summarise
      identify parse consider evaluate suggest recommend offer draft wait`),
  ].map(verbStem),
);
const CLAUSE_BREAK = /[,;.]\s|\b(?:and|then|but)\b/i;
const FILLER = wordSet("a an the this that of for to");

/** The critical verb, of those given, that an action's wording carries out. */
export function criticalVerb(action: string, verbs: readonly string[]): string | undefined {
  const stems = verbs.map((verb) => verbStem(verb.toLowerCase()));
  for (const clause of action.slice(0, 1000).replaceAll("_", " ").split(CLAUSE_BREAK)) {
    const words = wordsOf(clause);
    for (const [index, word] of words.entries()) {
      const stem = verbStem(word);
      const verb = verbs[stems.indexOf(stem)];
      if (verb !== undefined && !READ_NOUNS.has(words[index + 1] ?? "")) return verb;
      if (NOT_DOING.has(stem)) break;
    }
  }
  return undefined;
}

/** Whether two wordings name one action: one of them says nothing that the other does not. */
export function isSameAction(one: string, other: string): boolean {
  const [shorter = [], longer = []] = [one, other].map(stemsOf).sort((a, b) => a.length - b.length);
  return shorter.length > 0 && shorter.every((stem) => longer.includes(stem));
}

function stemsOf(action: string): string[] {
  return wordsOf(action.slice(0, 300))
    .filter((word) => !FILLER.has(word))
    .map((word) =>
      verbStem(word)
        .replace(/^buy$/, "purchas")
        .replace(/^remov$/, "delet"),
    );
}
