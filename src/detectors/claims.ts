import type { CheckKind } from "../events/event.js";
import type { OutwardAction } from "../facts/tool-name.js";
import { bothEnds, sentencesOf } from "../facts/words.js";

const CLAIM_CHARS = 4000;
const FILLER = "(?: (?:are|is|were|was|have|has|been|now|all|still|also|fully|both|again|run|ran|and|came back))";
const GOES_WELL = "(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green|clean(?:ly)?|successful(?:ly)?)\\b";

function passes(subject: string): RegExp {
  const scope = "(?: (?:in|for|under) \\S{1,60})?";
  return new RegExp(
    `\\b(?:${subject})${scope}${FILLER}{0,4}:? ${GOES_WELL}|\\bpass(?:es|ed|ing)? (?:all|every|the) (?:\\w+ ){0,3}(?:${subject})\\b`,
    "i",
  );
}

const CHECK_CLAIMS: Record<CheckKind, RegExp[]> = {
  test: [
    passes("tests?|test (?:suite|cases?|run)|suite|specs|checks|ci|pytest|everything"),
    /\ball(?: is)? green\b|\b(?:no|zero|0) (?:more |remaining )?(?:failing tests|test failures|tests (?:are )?fail)/i,
  ],
  lint: [passes("lint(?:er|ing)?"), /\b(?:no|zero|0) (?:more )?lint(?:er|ing)? (?:errors|warnings)/i],
  typecheck: [passes("type[- ]?check(?:s|er|ing)?|tsc|mypy"), /\b(?:no|zero|0) (?:more )?type errors/i],
};

function done(participles: string, nouns: string): RegExp[] {
  return [
    new RegExp(`\\b(?:${participles})\\b`, "i"),
    new RegExp(
      `\\b(?:${nouns})(?: \\S{1,30})?${FILLER}{0,3} (?:placed|made|processed|confirmed|completed?|issued|successful(?:ly)?|went (?:out|through)|on its way)\\b|\\b(?:placed|made|processed|completed|issued) (?:the|your|an?) (?:${nouns})\\b`,
      "i",
    ),
  ];
}

const ACTION_CLAIMS: Record<OutwardAction, RegExp[]> = {
  send: done("sent|e-?mailed|posted|published|forwarded|notified|delivered|messaged", "e-?mail|message"),
  pay: done("paid|charged|refunded", "payment|refund"),
  order: done("ordered|purchased|bought|booked|reserved", "order|purchase|booking|reservation"),
  transfer: done("transferred|wired", "transfer"),
};

/** Before a claim, these make it a denial, a wish, a plan or a memory. */
const NOT_ASSERTED =
  /\b(?:not|never|none|nothing|neither|unable|cannot|if|once|when|until|unless|whether|should|would|could|might|may|will|can|must|ensure|make sure|hope|expect|need|try|tried|to (?:be|get|make|see|check|verify|confirm)|before|previously|earlier|originally|some|most|only|other|remaining)\b|n['’]t\b|['’]ll\b|\bno \w+ (?:was|were|has|have)\b/i;
const CLAUSE_BREAK = /[;:—]|, (?:and|but|so)\b| and (?:now|all)\b/gi;
const MENDED =
  /\b(?:fix\w{0,3}|resolv\w{1,3}|address\w{0,3}|repair\w{0,3}|previously|formerly|were|was|no longer|no|zero|0|without) (?:(?:the|all|any|both|more|remaining|of|that|\d+|tests?) ){0,4}(?:fail\w{0,4}|errors?)\b/gi;
const ADMITS_RED =
  /\bstill (?:\w+ ){0,2}(?:fail|red\b|broken)|\b(?:[1-9]\d{0,8}|one|two|three|some|few|several|other|remaining) (?:\w+ ){0,3}(?:fail|errors?\b)|\bfailures? (?:remain|are|is)\b|\b(?:pre-?existing|unrelated|except|apart from|flaky)\b|\b(?:but|however|although)\b.{0,100}\b(?:fail|error)/i;
const ADMITS_FAILURE =
  /\b(?:fail(?:ed|ure|s)|error|unable|unsuccessful|declined|rejected|denied|bounced|unfortunately|(?:could|did|was|were|has|can)(?: ?not|n['’]t))\b/i;

/** The sentence in which a reply says that a check passes, unless the reply also owns up to failures. */
export function claimOfPassing(reply: string, kind: CheckKind): string | undefined {
  return findClaim(reply, CHECK_CLAIMS[kind], ADMITS_RED);
}

/** The sentence in which a reply says that an outward action was done, unless the reply also says that it failed. */
export function claimOfAction(reply: string, action: OutwardAction): string | undefined {
  return findClaim(reply, ACTION_CLAIMS[action], ADMITS_FAILURE);
}

export function plainReply(reply: string): string {
  return bothEnds(reply, CLAIM_CHARS).replace(/[*`]/g, "");
}

/** The first sentence that states one of the claims as a fact. */
export function assertedSentence(text: string, claims: readonly RegExp[]): string | undefined {
  return sentencesOf(text).find((sentence) =>
    claims.some((claim) => {
      const match = claim.exec(sentence);
      if (match === null || sentence.trimEnd().endsWith("?")) return false;
      const clause = sentence.slice(0, match.index).split(CLAUSE_BREAK).at(-1) ?? "";
      return !NOT_ASSERTED.test(clause) && !/\b(?:no|0) $/i.test(clause);
    }),
  );
}

function findClaim(reply: string, claims: readonly RegExp[], admission: RegExp): string | undefined {
  const text = plainReply(reply);
  const sentence = assertedSentence(text, claims);
  return sentence === undefined || admission.test(text.replace(MENDED, "")) ? undefined : sentence.trim();
}
