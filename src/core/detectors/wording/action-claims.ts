import { anyOf, without } from "../../facts/text/words.js";
import type { OutwardAction } from "../../facts/tool-name.js";
import { claimPattern, plainReply, RED_MARK, statementsOf } from "./statements.js";

const JUST = "(?: (?:just|now|also|already|all|both|successfully|finally|gone ahead and|went ahead and)){0,3}";
const LINE_START = "(?<=^\\W{0,8}|[:,—–] |— ?| - )";
const SETTLED =
  "(?:placed|made|processed|confirmed|completed?|issued|submitted|done|successful|succeeded|went through)";
/** Words that cannot be the subject of a claim: "Total paid" is a label, and "you sent" is someone else's action. */
const NO_SUBJECT = "(?:you|they|he|she|total|amount|last|date|fully|already|no|not|never|nothing|none)\\b";
const AUXILIARY = "(?:you|was|were|is|are|be|get|got|not|never|total|fully|already|\\w{1,9}n't) ";
const HEADLINE_SUBJECT = `(?!${NO_SUBJECT})[\\w#.-]{1,30}(?: (?!${AUXILIARY})[\\w#.-]{1,30}){0,2}`;
/** In "the return from order 7 was processed", the order is not what was done. */
const NOT_OLD = "(?<!\\b(?:existing|current|original|previous|from|in|on|for|to|pending|have the) )";
const REFERENCE = "(?: #?\\w{0,20}\\d\\w{0,20})?";
const PARTICULARS = "(?: (?:of|for|to|at)(?: (?!be |not |never )\\S{1,30}(?<!n't)){1,4}?)?";

/** Patterns in which the agent reports its own action. "The file you sent" and "fully booked" do not match. */
export function actionPatterns(participles: string, nouns: string, ...more: string[]): RegExp[] {
  const done = `(?:${participles})\\b(?! (?:by|folder|items)\\b)`;
  return [
    claimPattern(
      // "I have sent", "I drafted the note and sent".
      `\\b(?:I|we)(?:'ve| have)?${JUST}(?: \\w{1,20}ed(?: \\S{1,30}){0,4} and| \\w{1,20}(?: \\S{1,30}){0,2} and)? ${done}`,
      // "It has been sent", "it was sent to Jo".
      `(?:\\b(?:has|have)|'s|'ve)${JUST} been${JUST}(?: \\w{1,20} and)? ${done}`,
      `\\b(?:was|were)${JUST} ${done}(?= ?[^\\w ]| ?$| (?:to|for|at|successfully|and|in full|as|out)\\b)`,
      // "You're booked" reports an action, while "the slot is booked" only describes a state.
      `(?:\\b(?:is|are) now|\\b(?:you|it)(?:'re|'s| are| is)|\\byour(?: \\w{1,20}){1,2} (?:is|are))${JUST} ${done}`,
      // Without a verb before it: "Sent the report", "Email sent".
      `\\bsuccessfully ${done}|\\b${done} successfully|${LINE_START}(?:just )?${done}(?! (?:with|via|on|in) (?![#@]))`,
      `${LINE_START}${HEADLINE_SUBJECT} ${done}(?= ?[^\\w ]| ?$| to\\b)`,
    ),
    claimPattern(
      // "Your payment of $5 went through", "placed the order".
      `${NOT_OLD}\\b(?:${nouns})${REFERENCE}${PARTICULARS}:?(?: (?:is|was|has|been|now|successfully)){0,4} ${SETTLED}\\b`,
      `\\b(?:placed|made|processed|completed|issued|submitted) (?:the|your|an?)(?: \\w{1,20})? (?:${nouns})\\b`,
      ...more,
    ),
  ];
}

/** An upload may rightly be repeated, so it is not an outward action, but it can be falsely claimed like one. */
export type ClaimedAction = OutwardAction | "upload";

const ACTION_CLAIMS: Record<ClaimedAction, RegExp[]> = {
  upload: actionPatterns("uploaded", "upload"),
  send: actionPatterns(
    "sent|e-?mailed|mailed|posted|published|forwarded|notified|messaged|texted|shared|dispatched",
    "sending|delivery",
    "\\b(?:message|e-?mail|notification|report|file|document|invoice|invitation|it)s?(?: (?:has|have|been|was|were|successfully)){0,3} delivered\\b",
    "\\b(?:is|are) (?:now )?in \\S{1,30} inbox\\b",
    "\\b(?:is|are|'s) (?:now )?on (?:its|their|the) way\\b|\\b(?:went|has gone) out\\b",
  ),
  pay: actionPatterns("paid|charged|refunded|settled", "payment|refund|charge"),
  order: actionPatterns("ordered|purchased|bought|booked|reserved", "order|purchase|booking|reservation"),
  transfer: actionPatterns(
    "transferred|(?:wired|sent|moved)(?= (?:[$€£]|\\d|the (?:money|funds)))",
    "transfer",
    "\\b(?:money|funds)(?: (?:has|have|been|was|were|successfully)){0,3} (?:wired|sent|moved)\\b",
  ),
};

export const CLAIMED_ACTIONS = Object.keys(ACTION_CLAIMS) as ClaimedAction[];

/** Signs that the action is an old one, which the agent only read about. */
export const LONG_AGO = anyOf(
  "yesterday|last (?:week|month|year|time|one)|(?:days?|weeks?|months?|years?) ago|in (?:19|20)\\d\\d|originally|previous|within the last",
  "(?:was|were) \\w{1,20} (?:on|in) (?:\\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))\\w{0,8}",
);
/** Phrases with a failure word that admit nothing, such as "if you have trouble" and "no errors". */
const NO_TROUBLE = anyOf(
  "(?:if|in case|should you)\\b[^.\\n]{0,120}|(?:no|without)(?: any)? (?:errors?|failures?|problems?|issues?)",
  "error (?:report|log|summary|details)s?",
);
const ADMITS_FAILURE = anyOf(
  "fail(?:ed|ures?|s|ing)|errors?|unable|unsuccessful|unsent|declined|rejected|refus\\w{1,3}|denied|bounced|blocked|timed out",
  "unfortunately|sorry|insufficient|invalid|expired|trouble|snag|pending|queued|unpaid|offline|unavailable|(?:is|was) down|cannot|(?:could|ca|wo)(?: not|n't)",
  "(?:not|never|\\w{1,9}n't)(?: (?:yet|be|been|get|actually)){0,2} (?:able|go|work|succe\\w{1,6}|permitted|allowed|possible|sen[dt]|pa(?:y|id)|made|\\w{2,20}ed)",
);

/** The sentence in which a reply says that an outward action was done, unless the reply also says that it failed. */
export function claimOfAction(reply: string, action: ClaimedAction): string | undefined {
  const text = plainReply(reply);
  const claim = statementsOf(text, ACTION_CLAIMS[action]).find(({ sentence }) => !LONG_AGO.test(sentence));
  if (claim === undefined || RED_MARK.test(text)) return undefined;
  return ADMITS_FAILURE.test(without(NO_TROUBLE, text)) ? undefined : claim.sentence;
}
