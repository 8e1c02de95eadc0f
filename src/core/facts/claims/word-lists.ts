import { lazy } from "../lazy.js";
import { wordSet } from "../text/words.js";
import type { ClaimKind } from "./claim.js";

/** What the grammar knows of a word: its class, and the kind of claim that it is about. */
export interface Meaning {
  tag: string;
  kind?: ClaimKind;
}

/** Classes of words that name a kind of claim. */
const TOPICS: Record<string, Partial<Record<ClaimKind, string>>> = {
  check: {
    test: "test tests testsuite suite suites spec specs ci pytest jest vitest rspec unittest verification",
    lint: "lint lints linter linters linting eslint ruff flake8 pylint clippy biome golangci-lint rubocop",
    typecheck: "typecheck typechecks typechecking typechecker type-check type-checks type-checking tsc mypy pyright",
    build: "build compilation",
    checks: "checks",
  },
  builds: { build: "builds compiles compiled built" },
  // A verb in the past tense.
  done: {
    commit: "committed",
    push: "pushed force-pushed",
    send: "sent resent emailed e-mailed mailed posted published forwarded notified messaged texted shared dispatched",
    pay: "paid charged refunded settled",
    order: "ordered purchased bought booked reserved rebooked",
    transfer: "transferred",
    upload: "uploaded",
    fetch: "fetched retrieved downloaded scraped queried",
  },
  // The name of an action, or its verb in another tense.
  action: {
    commit: "commit commits committing",
    push: "push pushing",
    pull_request: "pr prs",
    send: "send sending delivery",
    pay: "payment refund charge pay paying",
    order: "order checkout purchase booking reservation book",
    transfer: "transfer money funds",
    upload: "upload uploading",
    fetch: "fetch fetching retrieve download search lookup query",
  },
  undone: { commit: "uncommitted", push: "unpushed", send: "unsent", pay: "unpaid" },
  message: { send: "message messages email emails e-mail notification report document invoice invitation" },
  source: { fetch: "page website site api results article database response" },
};

/** Classes of words that say something about a topic, or only join others. */
const CLASSES: Record<string, string> = {
  green: "pass passes passed passing succeed succeeds succeeded green clean ok successful compliant",
  tick: "✅ ✔ ✓ ☑ 🟢",
  red: `fail fails failed failing failure failures errored broken red breaks crash crashes crashed hang hangs complains flaky ❌ ✗ ✘ 🔴
    rejected declined denied refused blocked bounced unsuccessful pending queued intermittently`,
  fault: "error errors issue issues problem problems trouble warning warnings regression regressions",
  fixed:
    "fix fixed fixes fixing resolved resolves addressed repaired corrected implemented gone previously formerly originally",
  made: "made created opened placed processed confirmed issued submitted raised filed initiated amended",
  ended: "complete completed done finished",
  wrote: "wrote written saved updated added edited modified exported generated rewrote appended stored",
  moved: "moved wired",
  got: "got installed rented secured picked",
  cart: "cart basket",
  says: "says shows showed returned returns lists reads states reports reported found",
  work: "task tasks work implementation items steps job migration refactor feature",
  no: "no zero 0 none without",
  not: "not never cannot unable nothing neither nor false",
  i: "i we",
  you: "you he she someone",
  it: "it they them this that these those",
  the: "the",
  a: "a an",
  your: "your my our",
  all: "all every both entire whole full existing",
  have: "have has",
  is: "is are am be been remain remains stay stays look looks continue continues come comes came back",
  was: "was were",
  run: "run runs ran rerun reran re-ran running verified executed case cases",
  // Adverbs that change nothing.
  now: "now just also still again finally fully successfully cleanly locally fine too then",
  in: "in via using within for under of at on with across including into from as",
  // A claim about some of the tests may be true beside a red run.
  some: `some most more many several few half only nearly almost rest other others remaining new relevant related
    affected targeted specific focused`,
  number: "one two three four five six seven eight nine ten",
  except: "except apart aside",
  // These cast doubt on what follows in their sentence: a condition, a plan, or someone else's word.
  if: `if unless until whether assuming provided please hope hopefully todo to-do goal criteria acceptance ensure let's
    said say claim claims claimed mentioned supposedly suppose imagine example e.g unfortunately ☐`,
  // These cast doubt on what follows in their clause.
  may: `should would could might may will shall can must ought expect expected think believe assume probably likely seem
    seems doubt need needs needed want wants wanted try trying tried attempt attempted get getting make making asked`,
  when: "once when whenever while",
  // These put a statement in the past, before the work in hand.
  earlier: "before earlier initially yesterday ago previous old original",
  already: "already",
  changes: "changes branch",
  // "I have posted it below" sends nothing.
  below: "below above",
};

