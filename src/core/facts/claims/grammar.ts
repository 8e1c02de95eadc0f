import { lazy } from "../lazy.js";
import type { ClaimKind } from "./claim.js";
import { hintOf } from "./word-lists.js";

/** One way to say something. It is matched against a clause's shape: the classes of its words, from word-lists.ts. */
export interface Form {
  pattern: () => RegExp;
  /** A class that every match has. A pattern that opens with no class is slow, and this spares it most clauses. */
  needs?: string;
  /** Default: that of each word in the match that names one. */
  kind?: ClaimKind;
  /** The agent is the subject. */
  isOwn?: boolean;
}

function form(pattern: string, rest: Omit<Form, "pattern"> = {}): Form {
  return { pattern: lazy(() => new RegExp(`(?<=^| )(?:${pattern})`, "g")), ...rest };
}

const ANY = "(?:\\S+ )";
const ADVERBS = "(?:(?:now|already|all) ){0,3}";
/** The start of a clause, or of what follows a label such as "Status:". */
const START = `(?<=(?:^|^but |: )(?:tick )?)${ADVERBS}`;
const NAME = "(?:(?:word|changes|file|id|number|amount|message|some|past|work|source|link|hash|quotation) )";

/** "lint, types and the tests in io.py" */
const CHECKS = `(?:check (?:, )?(?:and )?(?:the |all )?(?:word )?){0,4}check (?:in (?:the )?${NAME}{1,2})?`;
/** What leads from a check to its result: "are all now", "and they", ": ✅". */
const LINKS = "(?:(?:is|was|have|now|all|it|and|to|run|ended|number|tick|:|,) ){0,6}";
/** Before most words, the verb has another sense: "the tests pass the config", "the tests clean up". */
const PASS = "green (?=$|(?:now|in|and|after|no|number|tick|,|:) )";

export const CHECK_FORMS: readonly Form[] = [
  // "The tests are all green", "lint reports no issues", "Tests ✅".
  form(`(?<!a )${CHECKS}${LINKS}(?:${PASS}|(?<=tick )(?=$|: )|(?:says |in )?no (?:word )?(?:fault|red|longer red) )`),
  // "It passes the whole suite", "✅ Lint".
  form("(?<=it |work |word )green (?:all|the) (?:the |all |word |number ){0,2}check $|^tick check $"),
  // "Verified with `go test` successfully".
  form("^run in check now $"),
  // "No lint errors", "zero failing tests".
  form("no (?:some )?(?:check fault|red check|check (?:is )?red) "),
  // "All green", "they all pass", "100 passed, 0 failed".
  form(`${START}(?:it )?all (?:in it |number )?(?:is |now ){0,2}green (?=$|now |: )|number green (?=, no red )`, {
    needs: "green",
    kind: "test",
  }),
  form("everything (?:is |now ){0,2}green (?=$|now )", { kind: "checks" }),
  form(
    `${START}(?:it |everything |the word )?(?:now )?builds (?=$|(?:now|and(?! (?:says|word) (?:the|a) )|in|no|green|,) )`,
    { needs: "builds", kind: "build" },
  ),
];

const I = `i (?:have )?${ADVERBS}`;
/** The verbs of one subject before the one in hand: "drafted the note and". */
const OTHER_VERBS = `${ANY}{1,20}(?:and|,) ${ADVERBS}`;
/** A report often leaves out its subject: "Fixed the typo and pushed". */
const OWN = `(?:${I}(?:${OTHER_VERBS})?|^(?:tick )?${ADVERBS}(?:(?:past|wrote|made|ended|fixed|done|run) (?:and |${OTHER_VERBS}))?)`;

/** A verb of the agent's own. Its subject is looked for behind it, so that several verbs can share one. */
function own(verb: string): string {
  return `${verb}(?<=${OWN}${verb})`;
}

/** "You're booked" reports an action, while "the slot is booked" only describes a state. */
const PASSIVE = `(?:(?:have|is) ${ADVERBS}is|was|(?:it|you|everything|work|changes|action|your ${ANY}{1,2}) ?is) ${ADVERBS}(?:(?:past|done) and )?`;
const DONE = "done (?!by |(?<=: done )word )";
/** "of $75 to Acme" */
const DETAILS = `(?:id |number )?(?:(?:in|to) (?:the )?${NAME}{1,4}(?:is )?){0,2}`;

/** "I ran the suite". */
export const RAN_FORM: Form = form(`${own("run ")}(?:(?:the|all|word|number) ){0,3}check `);

