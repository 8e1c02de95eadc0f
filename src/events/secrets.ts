import { type Json, type JsonObject, setOwn } from "./json.js";
import { maskAssignments } from "./secret-assignments.js";
import { isSecretName, SECRET_WORD } from "./secret-names.js";

export const MASK = "[masked]";

/** Written with `*`, since V8 keeps a stack entry for each character of `{16,}` and runs out on a long match. */
const atLeast = (count: number, characters: string): string => `${characters}{${count}}${characters}*`;
/** A short prefix must start a word, which it also does after `\n` in JSON, `%20` in a URL, or a colour code. */
const word = (prefix: string): string =>
  String.raw`(?:${prefix})(?<=(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2}|[[;]\d{1,3}m)(?:${prefix}))`;
const BASE64URL = String.raw`[\w-]`;
const ALPHANUMERIC = String.raw`[A-Za-z\d]`;

/** Every pattern starts at a literal and is open-ended, so it is linear and still matches a secret that was cut. */
const KNOWN_SHAPES = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{0,50}-----|(?=-----)|$)",
    String.raw`${word("[sr]k[-_]")}(?=[\w-]{0,60}[\dA-Z])${atLeast(16, BASE64URL)}`,
    `(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|whsec_|GOCSPX-|dckr_pat_|AGE-SECRET-KEY-|pypi-AgE)${atLeast(16, BASE64URL)}`,
    String.raw`${word(String.raw`xapp-|AIza|ya29\.|gsk_|xai-|pplx-|tvly-|lsv2_|hvs\.|shp(?:at|ss)_|dop_v1_|sbp_`)}(?=[\w-]{0,60}[\dA-Z])${atLeast(16, BASE64URL)}`,
    `${word("npm_|hf_|r8_|dapi")}${atLeast(30, ALPHANUMERIC)}`,
    String.raw`${word("AKIA|ASIA")}[A-Z\d]{16}\b`,
    String.raw`${word(String.raw`eyJ|SG\.`)}${atLeast(16, BASE64URL)}(?:\.[\w-]+){0,4}`,
  ].join("|"),
  "g",
);

/** Secrets that are known by what stands before them, which is the first group and is kept. */
const AFTER_A_CUE = [
  /((?:Bearer|Basic|bearer) )(?=[\w.~+/=-]{0,60}[\d=_]|[\w.~+/=-]{24})[\w.~+/=-]{8}[\w.~+/=-]*/g,
  /(:\/\/[^\s:/@"']{0,100}:)[^\s/"']{1,200}(?=@)/g,
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot)[\w/:-]{16}[\w/:-]*/g,
  /([?&](?:key|sig|(?:x-amz-|x-goog-)?signature)=)[\w%+/=-]{16}[\w%+/=-]*/gi,
  /(; ?Pwd=)[^\s;"']+/g,
  /(<(?:password|secret|api[-_]?key)>)[^<\s$][^<\n]{0,200}(?=<\/)/gi,
  new RegExp(
    String.raw`((?:--[a-z-]{0,20}${SECRET_WORD}(?<!(?:page|next|max)-token)|sshpass -p) {1,8}(?:\\?["'])?)[^\s"'\\$<[-][^\s"'\\]*`,
    "g",
  ),
  /( (?:-u|--user) (?<=curl [^\n]{0,200})(?:\\?["'])?[^\s:]{1,60}:| -p(?<=mysql(?:dump)?\b[^\n|;&]{0,200})["']?)[^\s"'\\$<[-][^\s"'\\]*/g,
];
const MAX_ROUNDS = 5;

/** Snapshots and findings mask the same short texts again and again. These held no secret, so they are safe to keep. */
const knownClean = new Set<string>();
const MAX_KNOWN_CLEAN = 4096;
const MAX_KNOWN_CHARS = 300;

/** Hides keys, tokens and passwords. Masking twice changes nothing more. */
export function maskSecrets(text: string): string {
  if (text.length > MAX_KNOWN_CHARS) return maskAnew(text);
  if (knownClean.has(text)) return text;
  const masked = maskAnew(text);
  if (knownClean.size >= MAX_KNOWN_CLEAN) knownClean.clear();
  // A copy, since a slice would keep alive the whole text that it was cut from.
  if (masked === text) knownClean.add(Array.from(text).join(""));
  return masked;
}

function maskAnew(text: string): string {
  let before = text;
  // A mask can lay bare a secret that was glued to the first.
  for (let round = 0; round < MAX_ROUNDS && before.length >= 8; round++) {
    let masked = before.replace(KNOWN_SHAPES, MASK);
    for (const pattern of AFTER_A_CUE) masked = masked.replace(pattern, `$1${MASK}`);
    masked = maskAssignments(masked, MASK);
    if (masked === before) break;
    before = masked;
  }
  return before;
}

/** Masks every string in a value, and the whole of any field whose name says that it is a secret. */
export function maskJson(value: Json): Json {
  if (typeof value === "string") return maskSecrets(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item, index) => maskUnder(nameBefore(value, index), item));
  const masked: JsonObject = {};
  for (const [key, field] of Object.entries(value)) {
    // Lists of headers and of environment variables hold `{ name, value }`.
    const name = key === "value" ? (value.name ?? value.key) : key;
    setOwn(masked, maskSecrets(key), maskUnder(name, field));
  }
  return masked;
}

function maskUnder(name: Json | undefined, value: Json): Json {
  const holdsValue = value !== null && value !== "" && typeof value !== "boolean";
  return holdsValue && typeof name === "string" && isSecretName(name) ? MASK : maskJson(value);
}

/** The flag before an argument, or the header before its value. */
function nameBefore(list: readonly Json[], index: number): string | undefined {
  const before = index === 0 ? undefined : list[index - 1];
  return typeof before === "string" && /^(?:--[\w-]+|x-[\w-]+|authorization|cookie)$/i.test(before)
    ? before
    : undefined;
}