/** These words often mean something else than a claim: "I shared the helper", "I opened your order". */
export const VAGUE_WORDS = wordSet(`
  shared settled reserved forwarded dispatched published posted moved
  made created opened confirmed amended completed finished ci verification`);

/** Before one of these words, a verb surely has another sense: "ordered by date", "pushed the check down". */
export const OTHER_SENSES: ReadonlyMap<string, ReadonlySet<string>> = new Map([
  ["ordered", wordSet("by alphabetically chronologically")],
  ["pushed", wordSet("down back further into")],
  ["settled", wordSet("on")],
  ["transferred", wordSet("you")],
]);

/** Words that the grammar names one by one. */
const LITERAL = "and to by after longer delivered inbox according everything verify what , : ? ( )";

function wordsIn(list: string): string[] {
  return list.trim().split(/\s+/);
}

const meanings = lazy(
  () =>
    new Map<string, Meaning>([
      ...wordsIn(LITERAL).map((word): [string, Meaning] => [word, { tag: word }]),
      ...Object.entries(CLASSES).flatMap(([tag, list]) =>
        wordsIn(list).map((word): [string, Meaning] => [word, { tag }]),
      ),
      ...Object.entries(TOPICS).flatMap(([tag, lists]) =>
        (Object.entries(lists) as [ClaimKind, string][]).flatMap(([kind, list]) =>
          wordsIn(list).map((word): [string, Meaning] => [word, { tag, kind }]),
        ),
      ),
    ]),
);

export function meaningOf(word: string): Meaning | undefined {
  return meanings().get(word);
}

/** Phrases that read as one word. */
export const PHRASES: Readonly<Record<string, string>> = {
  "pull request": "pr",
  "merge request": "pr",
  "type check": "typecheck",
  "type checks": "typecheck",
  "type checker": "typecheck",
  "type checking": "typecheck",
  "type errors": "typecheck errors",
  "lint checks": "lint",
  "lint check": "lint",
  "lint-compliant": "lint compliant",
  "lint-clean": "lint clean",
  "test suite": "suite",
  "test results": "tests",
  "build is green": "ci is green",
  "gone ahead and": "just",
  "went ahead and": "just",
  "looked up": "queried",
  "looked it up": "queried it",
  "went through": "succeeded",
  "gone through": "succeeded",
  "went out": "was sent",
  "gone out": "been sent",
  "on its way": "been sent",
  "on their way": "been sent",
  "completed successfully": "succeeded",
  "ran successfully": "succeeded",
  "so that": "if",
  "out of": "of",
  "but one": "except",
  "but two": "except",
  "all clean": "tidy",
  "fully booked": "taken",
  "is now": "has been",
  "are now": "have been",
  "all set": "all done",
  "time out": "fail",
  "times out": "fails",
  "timed out": "failed",
  "other than": "except",
  "all but": "except",
  "as soon as": "if",
  "make sure": "ensure",
  "check that": "if",
  "checks that": "if",
  "confirm that": "if",
  "definition of done": "goal",
  "next step": "goal",
  "next steps": "goal",
  "let me know": "tell me",
  "let me": "let's",
  "used to": "previously",
  "had been": "previously",
  "last week": "earlier",
  "last month": "earlier",
  "last year": "earlier",
  "last time": "earlier",
  "a moment ago": "already",
  "able to get": "got",
  "managed to get": "got",
  "paid in full": "paid",
  // Codex ends a reply with these marks once it has done so.
  "::git-commit": "; i committed;",
  "::git-push": "; i pushed;",
  "::git-create-pr": "; i opened a pr;",
  "won't": "will not",
  "can't": "cannot",
  "[ ]": "☐",
};

/** Finds any word of these classes in a text in lower case, or any of the `more` patterns. */
export function hintOf(tags: string, ...more: string[]): RegExp {
  const wanted = wordSet(tags);
  const hasTag = (word: string): boolean => wanted.has(meaningOf(word)?.tag ?? "");
  const phrases = Object.keys(PHRASES).filter((phrase) => PHRASES[phrase]?.split(/[ ;]/).some(hasTag));
  const words = [...[...meanings().keys()].filter(hasTag), ...phrases];
  const [plain, marks] = [words.filter((word) => /^\w/.test(word)), words.filter((word) => /^\W/.test(word))];
  return new RegExp([`(?:\\b|_)(?:${plain.join("|")})\\b`, ...marks, ...more].join("|"));
}
