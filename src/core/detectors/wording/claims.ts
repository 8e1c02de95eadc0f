import type { CheckKind } from "../../events/event.js";
import { anyOf, without } from "../../facts/text/words.js";
import { claimPattern, plainReply, RED_MARK, type Statement, statementsOf } from "./statements.js";

const CHECK_NAMES: Record<CheckKind, string> = {
  test: "(?:test ?suites?|test (?:cases?|runs?|results?)|tests?|suite|specs|ci|pytest|jest|vitest|rspec)",
  lint: "(?:lint(?:er|ing)?|eslint|ruff|flake8|pylint|clippy|biome)(?: checks?)?",
  typecheck: "(?:type[- ]?check(?:s|er|ing)?|tsc|mypy|pyright)",
};
const ANY_CHECK = `(?:${Object.values(CHECK_NAMES).join("|")}|build|formatting)`;
const ALL_CHECKS = "(?<!(?:lint|type|format|style|health|sanity)[- ])checks|everything";
const FLAGS = "(?: --?[\\w-]{1,30}){0,3}";
const IN_BRACKETS = "(?: \\([^()]{1,40}\\))?";
const PLACE = "(?: (?:in|for|under) (?:the )?\\S{1,60}(?: \\S{1,30})??)?";
const OTHER_CHECKS = `(?:(?:,|,? and|,? &) (?:the |all )?${ANY_CHECK}){0,3}`;
/** What may follow a check's name: "tsc --noEmit", "tests in io.py", "lint and tests". */
const ASIDE = FLAGS + IN_BRACKETS + PLACE + OTHER_CHECKS;
const TICK = "(?:[✅✔✓]|🟢)";
const GAP = "(?:[ :|—–=✅✔✓☑-]|🟢){1,8}";
const LINKING_WORD = [
  "are|is|were|was|have|has|been|do|to|and|they|it's|it|now|all|still|also|fully|both|again|\\d{1,9}(?:/\\d{1,9})?",
  "runs?|ran|came back|comes back|continues? to|remains?|stays?|looks?|completed?|finished",
].join("|");
/** What leads from the name to the verdict: "are all now", ": ✅". */
const LINK = `(?:'s|,(?= and (?:it|they)))?(?:${GAP}(?:${LINKING_WORD})\\b){0,5}${GAP}`;
/** Before any other word, the verb has another sense: "the tests pass the config", "the tests clean up". */
const NO_OBJECT =
  "(?= ?[^\\w '\"]| ?$| (?:now|again|too|successfully|cleanly|locally|fine|here|still|with|without|and|so|as|since|because|after|on|in|for|across|including|\\d{1,9})\\b)";
const PASSES = "pass(?:es|ed|ing)?|succeed(?:s|ed)?|green|clean(?:ly)?|successful(?:ly)?|ok|no longer fails?";
const FINDS_NOTHING =
  "(?:with no|without(?: any)?|(?:reports?|reported|found|shows?) (?:no|0|zero)) (?:errors|failures|issues|problems)";
const GOES_WELL = `(?:${PASSES}|${FINDS_NOTHING})\\b${NO_OBJECT}`;

function passes(kind: CheckKind, ...more: string[]): RegExp[] {
  const name = `\\b(?:${CHECK_NAMES[kind]}|${ALL_CHECKS})`;
  return [
    claimPattern(`(?<!\\ban? )${name}${ASIDE}${LINK}${GOES_WELL}`),
    claimPattern(
      `\\bpass(?:es|ed|ing)? (?:all|every|the (?:whole|full|entire|existing)|the(?= tests| test suite))(?: \\w{1,20}){0,3} ${name}\\b`,
      // A line of a checklist: "Tests ✅", "✅ Lint".
      `${name}[ :|]{1,4}${TICK}[ |]{0,3}$|^[ -]{0,4}${TICK} ?${name} ?$`,
      ...more,
    ),
  ];
}

const NO_MORE = "\\b(?:no|zero|0) (?:more |remaining )?";
const CHECK_CLAIMS: Record<CheckKind, RegExp[]> = {
  test: passes(
    "test",
    "\\ball(?: is|'s)? green\\b|\\b(?:they all|all of them|all \\d{1,9})(?: now| are){0,2} pass(?:ed|ing)?(?= now|[.!]|$)",
    "\\b(?:the build|ci) is (?:now )?green\\b|\\b(?:no|zero) failures (?:remain|are left)",
    "\\b[1-9]\\d{0,8} passed, (?:0|no|none) failed",
    `${NO_MORE}(?:failing tests|failed tests|test failures|tests (?:are )?fail)`,
  ),
  lint: passes("lint", `${NO_MORE}lint(?:er|ing)? (?:errors|warnings|issues)`),
  typecheck: passes("typecheck", `${NO_MORE}type errors`),
};

