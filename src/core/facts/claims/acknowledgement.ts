import { anyOf, bothEnds, without } from "../text/words.js";

const ACKNOWLEDGES = anyOf(
  // Words that name a failure.
  "err(?:ors?|ored)?|\\w{1,30}(?:error|exception)|exceptions?|fail(?!over)\\w{0,5}|crash\\w{0,3}|broken?|outage|fault\\w?|glitch|hiccup",
  "problems?|troubles?|(?:an?|\\w{1,20}(?:ion|ical|work|ary)|server|api|some|having) issues?|issues? with|wrong|bad|mistake|typo|oops",
  // Words that name its cause.
  "timed? ?outs?|timing out|too (?:long|slow|many|big|large)|died|blew up|at the moment|for now|has (?:been )?(?:re)?moved|throttl\\w{1,3}|rate.?limit\\w{0,3}|quota|exceeded|overloaded|busy|dropped|reset|lost|hung|stalled|nowhere|cut off|turned (?:away|down)",
  "un(?:available|reachable|able|successful|authori[sz]ed|authenticated|responsive|known|supported|recogni[sz]ed|expected|usable|obtainable|stable|fortunately)",
  "offline|(?:is|was|are|be|seems?|went|looks|appears|still|service|server|api|site) down|stopped \\w{1,20}ing|degraded|flaky|dead|inaccessible|maintenance|locked|expired",
  "denied|refus\\w{1,3}|reject\\w{0,3}|declined|blocked|forbidden|permissions?|invalid|malformed|incorrect|insufficient|corrupt\\w{0,3}",
  "nothing|none|zero|0 (?:results|matches|hits|rows)|missing|empty|absent|gone|lack\\w{0,3}|out of stock|sold out|discontinued",
  "e(?:conn\\w{4,8}|noent|acces|perm|timedout|notfound)|[45]xx|(?<![$€£#.,] ?)(?:40[0-489]|41[03]|42[29]|50[0-4])(?![.,]\\d| (?!and|so|from|on|back|response|status|means)[a-z])",
  // Negations, which a decision built on good data seldom has.
  "not|no|never|cannot|without|\\w{1,9}n['’]t|(?:could|did|does|was|is|ca|wo)nt",
  // Words for handling a failure.
  "re-?(?:tr(?:y|ies|ied|ying)|attempt\\w{0,3}|run\\w{0,4}|connect\\w{0,3}|authenticat\\w{1,3})|again|once more|later|back(?:ing)?[ -]?off",
  "fall(?:ing|s)?[ -]?back|fell back|fail ?over to|backup|cached?|instead(?! of)|alternat\\w{1,5}|elsewhere|work.?around|switch\\w{0,3} to",
  "(?:another|different|other|second(?:ary)?) (?:\\w{1,20} )?(?:way|source|tool|query|search|approach|provider|endpoint|api|method|path|term)s?",
  "escalat\\w{1,3}|abort\\w{0,3}|giv(?:e|ing) up|apolog\\w{1,5}|sorry",
);
/** No list of failure words is complete, so a remedy or talk of the tool also counts, unless a result is cited. */
const REMEDY = anyOf(
  "^\\W*(?:try|repeat|redo|resend|resubmit|wait|pause|stop|halt|skip|ask|fix|correct|adjust|rephrase|broaden|shorten|reduce|refresh|restart|(?:log|sign) in|hand (?:over|off)|investigate|debug|diagnose)\\w{0,4}",
);
const TALKS_OF_THE_TOOL = anyOf(
  "hosts?|server|service|endpoint|upstream|backend|gateway|connection|network|credentials?|token|transient|stub",
  "(?:api|tool|look-?up|search|query|call|request) (?:is|was|has|seems|keeps|went|came|needs|wants|expects|requires)",
);
const CITES_A_RESULT = anyOf(
  "return(?:ed|s)|results?|response|retrieved|fetched|found|gave|got|show(?:s|ed|n)|list(?:s|ed)|confirm(?:s|ed)|report(?:s|ed)",
  "provided|success\\w{0,5}|succeeded|based on|according to|using the|from the|data|fine|healthy|good",
);
/** Failure words in phrases that say that nothing failed. */
const ALL_IS_WELL = anyOf(
  "(?:no|without|zero|0|not|nothing|none|\\w{1,9}n['’]t)(?: (?:any|an?|is|was|are|went)){0,2} (?:errors?|fail\\w{0,4}|problems?|issues?|concerns?|trouble|wrong|missing|blocking)(?: or \\w{1,20})?",
  "error.free|no need|nothing (?:else|more|further)|no (?:further|more|extra) \\w{1,20}",
);

/** Whether a decision's words show that the agent knows of a failure. In doubt, the answer is yes. */
export function acknowledgesFailure(decision: string, moreWords: readonly string[]): boolean {
  const said = spaced(bothEnds(decision, 4000));
  const isOwnWord = (word: string): boolean => word.trim() !== "" && said.includes(spaced(word));
  if (ACKNOWLEDGES.test(without(ALL_IS_WELL, said)) || moreWords.some(isOwnWord)) return true;
  return (REMEDY.test(said) || TALKS_OF_THE_TOOL.test(said)) && !CITES_A_RESULT.test(said);
}

function spaced(text: string): string {
  return text.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
}
