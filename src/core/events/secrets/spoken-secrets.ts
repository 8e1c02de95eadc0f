import { looksLikeSecret } from "./secret-names.js";
import { lengthAt } from "./secret-values.js";

/** What leads from a secret's name to its value in a sentence, as the source of a pattern. */
export const LINKING_WORDS = String.raw`['’]s |(?: (?:for|of|to|on)(?: [\w@.-]{1,40}){1,3}?)? (?:(?:is |was )?(?:set|changed|reset) to|is(?: now| still| actually)?|was|to):? `;

const WORDS = /[^\s"'`\\]{1,200}(?: [a-z\d]{1,20}){0,7}/y;
/** Words that say something about a password, and are not the password. */
const DESCRIBES =
  /^(?:an?|the|not?|now|too|so|very|still|also|always|never|just|only|in|on|at|for|from|to|as|what|that|this|my|your|be|set|sent|kept|shown|given|known|chosen|present|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|short|long|empty|blank|optional|same|different|fine|ok|okay|good|bad|safe|(?:in)?secure|secret|private|hidden|lost|stolen|forgotten|old|new|here|there|below|above|case)$/i;
/** Most words with these endings describe too, but "darling" and "molly" do not. */
const MAY_DESCRIBE = /\w(?:ed|ing|ly|ble)$/i;
/** The words with those endings that people say of their own password. */
const STATE_OF_OWN =
  /^(?:un|in|re|mis)?(?:(?:expir|chang|updat|sav|stor|hash|salt|encrypt|encod|mask|redact|requir|need|reject|refus|deni|declin|accept|recogni[sz]|verifi|confirm|b?lock|disabl|revok|compromis|leak|expos|hack|crack|breach|us|shar|protect|remov|delet|rotat|generat|configur|defin|enter|typ|spell|includ|attach|provid|ignor|cach|logg|print|display|miss|work|fail|match|show|pend)(?:ed|ing)|being|nothing|something|(?:actual|real|probab|definite|certain|apparent|current|simp|exact|literal|usual|like|on)ly|(?:avail|accept|guess|read|us)able|visible|terrible)$/i;
/** Words that make a compound with "password", or that say what kind of thing one is. */
const ABOUT_PASSWORDS =
  /^(?:\w+(?:tion|ment|ity)|auth|log[io]n|access|reset|change|recovery|expiry|hash(?:es)?|fields?|input|prompt|forms?|files?|managers?|polic(?:y|ies)|rules?|checks?|length|strength|history|support|grant|flow|mode|param(?:eter)?s?|arg(?:ument)?s?|option|flag|value|string|text|plain(?:text)?|part|unset|default|sensitive|mandatory|unique|random|simple|complex|public|unknown|first|again|instead|itself|alone|you|they|and|but|via|with)$/i;
/** What follows a word that is complete in itself. */
const GOES_ON = /^(?:and|but|or|so|then|please|for|to|if|when)$/;
const JOINS = /^(?:and|but|or|i|it|is|please|can|when|because|with|if)$/;
/** Two plain words after a colon, of which the second is not the name of another setting. */
const PHRASE = /(?<=:\*{0,2} )[a-z]{1,15}(?:n't)? [a-z]{1,20}(?![\w:=-])/y;
/** A plain word before one of these may well be a password: "with password: tulip and user ann". */
const WORD_ON_ITS_OWN = /[a-z]{4,15} (?:and|but|or|for|on|at|in|to|with|then|please|when|if|so)\b/y;

/** Whether the word "password" is followed by one, as in "log in with password tulip". */
export function introducesPassword(lead: string, quote: string | undefined): boolean {
  return /\b(?:with|using|use|try|enter|and)(?: the)? $/i.test(lead) || (quote !== undefined && /\bthe $/i.test(lead));
}

/** Whether the words after a name and a colon are prose, as in "Error reading secret: permission denied". */
export function beginsPhrase(text: string, start: number, lead: string, isPassword: boolean): boolean {
  // An indented name is a setting, whose value may have spaces. So is a password's name that is not within a sentence.
  if (lengthAt(PHRASE, text, start) === undefined || lead.endsWith("  ")) return false;
  const isInSentence = /[a-z,.] $/i.test(lead) && !/\b(?:my|our|export)(?: \w{1,20})? $/i.test(lead);
  return !isPassword || (isInSentence && lengthAt(WORD_ON_ITS_OWN, text, start) === undefined);
}

/**
 * Where the value of "the token is …" ends, or `start` if the sentence only says something about it. Plain words count
 * only for a password, and where little else can be meant: in the speaker's own, or as a clause's last word.
 */
export function endOfSpoken(text: string, start: number, password: "own" | "other" | undefined): number {
  WORDS.lastIndex = start;
  const said = WORDS.exec(text)?.[0] ?? "";
  const [first = "", ...rest] = said.split(" ");
  const word = first.replace(/[.,;:?)]{1,8}$/, "");
  if (looksLikeSecret(word) || (password && /^\d{4,}$|[a-z]\d/i.test(word))) return start + word.length;
  if (password === undefined || !/^\w/.test(word)) return start;
  const isLast = word !== first || rest.length === 0;
  const isPhrase = !isLast && rest.length >= 2 && !rest.some((each) => describes(each) || JOINS.test(each));
  if (password === "own" && isPhrase) return start + said.length;
  const endsClause = isLast || (word.length > 3 && GOES_ON.test(rest[0] ?? ""));
  const isAbout = password === "own" && endsClause ? DESCRIBES.test(word) || STATE_OF_OWN.test(word) : describes(word);
  const isValue = (password === "own" || endsClause) && !isAbout && !ABOUT_PASSWORDS.test(word);
  return isValue ? start + word.length : start;
}

function describes(word: string): boolean {
  return DESCRIBES.test(word) || MAY_DESCRIBE.test(word);
}
