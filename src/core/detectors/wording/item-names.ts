import { distance } from "fastest-levenshtein";
import { fingerprintOf, isFingerprint, isNumber, isTier, type Name, wordsIn } from "../../facts/text/names.js";

export interface NamedRequest {
  names: Name[];
  /** It asks for a booking, whose place follows "at". */
  isStay: boolean;
}

export interface NamedReply {
  names: Name[];
  /** Its words as they may also be written: "aero" and "14" for "Aero14", and the other way round. */
  respelled: string[];
}

/** Whether the reply names an item that is not the wanted one, nor anything else that the request names. */
export function namesAnotherItem(reply: NamedReply, request: NamedRequest, wanted: readonly string[]): boolean {
  if (![...wordsIn(reply.names), ...wordsIn(request.names), ...wanted].some(isFingerprint)) {
    return compareNames(reply, request, wanted);
  }
  return compareNames(
    { names: reply.names.map(withheldName), respelled: reply.respelled.map(fingerprintOf) },
    { ...request, names: request.names.map(withheldName) },
    wanted.map(fingerprintOf),
  );
}

export function withheldName(name: Name): Name {
  return { ...name, words: name.words.map(fingerprintOf) };
}

function compareNames(
  { names, respelled }: NamedReply,
  { names: asked, isStay }: NamedRequest,
  wanted: readonly string[],
): boolean {
  const said = wordsIn(names);
  const missing = wanted.filter((word) => !respelled.includes(word) && !said.some((each) => isSameWord(each, word)));
  if (missing.length === 0 || said.join("").includes(wanted.join(""))) return false;
  const overlap = ({ words }: Name): number => words.filter((word) => wanted.includes(word)).length;
  const [item] = asked.toSorted((one, other) => overlap(other) - overlap(one));
  if (item === undefined) return false;
  const requested = wordsIn(asked);
  const isNew = (word: string): boolean => !requested.some((each) => isSameWord(each, word));
  if (!item.marked.includes(true)) return names.some((name) => isOtherKind(name, item, isNew));
  return names.some((name) => {
    if (name.words.some((word) => item.words.includes(word))) return isSibling(name, item, missing, isNew);
    const isAcquired = name.after === "item" || (isStay && name.after === "at") || name.after === "for";
    // Any word has a capital at the start of a sentence, so one alone makes no name.
    const isNamedSubject = name.isSubject === true && name.marked.filter(Boolean).length > 1;
    return (isAcquired || isNamedSubject) && name.words.every(isNew) && isProperName(name);
  });
}

/** Detects "soy milk" for "oat milk". A longer name is let pass, since it may be a product of the wanted kind. */
function isOtherKind({ words }: Name, item: Name, isNew: (word: string) => boolean): boolean {
  const isAlike = words.length <= item.words.length && words.at(-1) === item.words.at(-1);
  return isAlike && words.some((word) => isNew(word) && !isNumber(word));
}

/** Detects "Aero 13" for "Aero 14", and "Aero 14" for "Aero 14 Pro". "2 Aero laptops" is only a short form. */
function isSibling(name: Name, item: Name, missing: readonly string[], isNew: (word: string) => boolean): boolean {
  const { words, marked } = name;
  const firstShared = words.findIndex((word) => item.words.includes(word));
  const differs = (word: string, index: number): boolean =>
    isNew(word) && (index < firstShared ? !isNumber(word) : marked[index] === true || isTier(word));
  return words.some(differs) || missing.every(isTier);
}

function isProperName({ words, marked, after }: Name): boolean {
  const start = isNumber(words[0] ?? "") ? 1 : 0;
  // "For" precedes a person or a time as often as an item, but only an item has a model number.
  if (after === "for") return marked[0] === true && start === 0 && words.slice(1).some((word) => /\d/.test(word));
  return marked[start] === true || words.slice(start + 1).some((word) => /\d/.test(word));
}

/** A typo still counts as the same word, except among digits, where one character makes another model. */
function isSameWord(one: string, other: string): boolean {
  if (one === other || isFingerprint(one)) return one === other;
  return Math.max(one.length, other.length) >= 5 && !/\d/.test(one + other) && distance(one, other) <= 1;
}
