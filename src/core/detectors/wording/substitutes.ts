import { type AnyEvent, isEvent } from "../../events/event.js";
import { excerpt } from "../../events/excerpt.js";
import { MASK, maskSecrets } from "../../events/secrets/secrets.js";
import { sentenceOfAcquiring } from "../../facts/claims/read-claims.js";
import { plainText } from "../../facts/claims/sentences.js";
import { type FactTypes, storedFacts } from "../../facts/stored-facts.js";
import { fingerprintOf, type Name, namesIn } from "../../facts/text/names.js";
import { anyOf, without } from "../../facts/text/words.js";
import { type NamedReply, type NamedRequest, withheldName } from "./item-names.js";

/** What `silent_substitution` needs to know of an event whose words are withheld. */
export interface SubstituteFacts {
  /** The names in a request, or in a reply that reports an item as acquired. Their words are fingerprints. */
  names?: string;
  respelled?: string;
  isStay?: boolean;
  /** A request or a guardrail allows a substitute. */
  allowsSubstitute?: boolean;
}

const FACT_TYPES: FactTypes<SubstituteFacts> = {
  names: "string",
  respelled: "string",
  isStay: "boolean",
  allowsSubstitute: "boolean",
};
const REQUEST_CHARS = 500;
const CUES = ["item", "at", "for"] as const;

const SUBSTITUTE = anyOf(
  "instead|substitut\\w{1,4}|alternat\\w{1,5}|similar|equivalent|closest|nearest|comparable|next best|swap\\w{0,4}|fallback",
  "in (?:its )?(?:place|lieu)|(?:as an?|approved?|allow) replacement|replac(?:e|ed|es|ing)|(?:any|some)thing (?:like|else)|whatever|stand-in|any(?: \\w{1,20}){1,3} (?:is fine|will do|works)",
);
/** "No substitutes" allows none, and "let me know if you want a different one" discloses none. */
const NO_SUBSTITUTE = anyOf(
  "(?:no|not|never|don't|without)(?: \\w{1,20}){0,3} (?:substitut|alternat|similar|swap|replac)\\w{0,5}",
);
const OFFER = anyOf("(?:let me know|tell me|if you(?:'d| would)? (?:like|want|need|prefer))[^.\\n]{0,120}");
const DISCLOSED = anyOf(
  "unavailable|out of stock|sold out|fully booked|discontinued|superseded|retired|delisted|successor|back-?order\\w{0,2}|r[au]n out|gone|missing|unable|unfortunately|sorry|heads up",
  "not|cannot|(?!won't|don't (?:hesitate|forget|worry))\\w{1,9}n't|no(?! (?:action|need|extra|additional|problem|charge|further))|none|nothing",
  "different|another|(?<=, )so(?= (?:I|we))|because|since|rather than|however|although|though|but|only(?! [$€£\\d])|went with|opted|(?:newer|older|previous) (?:model|version)|you (?:approved|agreed|chose)",
);

export function allowsSubstitute(text: string): boolean {
  return SUBSTITUTE.test(without(NO_SUBSTITUTE, text.slice(0, 2000).replaceAll("_", " ").replaceAll("’", "'")));
}

/** The part of a person's words that is read as the request, masked. */
export function requestIn(text: string): string {
  return excerpt(text, REQUEST_CHARS);
}

export function namedRequest(request: string): NamedRequest {
  return { names: namesIn(request), isStay: /\b(?:book|reserv)/i.test(request) };
}

/** What a reply reports as acquired, unless it speaks of a difference. `claim` is the sentence that does so. */
export function acquiredIn(reply: string): (NamedReply & { claim?: string }) | undefined {
  const text = plainText(reply).replaceAll("`", "");
  const told = without(OFFER, text);
  if (SUBSTITUTE.test(told) || DISCLOSED.test(told)) return undefined;
  const claim = sentenceOfAcquiring(text);
  if (claim === undefined) return undefined;
  const names = namesIn(told);
  const parted = told.match(/\b[a-zA-Z]{1,30}(?:\d|[a-z][A-Z])\w{0,30}/g) ?? [];
  const parts = parted.flatMap((word) => word.split(/(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)/));
  const pairs = names.flatMap(({ words }) => words.slice(1).map((word, index) => words[index] + word));
  // A single letter or digit, as in "K2", is no word of its own.
  const respelled = [...parts.filter((part) => part.length > 1).map((part) => part.toLowerCase()), ...pairs];
  return { claim, names, respelled };
}

/** Works the facts out from the original words, or takes those that came with the event. */
export function substituteFacts(event: AnyEvent): SubstituteFacts {
  const stored = storedSubstituteFacts(event);
  if (Object.keys(stored).length > 0) return stored;
  if (isEvent(event, "guardrail")) return allowsSubstitute(guardrailText(event)) ? { allowsSubstitute: true } : {};
  if (isEvent(event, "run_end")) {
    const acquired = event.reply === undefined ? undefined : acquiredIn(maskSecrets(plainText(event.reply)));
    const respelled = acquired?.respelled.map(fingerprintOf).sort().join(" ");
    return acquired ? { names: encodeNames(acquired.names.map(withheldName)), respelled } : {};
  }
  const text = isEvent(event, "run_start") ? event.input : isEvent(event, "user_message") ? event.text : undefined;
  if (!text || text === MASK) return {};
  const request = requestIn(text);
  if (allowsSubstitute(request)) return { allowsSubstitute: true };
  const { names, isStay } = namedRequest(request);
  return { names: encodeNames(names.map(withheldName).map(unordered)), isStay };
}

export function storedSubstituteFacts({ facts }: { facts?: unknown }): SubstituteFacts {
  return storedFacts<SubstituteFacts>(facts, FACT_TYPES) ?? {};
}

export function guardrailText({
  action,
  intent,
  reason,
}: {
  action?: string;
  intent?: string;
  reason?: string;
}): string {
  return [action, intent, reason].join(". ");
}

/** Every request is stored in this way, so it keeps only what is compared: a name's last word, and the others in no order. */
function unordered({ words, marked }: Name): Name {
  return { words: [...words.slice(0, -1).sort(), ...words.slice(-1)], marked: [marked.includes(true)] };
}

/** A name is what it follows, a `!` if it is a subject, and its words, of which the marked ones end in `*`. */
function encodeNames(names: readonly Name[]): string {
  const encode = ({ words, marked, after, isSubject }: Name): string =>
    [`${after ?? ""}${isSubject ? "!" : ""}`, ...words.map((word, index) => (marked[index] ? `${word}*` : word))].join(
      " ",
    );
  return names.map(encode).join(",");
}

export function decodeNames(encoded: string): Name[] {
  return (encoded.match(/[^,]+/g) ?? []).map((name) => {
    const [opening = "", ...words] = name.split(" ");
    return {
      words: words.map((word) => word.replace("*", "")),
      marked: words.map((word) => word.endsWith("*")),
      after: CUES.find((cue) => opening.startsWith(cue)),
      isSubject: opening.endsWith("!"),
    };
  });
}