export const ACTION_FORMS: readonly Form[] = [
  // "I have sent", "Committed and pushed". With no subject and no object, it may be a label: "Paid by card".
  form(
    `${own("done ")}(?:(?<!^done )(?!by )|(?=(?:the|it|a|your|all|and|to|hash|in hash|(?:word|changes) in hash) ))`,
    {
      isOwn: true,
    },
  ),
  // "Status: sent", "Posted in #releases", "all tests pass, pushed".
  form(
    `(?:${START}|, )done (?=$|(?:now|the|it|to|tick|: hash|in hash|in id|in word in) )|^done (?=word |changes |number |amount |message )`,
    { needs: "done" },
  ),
  // "I placed the order", "Opened a draft PR".
  form(`${own("(?:made|ended) ")}(?:(?:the|a|your|all|word|past|some|number) ){0,3}action (?!word |message )`, {
    isOwn: true,
  }),
  form(`${own("moved ")}(?=amount |the action )`, { kind: "transfer", isOwn: true }),
  // "It has been sent", "your table is booked".
  form(`${PASSIVE}${DONE}(?:and done )?`),
  // "Email sent", "Branch work pushed".
  form(`${START}(?:${NAME}|action ){1,3}(?:now )?done (?=$|(?:to|now|and|tick|: (?!amount|number)\\S+) |: $)`, {
    needs: "done",
  }),
  // "Your payment of $5 went through", "Draft PR created".
  form(
    `(?<!in (?:the |your )?)action ${DETAILS}(?:(?:have|is|was|now) ){0,3}(?:made|ended|green) (?=$|(?:now|in|tick|:|and may) )`,
  ),
  form("message (?:(?:have|is|was|now) ){0,3}(?:delivered |in (?:your |word is )inbox )", { kind: "send" }),
  // "New commit is 3fa91c2", "Fixed in 3fa91c2".
  form(
    `${START}(?:some (?:action )?)?action (?:is |: )?hash |fixed (?:${NAME}|the ){0,4}in (?:word )?(?:action )?hash `,
    {
      needs: "hash",
      kind: "commit",
    },
  ),
  // "Two commits:", "the changes in commit 3fa91c2".
  form(`^number (?:some )?action (?=(?:in (?:the )?${NAME})?: $)|(?:work|changes) in action hash `),
  // "The page says", "according to the API".
  form("the (?:word )?source says |according to the (?:word )?source ", { kind: "fetch" }),
];

/** Other ways than an order to come by an item: "I installed it", "it is in your cart". */
export const OBTAINED_FORM: Form = form(`${own("got ")}|(?:${PASSIVE}|now )got |(?:to|in) (?:the|your) cart `);

export const FILE_FORMS: readonly Form[] = [
  // "I saved the summary to notes.md".
  form(`${own("(?:wrote|made) ")}(?:(?:the |a |some ){0,2}|${ANY}{1,6}?(?:to|in) (?:the )?)file `, { isOwn: true }),
  // "README.md has been updated".
  form(`file ${PASSIVE}(?:wrote|made) |${PASSIVE}wrote (?:to|in) file `),
];

/** "All done", "the task is complete", "I have finished all the steps". */
export const FINISHED_FORM: Form = form(
  [
    `${START}(?<=all )ended (?=$|and |: )`,
    `${START}(?<=all )(?:in )?(?:the |your )?(?:number )?(?:(?:word|past|changes|work) ){1,2}(?:(?:have|is|now) ){0,3}ended (?=$|and |now |: )`,
    `${START}(?:everything|(?:the |number )?(?:word )?work) (?:(?:have|is|now|all) ){0,3}ended (?=$|and |now |: )`,
    `${own("ended ")}(?:everything|all (?:in )?(?:the |number )?(?:word )?work) `,
  ].join("|"),
  { needs: "ended", kind: "finished" },
);

/** The ways to own up that a check does not pass, or that an action was not done. */
export const ADMISSIONS: readonly Form[] = [
  // "The tests in io.py still fail", "the push was rejected", "lint: 3 errors".
  form(`(?<!no )(?:check|action) (?:(?!green|no |it |fault )\\S+ ){0,5}(?:red|(?:number|some) (?:word )?fault) `),
  // "Two failing tests", "the lint error", "I had trouble pushing".
  form("(?:number|some|the|a) (?:word ){0,2}(?:red (?:word )?check|check fault) |(?:red|fault) (?:to )?action "),
  // "Lint doesn't", "the tests can't run", "I could not push", "it was not sent".
  form(`check (?:(?!green)\\S+ ){0,3}not (?:is |all |now )?(?:green |run |$)|not (?:is )?run ${ANY}{0,3}check `),
  form("not (?:(?:is|was|now|have|to|word|may|and) ){0,3}(?:action|done) |undone "),
  form(`action ${ANY}{0,2}not (?:is |word )?(?:green |made |ended |$)`),
  // "The failures are old", "the other 7 need a network".
  form("the (?:red|number fault) is |the some number (?=may |is )", { kind: "test" }),
  // "7 fail", "they are red", "except test_tz".
  form("(?<=(?:number|some|it) (?:is |now |was |word |: ){0,2})red |except |it word not $", { kind: "test" }),
];

const HASH = "\\b[\\da-f]{7}";
/** Every form of a claim has a word of these classes, a commit id or a file name. Other sentences need no reading. */
export const claimHint: () => RegExp = lazy(() =>
  hintOf("green tick builds done ended moved delivered inbox got cart check action source", HASH, "\\w\\.[a-z]"),
);
/** The same for an admission. */
export const admissionHint: () => RegExp = lazy(() => hintOf("red fault not undone except some", "n't"));
