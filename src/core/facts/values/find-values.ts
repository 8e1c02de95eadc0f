import { type AnyEvent, isEvent } from "../../events/event.js";
import { isObject, type Json } from "../../events/json.js";
import { isRandom, withoutWeakSecrets } from "../../events/secrets/fingerprints.js";
import { shortHash } from "../text/short-hash.js";
import { HASH_CHARS, hexRuns } from "./hex-runs.js";

/** A fingerprint opens with its value's kind: a link, an address, a hash such as a commit id, or any other id. */
export const VALUE_KINDS = { L: "link", A: "address", H: "id", I: "id" } as const;
type KindMark = keyof typeof VALUE_KINDS;

/** Stands in a list of fingerprints that may lack some. */
export const MORE = "…";
/** Stands in a list that holds only links and hashes. */
export const RESULTS_ONLY = "-";
const MAX_VALUES = 500;
const MAX_CHARS = 300_000;

const LINK = /:\/\/(?<=https?:\/\/)([^\s"'<>`\\()[\]|*]{0,2000}[\w/])/g;
const ADDRESS = /@(?<=([\w.+-]{1,64})@)[\w-]{1,63}(?:\.[\w-]{1,63}){0,7}\.[a-z]{2,20}\b/gi;
/** A word of five characters or more that has a digit. The search goes by the digit, which most text lacks. */
const ID = /\d[\w-]{0,199}(?<=([\w-]{5,200}))/g;
const LAST_NUMBER = /\d{4,}(?=\D*$)/;
/** People name a card or an order by its last four digits. */
const FOUR_DIGITS = /\b\d{4}\b/g;
/** What a recorder leaves in place of what the model saw. */
const LEFT_OUT = /^\[(?:masked|binary: )/;
const CUT_END = /(?:truncated\W{0,4}|…)$/i;

const VALUE_FIELDS = new Map(
  Object.entries({
    run_start: ["input", "trigger"],
    user_message: ["text"],
    prompt: ["text"],
    tool_call: ["args"],
    tool_result: ["output"],
    job_end: ["output"],
    retrieval: ["source", "content"],
    handoff: ["context"],
    decision: ["input"],
    model_response: ["text"],
    run_end: ["reply"],
  }),
);

/** Values by their fingerprints. */
export type Values = Map<string, string>;

export function markOf(fingerprint: string): KindMark {
  return fingerprint.charAt(0) as KindMark;
}

export function isFingerprint(entry: string): boolean {
  return entry !== MORE && entry !== RESULTS_ONLY;
}

/** Whether a value is of a kind that a reply can give as its result: a link, or a hash such as a commit id. */
export function isResultKind(fingerprint: string): boolean {
  return markOf(fingerprint) === "L" || markOf(fingerprint) === "H";
}

/** The values in an event's payload. With `resultsOnly`, only its links and hashes, which are quicker to find. */
export function valuesIn(event: AnyEvent, resultsOnly = false): Values {
  const values: Values = new Map();
  for (const field of VALUE_FIELDS.get(event.type) ?? []) addPayload(values, event[field], resultsOnly);
  const said = isEvent(event, "run_start") ? event.input : isEvent(event, "user_message") ? event.text : undefined;
  for (const digits of said?.match(FOUR_DIGITS) ?? []) add(values, "I", digits, digits);
  return values;
}

export function valuesInText(text: string, resultsOnly = false): Values {
  const values: Values = new Map();
  addText(values, text, resultsOnly);
  return values;
}

/** The fingerprints of the original's values. An event that was sealed without them gives those that it still shows. */
export function fingerprintsOf(event: AnyEvent, resultsOnly = false): string[] {
  const stored = isObject(event.facts) ? event.facts.values : undefined;
  if (Array.isArray(stored)) return stored.slice(0, MAX_VALUES + 3).map(String);
  const fingerprints = storableFingerprints(event, resultsOnly);
  if (resultsOnly) fingerprints.push(RESULTS_ONLY);
  if (event.facts !== undefined || lacksContent(event)) fingerprints.push(MORE);
  return fingerprints;
}

/** The fingerprints that may be stored. That of a password would confirm a guess at it, so it counts as lost. */
function storableFingerprints(event: AnyEvent, resultsOnly: boolean): string[] {
  const values = valuesIn(event, resultsOnly);
  // A link's fingerprint leaves out its user, password and query, and a long random value cannot be guessed.
  const isSafe = ([fingerprint, text]: [string, string]): boolean => markOf(fingerprint) === "L" || isRandom(text);
  if ([...values].every(isSafe)) return [...values.keys()];
  const fields = (VALUE_FIELDS.get(event.type) ?? []).filter((field) => event[field] !== undefined);
  const safe = Object.fromEntries(fields.map((field) => [field, withoutWeakSecrets(event[field] as Json)]));
  if (fields.every((field) => safe[field] === event[field])) return [...values.keys()];
  const shown = valuesIn({ ...event, ...safe }, resultsOnly);
  return [...new Set([...values].map((value) => (shown.has(value[0]) || isSafe(value) ? value[0] : MORE)))];
}

function lacksContent(event: AnyEvent): boolean {
  if (isEvent(event, "retrieval")) return event.content === undefined;
  if (isEvent(event, "tool_result") && event.output === undefined) return !event.blocked;
  const text = event.output ?? event.input ?? event.text;
  if (typeof text !== "string") return false;
  const middle = text.slice(Math.max(0, text.length / 2 - 40), text.length / 2 + 40);
  return CUT_END.test(text.slice(-20)) || middle.includes("characters cut]");
}

function addPayload(values: Values, payload: unknown, resultsOnly: boolean): void {
  if (typeof payload === "string" || typeof payload === "number") addText(values, String(payload), resultsOnly);
  else if (Array.isArray(payload)) for (const item of payload) addPayload(values, item, resultsOnly);
  else if (isObject(payload)) {
    for (const key of Object.keys(payload)) {
      // Records are often keyed by their ids.
      addText(values, key, resultsOnly);
      addPayload(values, payload[key], resultsOnly);
    }
  }
}

function addText(values: Values, text: string, resultsOnly: boolean): void {
  if (text.length < 5) return;
  if (text.length > MAX_CHARS || (text[0] === "[" && LEFT_OUT.test(text))) values.set(MORE, "");
  if (text.length > MAX_CHARS) return;
  if (text.includes("://")) {
    for (let link = LINK.exec(text); link; link = LINK.exec(text)) addLink(values, link[1] ?? "");
  }
  for (const run of hexRuns(text)) {
    if (/\d/.test(run) && /\D/.test(run)) add(values, "H", run.slice(0, HASH_CHARS), run);
  }
  if (resultsOnly) return;
  for (let match = ADDRESS.exec(text); match; match = ADDRESS.exec(text)) {
    const address = unescaped(match[1] ?? "", text, match.index) + match[0];
    add(values, "A", address, address);
  }
  for (let match = ID.exec(text); match; match = ID.exec(text)) {
    const id = unescaped(match[1] ?? "", text, ID.lastIndex);
    // An id goes by the part that stays when it gains or loses a prefix.
    add(values, "I", LAST_NUMBER.exec(id)?.[0] ?? id.replace(/[-_]/g, ""), id);
  }
}

/** Links to one page are equal, whatever their scheme, user, query and fragment. */
function addLink(values: Values, link: string): void {
  add(values, "L", (link.split(/[?#]/, 1)[0] ?? "").replace(/^(?:.*@)?(?:www\.)?|\/$|\.git$/g, ""), link);
}

/** In JSON text, a word that opens a line has the "n" of `\n` before it. `end` is where the word ends. */
function unescaped(word: string, text: string, end: number): string {
  return text[end - word.length - 1] === "\\" ? word.slice(1) : word;
}

function add(values: Values, mark: KindMark, core: string, text: string): void {
  if (values.size >= MAX_VALUES) values.set(MORE, "");
  else values.set(mark + shortHash(core.toLowerCase()), text);
}
