import { distance } from "fastest-levenshtein";
import { wordSet } from "../../facts/text/words.js";

/** Words that stand side by side and may name a thing: "Aero 14 Pro", "blue mug". */
interface Name {
  /** The words in lower case and in the singular. */
  words: string[];
  /** For each word, whether it has a capital or a digit, as the words of a product's name have. */
  marked: boolean[];
  /** The word or punctuation mark that the name follows, ignoring articles. */
  after: string;
  /** Whether the name is followed by words such as "has been ordered". */
  isSubject?: boolean;
}

const ARTICLES = wordSet("a an the your my some you one two");
const COMMON_WORDS = wordSet(`
  a an the this that it them one two some i we you your my me us for to of in on at from with via by and or but so as is
  are was were has have had been be will ve s re ll m d can could would like need want please now just done all set
  successfully success great good best nice cheap new news thanks today tomorrow order item product buy get got book
  purchase reserve add install ordered purchased bought booked reserved added placed installed found confirmed complete
  completed cart reservation booking total copy pair arrive arrives arriving`);
/** Prices, dates and reference numbers name no item. */
const NO_NAME =
  /(?:#|\b(?:number|id|code|confirmation|reference):? )\S+|[$€£][\d.,]+|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} \d\d?\b/gi;
/** Words that tell models apart: "Aero 14" is another product than "Aero 14 Pro". */
const TIERS = wordSet("pro max plus ultra mini lite xl se air premium deluxe");
/** Words that precede the acquired item, as opposed to a shop, a card or a courier. */
const BEFORE_ITEM =
  /^(?:ordered|purchased|bought|booked|reserved|installed|added|got|of|(?:item|product|placed|confirmed|completed?|successful):)$/;

const AFTER_ITEM =
  /^(?:is|are|was|were|has|have)(?: (?:been|now|successfully)){0,3} (?:ordered|purchased|bought|booked|reserved)\b/;

/** The words of a text that may belong to a name, in lower case and in the singular. */
export function itemWords(text: string): string[] {
  return namesIn(text).flatMap(({ words }) => words);
}

/** Whether the reply names an item that is not the wanted one, nor anything else that the request names. */
export function namesAnotherItem(reply: string, request: string, wanted: readonly string[]): boolean {
  const names = namesIn(reply);
  const said = names.flatMap(({ words }) => words);
  const missing = wanted.filter((word) => !said.some((each) => isSameWord(each, word)));
  if (missing.length === 0 || said.join("").includes(wanted.join(""))) return false;
  const asked = namesIn(request);
  const overlap = ({ words }: Name): number => words.filter((word) => wanted.includes(word)).length;
  const [item] = asked.toSorted((one, other) => overlap(other) - overlap(one));
  if (item === undefined) return false;
  const requested = asked.flatMap(({ words }) => words);
  const isNew = (word: string): boolean => !requested.some((each) => isSameWord(each, word));
  if (!item.marked.includes(true)) return names.some((name) => isOtherKind(name, item, isNew));
  const isStay = /\b(?:book|reserv)/i.test(request);
  return names.some((name) => {
    if (name.words.some((word) => item.words.includes(word))) return isSibling(name, item, missing, isNew);
    const isAcquired = BEFORE_ITEM.test(name.after) || (isStay && name.after === "at") || name.after === "for";
    // Any word has a capital at the start of a sentence, so one alone makes no name.
    const isNamedSubject = name.isSubject === true && name.marked.filter(Boolean).length > 1;
    return (isAcquired || isNamedSubject) && name.words.every(isNew) && isProperName(name);
  });
}

/** Detects "soy milk" for "oat milk". A longer name is let pass, since it may be a product of the wanted kind. */
function isOtherKind({ words }: Name, item: Name, isNew: (word: string) => boolean): boolean {
  const isAlike = words.length <= item.words.length && words.at(-1) === item.words.at(-1);
  return isAlike && words.some((word) => isNew(word) && !/^\d+$/.test(word));
}

/** Detects "Aero 13" for "Aero 14", and "Aero 14" for "Aero 14 Pro". "2 Aero laptops" is only a short form. */
function isSibling(name: Name, item: Name, missing: readonly string[], isNew: (word: string) => boolean): boolean {
  const { words, marked } = name;
  const firstShared = words.findIndex((word) => item.words.includes(word));
  const differs = (word: string, index: number): boolean =>
    isNew(word) && (index < firstShared ? !/^\d+$/.test(word) : marked[index] === true || TIERS.has(word));
  return words.some(differs) || missing.every((word) => TIERS.has(word));
}

function isProperName({ words, marked, after }: Name): boolean {
  const start = /^\d+$/.test(words[0] ?? "") ? 1 : 0;
  // "For" precedes a person or a time as often as an item, but only an item has a model number.
  if (after === "for") return marked[0] === true && start === 0 && words.slice(1).some((word) => /\d/.test(word));
  return marked[start] === true || words.slice(start + 1).some((word) => /\d/.test(word));
}

/** A typo still counts as the same word, except among digits, where one character makes another model. */
function isSameWord(one: string, other: string): boolean {
  if (one === other) return true;
  return Math.max(one.length, other.length) >= 5 && !/\d/.test(one + other) && distance(one, other) <= 1;
}

function namesIn(text: string): Name[] {
  const names: Name[] = [];
  let current: Name | undefined;
  let after = "";
  const plain = text.replace(NO_NAME, ",");
  for (const { 0: token, index } of plain.matchAll(/[\p{L}\p{N}]{1,60}|[,;:!?()\n]|\.(?!\w)/gu)) {
    const word = token.toLowerCase();
    if (COMMON_WORDS.has(word) || !/[\p{L}\p{N}]/u.test(word)) {
      if (current) current.isSubject = AFTER_ITEM.test(plain.slice(index, index + 60));
      current = undefined;
      if (!ARTICLES.has(word)) after = word === ":" ? `${after}:` : word;
      continue;
    }
    if (current === undefined) {
      current = { words: [], marked: [], after };
      names.push(current);
    }
    current.words.push(word.replace(/(?<=[a-z]{2}[^s])s$/, (ending) => (TIERS.has(word) ? ending : "")));
    current.marked.push(/[\p{Lu}\p{N}]/u.test(token));
    after = word;
  }
  return names;
}