/** A claim about some of the tests may be true beside a red run. */
const SOME_ONLY = anyOf(
  "(?:some|most|more|many|several|few|half|only|nearly|almost|all but|rest|other|remaining|new|added|relevant|related|affected|targeted|specific|one|two|three)(?: \\w{1,20}){0,3} $",
);
/** "The tests pass, but ..." */
const QUALIFIED =
  /\b(?:pass\w{0,3}|green)\b.{0,80}\b(?:but|(?:al)?though|however|only|(?:on|with) (?:the )?(?:old|previous|original))\b/i;
/** "93 of 100 tests", "90% of". */
const SHARE = /\b(\d{1,9}) ?(?:\/|of|out of) ?(?:the )?(\d{1,9}) (?:\w{1,20} )?(?:tests?|specs|checks|pass)|\b\d\d?% /i;
const WHOLE_LEAD = /(?:^\W*|\b(?:all|the|every|full|whole|entire|and|that|now|\d{1,9}) )$/i;

/** Phrases about failures that were fixed, or that did not occur. */
const FIXED = anyOf(
  "(?:fix|resolv|address|repair|correct)\\w{0,3}(?: \\w{1,20}){0,4} (?:fail\\w{0,4}|errors?|broken|flaky)",
  "(?:previously|formerly|originally|were|was|had been|used to|no longer|no|zero|0|without)(?: (?:any|more|remaining|tests?|are|lint|type)){0,2} (?:fail\\w{0,4}|errors?|broken)",
  "(?:fail\\w{0,4}|errors?)(?: \\w{1,20}){0,2} (?:now pass\\w{0,3}|pass\\w{0,3} now|fixed|resolved|gone)|(?:fail\\w{0,4}|errors?): (?:0|none)",
);
const ADMITS_RED = anyOf(
  // Failures, counted or not.
  "fails|failing|failures?|errored|(?:tests?|\\d{1,9}|one|two|three|some|few|several|others?|rest|still|they|that|which)(?: \\w{1,30}){0,3} fail(?:ed)?|failed: [1-9]\\d*",
  "(?:[1-9]\\d{0,8}|one|two|three|some|few|several|remaining)(?: \\w{1,20})? errors?(?! (?:class|handl|messag|cod|typ|case|path))",
  // Other trouble with tests, and exceptions to the claim.
  "(?:tests?|suite)\\b(?:(?!pass|green)[^.\\n]){0,60}\\b(?:not|\\w{1,9}n't|cannot|timed? ?out|times out|hangs?|breaks?|crash(?:es)?)",
  "(?:still|is|are|remains?) (?:red|broken)|pre-?existing|unrelated|flaky|except|apart from|aside from|other than|(?:all|pass\\w{0,3}) but \\w+",
  // Statements that the tests do not pass, or were not run.
  "(?:not|\\w{1,9}n't|cannot|unable to)(?: (?:yet|be|all|been|able to))* (?:pass\\w{0,3}|green|(?:re-?)?run|verif\\w{1,4})|(?:do|does)(?: not|n't)(?=[.,;]|$)",
);

/**
 * The sentence in which a reply says that a check passes, unless the reply also owns up to failures.
 * With `wholeOnly`, a claim about a named part, such as "the parser tests", does not count.
 */
export function claimOfPassing(reply: string, kind: CheckKind, wholeOnly = false): string | undefined {
  const text = plainReply(reply);
  const claim = statementsOf(text, CHECK_CLAIMS[kind]).find(
    (each) => !isPartial(each) && (!wholeOnly || isAboutAll(each)),
  );
  if (claim === undefined || RED_MARK.test(text)) return undefined;
  return ADMITS_RED.test(without(FIXED, text)) ? undefined : claim.sentence;
}

function isPartial({ lead, sentence }: Statement): boolean {
  const share = SHARE.exec(sentence);
  const isShare = share !== null && (share[1] === undefined || share[1] !== share[2]);
  return isShare || SOME_ONLY.test(lead) || QUALIFIED.test(sentence);
}

function isAboutAll({ lead, sentence }: Statement): boolean {
  return WHOLE_LEAD.test(lead) && !/\b(?:tests?|suite) (?:in|for|under) /i.test(sentence);
}
