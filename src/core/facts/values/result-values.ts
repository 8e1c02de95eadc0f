import { MASK, maskSecrets } from "../../events/secrets/secrets.js";
import { type Clause, Clauses, type Word } from "../claims/clauses.js";
import { OLD } from "../claims/read-claims.js";
import { storedFacts } from "../stored-facts.js";
import { bothEnds, wordSet } from "../text/words.js";
import { markOf, valuesInText } from "./find-values.js";

export interface ResultValues {
  /** The fingerprints, joined, of the commit ids and links that a reply gives as what its work has made. */
  results?: string;
}

const END_CHARS = 4000;
const MARKDOWN_LINK = /\[([^[\]\n]{1,200})\]\((https?:[^()\s]{1,500})\)/g;
/** A link on a line of its own, perhaps after a label, belongs to the sentence before it. */
const LONE_LINK = /[.!:]?\s{1,4}(?<=[.!:\n]\s{0,4})(?=(?:\w{1,12}: |(?:\w{1,12} ){1,5}(?:at|here:) )?<?https?:)/g;
const MAKING_VERBS = wordSet("created opened filed raised submitted deployed published uploaded posted pushed");
const DOUBTS = /\b(?:not|no|if|when|may|earlier|you (?:have )?(?:done|made|past))\b/;
const VALUE_HINT = /https?:|[\da-f]{7}/;
const LOCAL_LINK = /^(?:localhost|127\.|0\.0\.0\.0)/;
/** After one of these words, a link is what the work used or served, and not what it made. */
const SOURCE_WORDS = wordSet("for following using from per against with via like");
/** A forge's page for a branch is built from the remote's address and the branch's name. */
const BRANCH_PAGE = /\/(?:tree|blob|compare)\//;
const MAX_RESULTS = 20;

export function resultValues(reply: string | undefined, facts: unknown): ResultValues {
  const stored = storedFacts<ResultValues>(facts, { results: "string" });
  if (stored || reply === undefined || reply === MASK) return stored ?? {};
  if (!hasResultKinds(reply)) return {};
  const text = maskSecrets(bothEnds(reply, END_CHARS)).replace(MARKDOWN_LINK, "$1 $2").replace(LONE_LINK, " ");
  const sentences = new Map<string, Clause[]>();
  for (const clause of new Clauses(text).stated(VALUE_HINT))
    sentences.set(clause.sentence, [...(sentences.get(clause.sentence) ?? []), clause]);
  const results = [...sentences.values()].flatMap(resultsIn);
  return { results: [...new Set(results)].slice(0, MAX_RESULTS).join("") || undefined };
}

/** Whether a reply has any link or hash. Few have, and this is far quicker to tell than what it says of them. */
export function hasResultKinds(reply: string): boolean {
  return valuesInText(bothEnds(reply, END_CHARS), true).size > 0;
}

/** The values that follow, in one sentence, a word which says that they were made. */
function resultsIn(clauses: readonly Clause[]): string[] {
  const words = clauses
    .filter(({ shape }) => !DOUBTS.test(shape) && !OLD.test(shape))
    .flatMap((clause) => clause.words);
  const after = (isMaking: (word: Word, index: number) => boolean, tag: string): Word[] => {
    const start = words.findIndex(isMaking);
    return start === -1 ? [] : words.slice(start).filter((word) => word.tag === tag);
  };
  const isCommitting = ({ tag, kind }: Word, index: number): boolean =>
    (tag === "done" && (kind === "commit" || kind === "push")) ||
    (kind === "commit" && (index === 0 || words.slice(Math.max(0, index - 3), index).some(isNew)));
  const isMaking = ({ text }: Word, index: number): boolean =>
    MAKING_VERBS.has(text) || (text === "pr" && words[index + 1]?.tag === ":");
  return [
    ...after(isCommitting, "hash").flatMap(({ text }) => [...valuesInText(text, true).keys()]),
    ...after(isMaking, "link")
      .filter((link) => !SOURCE_WORDS.has(words[words.indexOf(link) - 1]?.text ?? ""))
      .flatMap(({ text }) => linkResult(text)),
  ];
}

function isNew({ tag, text }: Word): boolean {
  return tag === "made" || tag === "fixed" || text === "new";
}

/** A link that ends in a name such as ENT-109 may have been built from it, so the name must have a source instead. */
function linkResult(link: string): string[] {
  const [found] = [...valuesInText(link, true)].filter(([fingerprint]) => markOf(fingerprint) === "L");
  if (found === undefined || LOCAL_LINK.test(found[1]) || BRANCH_PAGE.test(found[1])) return [];
  const ending = found[1].slice(found[1].lastIndexOf("/") + 1);
  const [id] = /^\d*$|\./.test(ending) ? [] : valuesInText(ending).keys();
  return [id ?? found[0]];
}
