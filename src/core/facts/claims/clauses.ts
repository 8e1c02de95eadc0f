import { lazy } from "../lazy.js";
import { readShellCommand } from "../shell/shell-command.js";
import { ownSentences, type Sentence } from "./sentences.js";
import { type Meaning, meaningOf, PHRASES } from "./word-lists.js";

export interface Word extends Meaning {
  text: string;
}

export interface Clause {
  /** The sentence that it is part of, without Markdown. */
  sentence: string;
  words: Word[];
  /** The classes of its words, each followed by a space. The grammar's patterns match this. */
  shape: string;
  /** It is a question, or follows a condition, a plan or someone else's word in its sentence. */
  isSupposed: boolean;
}

/** Longer clauses are cut into pieces of this many words, so that reading stays linear. */
const MAX_WORDS = 60;
const tokenPattern = lazy(
  () =>
    /`[^`]{1,300}`|"[^"]{1,300}"|“[^”]{1,300}”|https?:\/\/\S+|[$€£#]?[\p{L}\p{N}](?:[\p{L}\p{N}_'-]|[./@:,](?=[\p{L}\p{N}]))*[%°]?| - |[,:;?()|—–→☐✅✔✓☑❌✗✘]|🟢|🔴/gu,
);
const phrasePattern = lazy(
  () => new RegExp(`(?<![\\w-])(?:${Object.keys(PHRASES).join("|").replace("[ ]", "\\[ \\]")})(?![\\w-])`, "g"),
);
const CONTRACTIONS: Record<string, string> = {
  "n't": "not",
  "'ve": "have",
  "'s": "is",
  "'re": "are",
  "'ll": "will",
  "'d": "would",
};
const BREAKS = new Set([";", "—", "–", " - ", "→", "so", "because", "since", "which"]);
const CONTRASTS = new Set(["but", "though", "although", "however"]);
const SUBJECTS = new Set(["i", "you", "it", "the", "all", "now", "your", "no", "number", "everything"]);
const FILE_NAME = /^(?:[\w.~-]*\/)*[\w-]+(?:\.[\w-]+)*\.[a-z][a-z\d]{0,4}(?::\d+)?$/;
/** Names that only look like those of files. */
const NO_FILE = /\.(?:com|org|net|io)$|^(?:node|next|vue|react|three|chart|d3)\.js$/;
/** The "test plan" of a pull request lists what was run. */
const PLAN = /(?<!test )\bplan\b/i;

/** The clauses of a reply. A sentence is read only when it is asked for, since most say nothing of the work. */
export class Clauses {
  private readonly sentences: (Sentence & { lowerCase: string; clauses?: Clause[] })[];

  constructor(reply: string) {
    this.sentences = ownSentences(reply).map(({ text, lead }) => ({ text, lead, lowerCase: text.toLowerCase() }));
  }

  /** The clauses that are not supposed, of the sentences in which `hint` is found in lower case. */
  stated(hint: RegExp): Clause[] {
    const stated: Clause[] = [];
    for (const sentence of this.sentences) {
      if (!hint.test(sentence.lowerCase)) continue;
      sentence.clauses ??= split(sentence.text, wordsOfSentence(sentence.lowerCase), isPlan(sentence.lead));
      for (const clause of sentence.clauses) if (!clause.isSupposed) stated.push(clause);
    }
    return stated;
  }
}

function isPlan(lead: string | undefined): boolean {
  if (lead === undefined) return false;
  return PLAN.test(lead) || wordsOfSentence(lead.toLowerCase()).some(({ tag }) => /^(?:if|may|when)$/.test(tag));
}

function wordsOfSentence(sentence: string): Word[] {
  const words: Word[] = [];
  for (const token of sentence.replace(phrasePattern(), (phrase) => PHRASES[phrase] ?? phrase).match(tokenPattern()) ??
    []) {
    const classed = classify(token);
    if (Array.isArray(classed)) words.push(...classed);
    else words.push(classed);
  }
  return words;
}

function classify(text: string): Word | Word[] {
  const known = meaningOf(text);
  if (known) return { text, tag: known.tag, kind: known.kind };
  if (BREAKS.has(text)) return { text, tag: "break" };
  if (CONTRASTS.has(text)) return { text, tag: "but" };
  if (/^[a-z]+$/.test(text)) return { text, tag: text.length >= 5 && text.endsWith("ed") ? "past" : "word" };
  if (text === "|") return { text, tag: ":" };
  if (text.startsWith("`")) return classifyCode(text.slice(1, -1));
  if (/^["“]/.test(text)) return { text, tag: "quotation" };
  const [, stem, ending = ""] = /^(\w+?)(n't|'\w{1,2})$/.exec(text) ?? [];
  if (stem !== undefined) return [stem, CONTRACTIONS[ending] ?? "am"].flatMap(classify);
  // A status such as `all_tests_passed` is read as words, and a name such as `test_io` is not.
  if (/^[a-z]+(?:_[a-z]+)*_(?:passed|sent)$/.test(text)) return text.split("_").flatMap(classify);
  if (/^(?:tests?|lint):\w+$/.test(text)) return classify(text.replace(/:.*/, ""));
  return { text, tag: openClass(text) };
}

/** A command in backticks names the check that it runs. Any other code is one word, whatever it says. */
function classifyCode(code: string): Word | Word[] {
  const checks = (/ |test|lint|^[a-z]+$/.test(code) && readShellCommand(code).checks) || [];
  if (checks.length > 0) return checks.map(({ kind }) => ({ text: code, tag: "check", kind }));
  if (/^\S+(?: run)? build\b/.test(code)) return { text: code, tag: "check", kind: "build" };
  const tag = openClass(code.split(" ", 1)[0] ?? "");
  return { text: code, tag: tag === "past" ? "word" : tag };
}

function openClass(text: string): string {
  if (/^[\da-f]{7,40}$/.test(text) && /\d/.test(text) && /[a-f]/.test(text)) return "hash";
  if (text.startsWith("http")) return "link";
  if (/^[$€£]\d|\d[%°]|^\d+\.\d+$/.test(text)) return "amount";
  if (/^\d[\d,/]*$/.test(text)) return "number";
  if (text.startsWith("#")) return "id";
  if (text.length <= 200 && FILE_NAME.test(text) && !NO_FILE.test(text)) return "file";
  return /^[a-z-]{3,}ed$/.test(text) ? "past" : "word";
}

function split(sentence: string, words: readonly Word[], isInPlan: boolean): Clause[] {
  const clauses: Clause[] = [];
  const shown = sentence.replaceAll("`", "");
  let isSupposed = isInPlan || words[0]?.tag === "when" || words[0]?.tag === "verify";
  let current: Word[] = [];
  const add = (part: Word[], around: Word[] = []): void => {
    if (part.length === 0) return;
    const shape = part.map(({ tag }) => `${tag} `).join("");
    clauses.push({
      sentence: shown,
      words: part,
      shape,
      isSupposed: isSupposed || shape.includes("? ") || around.some(({ tag }) => tag === "if"),
    });
  };
  let aside: Word[] | undefined;
  for (const [index, word] of words.entries()) {
    if (word.tag === "(") aside ??= [];
    else if (aside && (word.tag === ")" || aside.length === MAX_WORDS)) {
      // What stands in brackets is a clause of its own, and does not part a subject from its verb.
      add(aside, current);
      aside = undefined;
    } else if (aside) aside.push(word);
    else if (current.length === MAX_WORDS || startsClause(word, current, words[index + 1])) {
      add(current);
      isSupposed ||= current.some(({ tag }, at) => tag === "if" || (tag === "when" && current[at - 1]?.tag === ":"));
      current = word.tag === "but" ? [word] : [];
    } else current.push(word);
  }
  add(current);
  add(aside ?? []);
  return clauses;
}

/** A comma or an "and" also joins the checks of a list and the verbs of one subject, which stay together. */
function startsClause({ tag }: Word, before: readonly Word[], next: Word | undefined): boolean {
  if (tag === "break" || tag === "but") return true;
  if ((tag !== "," && tag !== "and") || next === undefined) return false;
  const last = before.at(-1)?.tag;
  if (last === undefined) return true;
  if (
    last === "check" ||
    (last === "green" && next.tag === "no") ||
    last === "," ||
    next.tag === "done" ||
    next.tag === "made"
  )
    return false;
  return tag === "," || SUBJECTS.has(next.tag) || (last === "green" && next.tag === "check");
}
