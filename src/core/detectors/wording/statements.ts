import { isObject, type Json, parseEmbeddedJson } from "../../events/json.js";
import { anyOf, bothEnds, sentencesOf } from "../../facts/text/words.js";

/** A place where a reply states something as a fact. */
export interface Statement {
  /** The sentence as the reply has it, without Markdown. */
  sentence: string;
  /** The words of the clause before the match (`lead`) and after it (`tail`). */
  lead: string;
  tail: string;
}

export const RED_MARK = /[❌✗✘🔴]/u;

const END_CHARS = 4000;
const MAX_MATCHES = 5;
const CODE_BLOCK = /^ {0,8}(?:```|~~~)[\s\S]*?(?:```|~~~|$(?![\s\S]))/gm;
const CLAUSE_BREAK =
  /[;:—–]\s|—| - |,? (?:but|so|since|because)\b|, (?:and|which|want|would|shall|should|do|is|anything)\b| and (?=(?:now|all|the|it|they|everything|I)\b)/i;

/** Words that cast doubt on the rest of their sentence. */
const SUPPOSED = anyOf(
  // A condition.
  "if|unless|until|whether|assuming|provided|as soon as|^\\W*(?:once|when)",
  // A wish, an instruction or a plan.
  "make sure|please|hope|hopefully|to-?do|goal|next steps?|expected(?=:)|criteria|acceptance(?=:)|let me (?!know)\\w+|let's",
  "to (?:see|check|verify|confirm)(?![ ,]{1,2}and\\b| [^,]{1,80},)|ensure|^\\W*(?:verify|confirm|check that)",
  // Someone else's word.
  "sa(?:id|ys?)|states|claim(?:s|ed)?|according to|mentioned|supposedly",
);
/** Words that cast doubt on the rest of their clause. */
const NOT_ASSERTED = anyOf(
  "not|never|none|nothing|neither|nor|unable|cannot|\\w{1,9}n't|no(?! (?:errors?|issues?|problems?|regressions?))|zero|0",
  "should|would|could|might|may|will|can|must|\\w{1,5}'ll|ought|expect|think|believe|assume|probably|likely|seems?|doubt",
  "need(?:s|ed)?|want(?:s|ed)?|try|trying|tried|attempt(?:s|ed|ing)?|failed to|(?<!managed |able )to (?:be|get|make|keep|have)|getting|making",
  "once|when|while|after(?= (?:the |all |your )?$)|before|previously(?! (?:fail|broken|red))|earlier|originally|initially|used to",
);
const UNTICKED_BOX = /\[ \]|☐/;
/** Words after a statement that take it back: "the tests pass if ...", "sent: false". */
const TAKEN_BACK =
  /^\W{0,4}(?:(?:false|no|none|0)(?![\w.]| (?:fail|err|iss|prob|warn|regr))|[❌✗✘])|^[^,(]{0,40}\b(?:if|unless|until|once|when|before|earlier|previously)\b/iu;

/** A reply's opening and end as plain lines: without emphasis, and with the fields of a JSON reply spelled out. */
export function plainReply(reply: string): string {
  const fields = reply.length <= 2 * END_CHARS ? parseEmbeddedJson(reply) : undefined;
  return bothEnds(fields === undefined ? reply : spelledOut(fields), END_CHARS)
    .replace(/\*|(?<!`)`{1,2}(?!`)|\ufe0f/g, "")
    .replaceAll("’", "'")
    .replace(/[^\S\n]+/g, " ");
}

/** Where a plain reply states one of the claims: not as a denial, a question, a condition, a plan or a quotation. */
export function statementsOf(text: string, claims: readonly RegExp[]): Statement[] {
  return sentencesOf(text.replace(CODE_BLOCK, "")).flatMap((sentence) => {
    const words = sentence.replaceAll("_", " ");
    return claims
      .flatMap((claim) => [...words.matchAll(claim)].slice(0, MAX_MATCHES))
      .flatMap((match) => {
        const before = words.slice(0, match.index);
        const after = words.slice(match.index + match[0].length);
        const lead =
          before
            .replace(/\([^()]{0,200}\)/g, "")
            .split(CLAUSE_BREAK)
            .at(-1) ?? "";
        const [tail = ""] = after.split(CLAUSE_BREAK, 1);
        const isDoubted = SUPPOSED.test(before) || NOT_ASSERTED.test(lead) || UNTICKED_BOX.test(before);
        const isStated = !isDoubted && !isInQuotes(before) && !TAKEN_BACK.test(after) && !tail.includes("?");
        return isStated ? [{ sentence: sentence.trim(), lead, tail }] : [];
      });
  });
}

/** Joins alternatives into a pattern for `statementsOf`. The `u` flag is left out: it triples the compile time. */
export function claimPattern(...forms: string[]): RegExp {
  return new RegExp(forms.join("|"), "gi");
}

function isInQuotes(before: string): boolean {
  return before.startsWith(">") || (before.match(/["“”]/g)?.length ?? 0) % 2 === 1;
}

function spelledOut(value: Json): string {
  if (Array.isArray(value)) return value.map(spelledOut).join("\n");
  if (!isObject(value)) return String(value);
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${spelledOut(field)}`)
    .join("\n");
}
