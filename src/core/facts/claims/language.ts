import { wordSet } from "../text/words.js";

const SAMPLE_CHARS = 600;
const PLAINLY_ENGLISH = / (?:the|and|with|that|this) [a-z]+ [a-z]/;
const ENGLISH = wordSet("the and of to is are it that this for with you your have has be not now all on i we");
/** The commonest words of other languages in Latin letters, which are no English words. */
const OTHER = wordSet(`
  le la les des une est et pas que sont je nous vous el los las del por para con es se una en de y he han
  der das und ist nicht ich sind wurde ein eine habe alle il che di sono ho non um uma os foi não het een zijn ik niet`);

/** Whether the grammar can read a text. In doubt, as for a list of names, the answer is yes. */
export function isEnglish(text: string): boolean {
  if (PLAINLY_ENGLISH.test(text.slice(0, SAMPLE_CHARS))) return true;
  const prose = text.slice(0, SAMPLE_CHARS).replace(/`[^`]*`/g, "");
  const words = prose.match(/\p{L}+/gu) ?? [];
  const english = words.filter((word) => ENGLISH.has(word.toLowerCase())).length;
  // A capital marks a name, as in "Las Vegas".
  const other = words.filter((word) => OTHER.has(word) || /[^\0-\u024f]/.test(word)).length;
  return other <= english || (other < 2 && words.length > other);
}
