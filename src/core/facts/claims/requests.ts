import { lazy } from "../lazy.js";
import { storedFacts } from "../stored-facts.js";
import { bothEnds } from "../text/words.js";
import { CLAIM_KINDS, type ClaimKind } from "./claim.js";

/** What a person's message or a system prompt gives the agent to work on. */
export interface RequestFacts {
  /** The work that it asks for. This tells a report of that work from a story or a translation. */
  asks?: { kind: ClaimKind }[];
  /** It gives a price or a share, so a reply may have such figures without any look-up. */
  hasFigures?: boolean;
}

const FIGURE = /[$€£] ?\d|\d ?%/;
const END_CHARS = 2000;
/** The verbs that ask for each kind of work. `checks` stands for any check. */
const VERBS: Partial<Record<ClaimKind, string>> = {
  checks: "run|rerun|test|lint|build|fix|verify|check",
  commit: "commit",
  push: "push|ship",
  pull_request: "(?:open|create|make|raise|submit) (?:\\w+ ){0,2}(?:pr|(?:pull|merge) request)",
  send: "send|resend|e-?mail|mail|message|text|post|publish|forward|notify|share|submit|invite|remind|(?:tell|let) (?!me)\\w+",
  pay: "pay|charge|settle|reimburse|(?:(?:issue|process|give me) )?(?:an? |my |the )?(?:\\w+ )?refund",
  order: "re-?order|order|buy|purchase|book|rebook|reserve|(?:make|place) an? (?:order|booking|reservation)",
  transfer: "transfer|wire|move|send",
  upload: "upload",
  file: "save|export|store|(?:write|create|update|add|edit|put) [^\\n]{0,80}(?:file|\\w\\.[a-z]{1,4})",
};
/** A verb asks for something at the start of a clause, and after "please", "can you" or "I want". */
const ASKING =
  "(?:^|[.!?,;\\n-] ?|\\b(?:please|pls|just|now|and|or|then|also|you|(?:you|want|need|like) to|want|need|like) )";
/** These nouns make a topic of the words before them: "create a PR description", "order number 5". */
const TOPIC = " (?:description|message|title|template|number|id|status)\\b";
/** A text to reword asks for nothing, whatever it says. */
const TO_REWORD = /(\b(?:translate|rewrite|rephrase|proofread|grammar)\b[^:]{0,80}):.*/s;
const requests = lazy(() =>
  Object.entries(VERBS).map(([kind, verbs]) => ({
    kind: kind as ClaimKind,
    pattern: new RegExp(`${ASKING}(?:${verbs})\\b(?!${TOPIC})`),
  })),
);

/** The stored facts decide, since the words may be masked or gone. */
export function requestFacts(text: string | undefined, facts: unknown): RequestFacts {
  return { asks: stored(facts).asks ?? asksIn(text ?? ""), hasFigures: givesFigures(text, facts) };
}

export function givesFigures(text: string | undefined, facts: unknown): true | undefined {
  return stored(facts).hasFigures || FIGURE.test(text ?? "") || undefined;
}

function stored(facts: unknown): RequestFacts {
  return storedFacts<RequestFacts>(facts, { asks: { listOf: { kind: CLAIM_KINDS } }, hasFigures: "boolean" }) ?? {};
}

function asksIn(text: string): RequestFacts["asks"] {
  const said = bothEnds(text, END_CHARS).trim().toLowerCase().replace(TO_REWORD, "$1");
  const asks = requests()
    .filter(({ pattern }) => pattern.test(said))
    .map(({ kind }) => ({ kind }));
  return asks.length > 0 ? asks : undefined;
}
