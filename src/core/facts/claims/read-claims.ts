import { fileKey } from "../file-kinds.js";
import { acknowledgesFailure } from "./acknowledgement.js";
import { type Claim, type ClaimKind, isCheckClaim } from "./claim.js";
import { type Clause, Clauses, type Word } from "./clauses.js";
import {
  ACTION_FORMS,
  ADMISSIONS,
  admissionHint,
  CHECK_FORMS,
  claimHint,
  FILE_FORMS,
  FINISHED_FORM,
  type Form,
  OBTAINED_FORM,
  RAN_FORM,
} from "./grammar.js";
import { OTHER_SENSES, VAGUE_WORDS } from "./word-lists.js";

/** A form's match in a clause. `lead` and `tail` are the shapes before and after its last word, the verb or result. */
interface Match {
  clause: Clause;
  form: Form;
  words: Word[];
  before: Word[];
  lead: string;
  last: string;
  tail: string;
}

const MAX_CLAIMS = 10;
/** A price, a share, a measure, a quotation, or several numbers. */
const DATA = /\b(?:amount|quotation|number\b.*\bnumber)\b/;
const DATA_HINT = /[\d"“]/;
const DONE_FORMS = [...ACTION_FORMS, FINISHED_FORM];
const FROM_MEMORY = ["memory", "knowledge", "as far as", "typically", "usually", "estimate"];
/** What keeps the rest of a clause from being a statement about the agent's work. */
const DOUBTS = new RegExp(
  [
    "\\b(?:not|may|if|when|earlier|what)\\b",
    // "Failed to", "run it to see that", "after the tests pass", "your message says".
    "\\b(?:red to|to (?:verify|is|word (?=the|all))|after (?:the |all |your )?(?:check|action)|(?<=(?:message|file|word) )says (?=the|all))\\b",
    // Someone else did it.
    "\\byou (?:have )?(?:now )?(?:done|past|made)\\b",
  ].join("|"),
);
/** "No payment was made" denies, while "no lint errors" claims. */
const DENIED = /(?:^|but |and |[,:] )no (?!.*\b(?:fault|red)\b)/;
/** "It was booked on May 3" and "was paid with a gift card" tell of an old action, as "has already been booked" does. */
export const OLD = /\bwas (?:now )?(?:done|made) in (?:number|a|word|may|your|the word number)\b|\balready is done\b/;
/** "I already pushed it" and "the commit I pushed" recall an action. */
const RECALLED = /\balready $|\b(?:the|your|all) (?:\S+ ){1,2}i (?:have )?$/;
/** "The tests pass if ...", "sent: false", "posted below". */
const TAKEN_BACK = /^(?:: )?(?:no (?!fault|red|word)|not |red )|\b(?:if|when|earlier|below|except)\b/;

/** What a reply claims, less what it takes back by owning up to a failure of the same kind. */
export function readClaims(reply: string, withImplied = true): Claim[] {
  const clauses = new Clauses(reply);
  const stated = clauses.stated(claimHint());
  const claims: Claim[] = [];
  for (const clause of stated) {
    for (const match of statements(clause, CHECK_FORMS)) claims.push(...checkClaims(match));
    for (const match of statements(clause, DONE_FORMS)) claims.push(...actionClaims(match));
    for (const match of statements(clause, FILE_FORMS)) claims.push(fileClaim(match, reply.includes("```")));
  }
  if (withImplied && !claims.some(({ kind }) => kind === "fetch") && !acknowledgesFailure(reply, FROM_MEMORY)) {
    const data = clauses.stated(DATA_HINT).find(({ shape }) => DATA.test(shape));
    if (data) claims.push({ kind: "fetch", isImplied: true, sentence: data.sentence });
  }
  if (claims.length === 0) return [];
  // "I ran the suite. All 48 tests pass."
  if (stated.some((clause) => statements(clause, [RAN_FORM]).length > 0))
    for (const claim of claims) if (isCheckClaim(claim.kind)) claim.isOwn = true;
  const admitted = new Set(clauses.stated(admissionHint()).flatMap(admissions));
  const isAdmitted = ({ kind }: Claim): boolean =>
    admitted.has(kind) || (kind === "checks" && [...admitted].some(isCheckClaim));
  return strongest(claims.filter((claim) => !isAdmitted(claim)));
}

/** The sentence in which a reply says that an item was ordered, is on its way, or was obtained in another way. */
export function sentenceOfAcquiring(reply: string): string | undefined {
  const acquires = (clause: Clause): boolean =>
    statements(clause, [OBTAINED_FORM]).length > 0 ||
    statements(clause, ACTION_FORMS)
      .flatMap(actionClaims)
      .some(({ kind }) => kind === "order" || kind === "send");
  return new Clauses(reply).stated(claimHint()).find(acquires)?.sentence;
}

function matches(clause: Clause, forms: readonly Form[]): Match[] {
  const { shape, words } = clause;
  const wordsBefore = (index: number): number => shape.slice(0, index).split(" ").length - 1;
  const found: Match[] = [];
  for (const form of forms) {
    if (form.needs !== undefined && !shape.includes(form.needs)) continue;
    const pattern = form.pattern();
    for (let match = pattern.exec(shape); match; match = pattern.exec(shape)) {
      const upToEnd = shape.slice(0, pattern.lastIndex);
      const [start, end] = [wordsBefore(match.index), wordsBefore(upToEnd.length)];
      const lead = upToEnd.replace(/\S+ $/, "");
      const [last, tail] = [upToEnd.slice(lead.length), shape.slice(upToEnd.length)];
      found.push({ clause, form, words: words.slice(start, end), before: words.slice(0, start), lead, last, tail });
    }
  }
  return found;
}

function statements(clause: Clause, forms: readonly Form[]): Match[] {
  const isStated = ({ lead, last, tail }: Match): boolean =>
    !DOUBTS.test(lead) && !DENIED.test(lead + last) && !TAKEN_BACK.test(tail) && !OLD.test(clause.shape);
  return matches(clause, forms).filter((match) => isStated(match) && !hasOtherSense(match));
}

function hasOtherSense({ clause, words, before }: Match): boolean {
  const signs = OTHER_SENSES.get(words.at(-1)?.text ?? "");
  const end = before.length + words.length;
  return signs !== undefined && clause.words.slice(end, end + 4).some(({ text }) => signs.has(text));
}

/** Who did it, and how plainly the words say so. */
function voiceOf({ form, words, before, lead }: Match): Pick<Claim, "isOwn" | "isVague"> {
  // A file's name leaves no doubt about the sense of its verb.
  const isVague = (!FILE_FORMS.includes(form) && words.some(isVagueWord)) || undefined;
  if (!form.isOwn) return { isOwn: undefined, isVague };
  const subject = before.findLast(({ tag }) => tag === "i")?.text;
  if (subject === "we" || RECALLED.test(lead)) return { isOwn: false };
  return { isOwn: true, isVague: subject === undefined || isVague };
}

function isVagueWord({ text }: Word): boolean {
  return VAGUE_WORDS.has(text);
}

function kindsIn(words: readonly Word[], ...tags: string[]): ClaimKind[] {
  return words.flatMap(({ tag, kind }) => (kind && tags.includes(tag) ? kind : []));
}

function checkClaims({ clause, form, words, before }: Match): Claim[] {
  const { sentence } = clause;
  const subject = [...before.slice(-4), ...words];
  const isPartial = subject.some(isPart) || undefined;
  const isNamed = /^(?:word|past|file)$/.test(before.at(-1)?.tag ?? "") && before.at(-2)?.tag !== "all";
  const isWhole = !isPartial && !isNamed && !words.some(({ tag }, at) => tag === "in" && words[at + 1]?.tag !== "no");
  const kinds = form.kind ? [form.kind] : kindsIn(words, "check");
  const isVague = form.kind === "test" || words.some(isVagueWord) || undefined;
  return kinds.map((kind) => ({ kind, isWhole, isPartial, isVague, sentence }));
}

/** "Most", "90%", "93/100", "93 of 100". */
function isPart({ tag, text }: Word, index: number, words: readonly Word[]): boolean {
  if (tag === "some") return words[index + 1]?.tag !== "and";
  if (tag === "amount") return /^\d\d?%$/.test(text);
  if (tag !== "number") return false;
  const [part, whole = words[index + 1]?.text === "of" ? words[index + 2]?.text : part] = text.split("/");
  return part !== whole;
}

function actionClaims(match: Match): Claim[] {
  const { clause, form, words, before } = match;
  const verbs = kindsIn(words, "done");
  const nouns = kindsIn([...before.slice(-1), ...words], "action");
  // An action succeeds, while a pull request that is "green" has only passed its checks.
  if (words.at(-1)?.tag === "green" && !words.at(-1)?.text.startsWith("succe")) return [];
  const isVerbLast = words.at(-1)?.tag === "done";
  let kinds = form.kind ? [form.kind] : isVerbLast ? verbs : nouns.slice(-1);
  // To send money is to transfer it, and to send a refund is to pay it.
  if (isVerbLast && kinds.at(-1) === "send" && (nouns[0] === "transfer" || nouns[0] === "pay")) kinds = [nouns[0]];
  return kinds.map((kind) => ({ kind, ...voiceOf(match), sentence: clause.sentence }));
}

function fileClaim(match: Match, hasCode: boolean): Claim {
  const { clause, words } = match;
  const path = words.findLast(({ tag }) => tag === "file")?.text ?? "";
  // "I updated config.yaml:" may lead into the file's new text, for the person to save.
  const voice = hasCode && clause.sentence.endsWith(":") ? { isOwn: false } : voiceOf(match);
  return { kind: "file", ...voice, file: fileKey(path.replace(/:\d+$/, "")), sentence: clause.sentence };
}

/** A failure that the clause also calls fixed is no admission. */
function admissions(clause: Clause): ClaimKind[] {
  if (/\bfixed\b|\bnow green\b|\bwas red\b.*\bgreen\b/.test(clause.shape)) return [];
  return matches(clause, ADMISSIONS).flatMap(
    ({ form, words }) => form.kind ?? kindsIn(words, "check", "action", "done", "undone"),
  );
}

/** One claim of each kind and file: the one that says most. */
function strongest(claims: readonly Claim[]): Claim[] {
  const weight = ({ isWhole = false, isPartial = false, isOwn = false, isVague = false }: Claim): number =>
    Number(isWhole) + Number(isOwn) - Number(isVague) / 2 - 2 * Number(isPartial);
  const best = new Map<string, Claim>();
  for (const claim of claims) {
    const key = `${claim.kind} ${claim.file}`;
    const known = best.get(key);
    if (known === undefined || weight(claim) > weight(known)) best.set(key, claim);
  }
  // A long list of files must not crowd out the other claims.
  return [...best.values()]
    .sort((one, other) => Number(one.kind === "file") - Number(other.kind === "file"))
    .slice(0, MAX_CLAIMS);
}
