import { hashJson } from "../../events/hash.js";
import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { wordSet } from "./words.js";

/** Words that stand side by side and may name a thing: "Aero 14 Pro", "blue mug". */
export interface Name {
  /** The words in lower case and in the singular. */
  words: string[];
  /** For each word, whether it has a capital or a digit, as the words of a product's name have. */
  marked: boolean[];
  /** What the name follows, ignoring articles: `item` stands for a word such as "ordered". */
  after?: "item" | "at" | "for";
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

/** So few that each fits many words, and the wording cannot be read back. */
const FINGERPRINTS = 1000;
const LETTERS = "abcdefghij";

/** The words of each text among a call's arguments that may belong to a name. `preview` is masked. */
export function queriesIn(preview: string): string[][] {
  return textsIn(parseEmbeddedJson(preview) ?? preview).map((text) => wordsIn(namesIn(text)));
}

function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];
}

export function wordsIn(names: readonly Name[]): string[] {
  return names.flatMap(({ words }) => words);
}

export function isTier(word: string): boolean {
  return TIERS.has(word) || word.startsWith("#~");
}

export function isNumber(word: string): boolean {
  return /^#?\d+$/.test(word);
}

export function isFingerprint(word: string): boolean {
  return word.startsWith("#");
}

/** What stands in for a word under `capture: none`. It still shows whether that is a number, has a digit or is a tier. */
export function fingerprintOf(word: string): string {
  if (isFingerprint(word)) return word;
  const hasDigit = /\d/.test(word);
  // Most typos are in a vowel or a doubled letter, so those do not count.
  const spelling = hasDigit || word.length < 4 ? word : `${word.replace(/(.)\1/g, "$1").replace(/\B[aeiouy]/g, "")}-`;
  const digits = String(Number.parseInt(hashJson(spelling).slice(-7), 36) % FINGERPRINTS);
  if (hasDigit) return isNumber(word) ? `#${digits}` : `#x${digits}`;
  return `#${isTier(word) ? "~" : ""}${lettersOf(digits)}`;
}

function lettersOf(digits: string): string {
  return digits.replace(/\d/g, (digit) => LETTERS.charAt(Number(digit)));
}

/** The queries as a call's facts hold them: fingerprints, in no order. */
export function withheldQueries(preview: string): string {
  return queriesIn(preview)
    .map((words) => words.map(fingerprintOf).sort().join(" "))
    .join(",");
}

export function namesIn(text: string): Name[] {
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
      current = { words: [], marked: [], after: cueOf(after) };
      names.push(current);
    }
    current.words.push(word.replace(/(?<=[a-z]{2}[^s])s$/, (ending) => (TIERS.has(word) ? ending : "")));
    current.marked.push(/[\p{Lu}\p{N}]/u.test(token));
    after = word;
  }
  return names;
}

function cueOf(before: string): Name["after"] {
  if (before === "at" || before === "for") return before;
  return BEFORE_ITEM.test(before) ? "item" : undefined;
}
