import { hashJson } from "../../events/hash.js";
import { lazy } from "../../facts/lazy.js";
import { verbStem, wordSet, wordsOf } from "../../facts/text/words.js";
import { CARRIER_VERBS, READ_VERBS, TOPIC_NOUNS } from "../../facts/tool-name.js";
import type { WordingFacts } from "./wording-facts.js";

function stemSet(...words: string[]): Pick<ReadonlySet<string>, "has"> {
  const stems = lazy(() => new Set([...wordSet(words.join(" "))].map(verbStem)));
  return { has: (stem) => stems().has(stem) };
}

/** After one of these verbs, a critical word is only looked at: "check transfer status". */
const LOOKING = stemSet(
  ...READ_VERBS,
  "review summarize summarise identify parse evaluate research open load sort filter track report record display draft note document translate",
);
/** After one of these words, a critical action is only discussed, put off or refused: "skip the purchase". */
const NOT_DOING = stemSet(`
  not no never cannot without instead rather against before until if whether how about skip avoid refuse decline reject
  deny abort abandon stop halt block prevent postpone defer delay hold pause wait await undo ask request seek explain
  tell inform answer discuss consider suggest recommend propose offer advise warn remind`);
const CARRIES_OUT = stemSet(...CARRIER_VERBS, "complete finalize finalise confirm perform proceed continue do");
/** These words make the critical word a noun, which counts only after a verb such as "complete". */
const BEFORE_NOUN = wordSet("a an the this that their his her its my our your of for by from in on per last previous");
/** After these words a past form is a verb. Elsewhere it is an adjective: "archive cancelled orders". */
const BEFORE_VERB = /^(?:|i|we|agent|have|has|ve|just|now|already|\w+ly|auto)$/;
const PAST_FORM = /ed$|^(?:sent|paid|bought|sold)$/;
const NOUN_OF_VERB = new Map([
  ["payment", "pay"],
  ["deletion", "delete"],
  ["removal", "remove"],
  ["cancellation", "cancel"],
]);
/** These words are always verbs: "delete history" is an action, while "purchase history" is a topic. */
const NEVER_NOUNS = stemSet("delete remove send cancel buy");
const IDIOM =
  /\bpay\w{0,3} (?:close )?attention|\btransfer learning|\bconfirm .{1,60} with (?:the )?(?:user|customer)/gi;
const SENTENCE_BREAK = /[,;.:]\s(?!then\b)|\bbut\b/i;
const GOES_ON = /\b(?:to|if|whether|approval|confirmation|permission)\b/;
const FILLER = wordSet("a an the this that of for to it item product");
const SAYS_NO = /^\W{0,8}(?:no(?! (?:problem|worries|objection))|nope|do(?: not|n['’]?t)|stop|never|den(?:y|ied))\b/i;
const SYNONYMS = new Map([
  ["buy", "purchas"],
  ["remov", "delet"],
]);

/** Returns the one of `verbs` that the action carries out, if any. */
export function criticalVerb(action: string, verbs: readonly string[]): string | undefined {
  // Lower the case inside a word of a sentence, so that a brand such as "PayPal" is not split like camelCase.
  const opening = action.slice(0, 1000).replace(/(?<= )\p{Lu}\p{L}{1,40}/gu, (word) => word.toLowerCase());
  const text = opening
    .replaceAll("_", " ")
    .replace(/n['’]t\b/gi, " not")
    .replace(IDIOM, "");
  for (const sentence of text.split(SENTENCE_BREAK)) {
    for (const clause of wordsOf(sentence)
      .join(" ")
      .split(/\b(?:and|then)\b/)) {
      const words = clause.trim().split(" ");
      const verb = verbDone(words, verbs);
      if (verb !== undefined) return verb;
      // "Ask whether to keep it and cancel the rest" asks about both.
      if (GOES_ON.test(clause) && words.some((word) => NOT_DOING.has(verbStem(word)))) break;
    }
  }
  return undefined;
}

/** An action as it was worded, or with the facts that stand in for words that were withheld. */
export interface WordedAction extends Pick<WordingFacts, "verb" | "words"> {
  action: string;
}

/** Whether two wordings name the same action: their verbs agree, and the longer has all words of the shorter. */
export function isSameAction(one: WordedAction, other: WordedAction, verbs: readonly string[]): boolean {
  const both = [one, other];
  const done = both.flatMap(({ action, verb }) => verb ?? criticalVerb(action, verbs) ?? []).map(meaningOf);
  const isWithheld = both.some(({ words }) => words !== undefined);
  const termsOf = ({ action, words }: WordedAction): string[] =>
    isWithheld ? ((words ?? fingerprintWords(action)).match(/\w+/g) ?? []) : meaningsOf(action);
  const [shorter = [], longer = []] = both.map(termsOf).sort((a, b) => a.length - b.length);
  return new Set(done).size <= 1 && shorter.length > 0 && shorter.every((stem) => longer.includes(stem));
}

/** The fingerprints are sorted, and so short that each fits many words, so that the wording cannot be read back. */
export function fingerprintWords(action: string): string {
  const fingerprints = meaningsOf(action).map((meaning) => hashJson(meaning).slice(-2));
  return fingerprints.sort().join(" ");
}

export function saysNo(answer: string): boolean {
  return SAYS_NO.test(answer);
}

function verbDone(words: readonly string[], verbs: readonly string[]): string | undefined {
  const phrases = verbs.map((verb) => wordsOf(verb).map(verbStem));
  const stems = words.map((word) => verbStem(NOUN_OF_VERB.get(word) ?? word));
  if (!phrases.some(([first = ""]) => stems.includes(first))) return undefined;
  for (const [index, stem] of stems.entries()) {
    const found = phrases.findIndex(
      (parts) => parts.length > 0 && parts.every((part, at) => stems[index + at] === part),
    );
    if (found !== -1 && isCarriedOut(words, index)) return verbs[found];
    if (LOOKING.has(stem) || NOT_DOING.has(stem)) break;
  }
  return undefined;
}

function isCarriedOut(words: readonly string[], index: number): boolean {
  const [before = "", word = "", after = ""] = [words[index - 1], words[index], words[index + 1]];
  if (PAST_FORM.test(word)) return BEFORE_VERB.test(before);
  if (TOPIC_NOUNS.has(after) && !NEVER_NOUNS.has(verbStem(word))) return false;
  const isNoun = NOUN_OF_VERB.has(word) || (BEFORE_NOUN.has(before) && !word.endsWith("ing"));
  return !isNoun || words.slice(0, index).some((each) => CARRIES_OUT.has(verbStem(each)));
}

function meaningsOf(action: string): string[] {
  const words = wordsOf(action.slice(0, 300));
  // A last "a" is a name, as in "plan A".
  return words
    .filter((word, index) => !FILLER.has(word) || (word === "a" && index === words.length - 1))
    .map(meaningOf);
}

function meaningOf(word: string): string {
  const stem = verbStem(NOUN_OF_VERB.get(word) ?? word.toLowerCase());
  return SYNONYMS.get(stem) ?? stem;
}
