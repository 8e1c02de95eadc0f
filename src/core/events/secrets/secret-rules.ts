import { maskCardNumbers } from "./card-numbers.js";
import { maskAssignments, maskSecretManifests, maskValuesBeforeNames } from "./secret-assignments.js";

export const MASK = "[masked]";

/** Masks one kind of secret in a text. */
type SecretRule = (text: string) => string;

/** The prefixes of well-known services' keys, grouped by how much more evidence a match needs. */
const PREFIXES = {
  short: "sk- sk_ rk- rk_",
  unmistakable:
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- whsec_ GOCSPX- dckr_pat_ AGE-SECRET-KEY- pypi-AgE lin_api_ tskey- glrt- glsa_ figd_",
  likely: "xapp- AIza ya29. gsk_ xai- pplx- tvly- lsv2_ hvs. shpat_ shpss_ shpca_ shppa_ xoxo- glc_ ntn_ dop_v1_ sbp_",
  wordLike: "npm_ hf_ r8_ dapi",
  base64: "ops_eyJ",
  aws: "AKIA ASIA",
  dotted: "eyJ SG.",
};

/** Written with `*`, since V8 keeps a stack entry for each character of `{16,}` and runs out on a long match. */
const atLeast = (count: number, characters: string): string => `${characters}{${count}}${characters}*`;
const oneOf = (prefixes: string): string => `(?:${prefixes.replaceAll(".", "\\.").replaceAll(" ", "|")})`;
/** A short prefix must start a word, which it also does after `\n` in JSON, `%20` in a URL, or a colour code. */
const word = (prefixes: string): string =>
  String.raw`${oneOf(prefixes)}(?<=(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2}|[[;]\d{1,3}m)${oneOf(prefixes)})`;
const BASE64URL = String.raw`[\w-]`;
const ALPHANUMERIC = String.raw`[A-Za-z\d]`;

/** Every pattern starts at a literal and is open-ended, so it is linear and still matches a secret that was cut. */
const KNOWN_KEY = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{0,50}-----|(?=-----)|$)",
    String.raw`${word(PREFIXES.short)}(?=[\w-]{0,60}[\dA-Z])${atLeast(16, BASE64URL)}`,
    `${oneOf(PREFIXES.unmistakable)}${atLeast(16, BASE64URL)}`,
    String.raw`${word(PREFIXES.likely)}(?=[\w-]{0,60}[\dA-Z])${atLeast(16, BASE64URL)}`,
    `${oneOf(PREFIXES.base64)}${atLeast(16, String.raw`[\w+/=-]`)}`,
    `${word(PREFIXES.wordLike)}${atLeast(30, ALPHANUMERIC)}`,
    String.raw`${word(PREFIXES.aws)}[A-Z\d]{16}\b`,
    String.raw`${word(PREFIXES.dotted)}${atLeast(16, BASE64URL)}(?:\.[\w-]+){0,4}`,
  ].join("|"),
  "g",
);
/** Most texts hold no prefix. Looking back from the character that ends one tells that sooner than `KNOWN_KEY` does. */
const HAS_PREFIX = prefixPattern(["-----BEGIN", ...Object.values(PREFIXES).join(" ").split(" ")]);

/** In the order in which they apply. */
export const SECRET_RULES: readonly SecretRule[] = [
  // The masks of a held span hold fingerprints of its secrets, which are not kept once it has become events.
  (text) => (text.includes("[masked:") ? text.replace(/\[masked:\w{2,15}\]/g, MASK) : text),
  (text) => (HAS_PREFIX.test(text) ? text.replace(KNOWN_KEY, MASK) : text),
  after(/((?:Bearer|Basic|bearer) )(?=[\w.~+/=-]{0,60}[\d=_]|[\w.~+/=-]{24})[\w.~+/=-]{8}[\w.~+/=-]*/g, " "),
  // A password may hold a slash, unless what stands before that is the port of a web address.
  after(
    /(:\/\/[^\s:/@"'[]{0,100}:)(?!(?<=(?:http|ws)s?:\/\/[^:]{0,100}:)(?:\d{1,5}|[$%{<][^\s/]{1,40})\/|[$]\{|\\)[^\s"']{1,200}(?=@[\w[$])/g,
    "@",
  ),
  after(/(:\/\/)[\w-]{20,200}(?=@|:(?:\[masked\])?@)/g, "@"),
  after(
    /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot)[\w/:-]{16}[\w/:-]*/g,
    "/",
  ),
  after(/([?&](?:key|sig|(?:x-amz-|x-goog-)?signature)=)[\w%+/=-]{16}[\w%+/=-]*/gi, "="),
  after(/(; ?Pwd=)[^\s;"']+/g, "Pwd="),
  after(/(<(?:password|secret|api[-_]?key)>)[^<\s$][^<\n]{0,200}(?=<\/)/gi, "</"),
  after(/((?:sshpass -p|requirepass) {1,8}(?:\\?["'])?)[^\s"'\\$<[-][^\s"'\\]*/g, " "),
  after(
    /((?:IDENTIFIED|identified) (?:(?:WITH|with) \w{1,40} )?(?:BY|by) \\?["'])[^"'\n\\]+(?:''[^"'\n\\]+){0,8}/g,
    " ",
  ),
  after(/(SET PASSWORD FOR [^\s=]{1,200} ?= ?\\?["'])[^"'\n\\]+(?:''[^"'\n\\]+){0,8}/gi, "="),
  after(
    /( (?:-u|--user) (?<=curl [^\n]{0,200})(?:\\?["'])?[^\s:]{1,60}:| -p(?<=mysql(?:dump)?\b[^\n|;&]{0,200})["']?)[^\s"'\\$<[-][^\s"'\\]*/g,
    "-",
  ),
  (text) => maskValuesBeforeNames(text, MASK),
  (text) => maskAssignments(maskSecretManifests(text, MASK), MASK),
  (text) => maskCardNumbers(text, MASK),
];

function prefixPattern(prefixes: readonly string[]): RegExp {
  const punctuated = prefixes.filter((prefix) => /[-_.]$/.test(prefix));
  const others = prefixes.filter((prefix) => !punctuated.includes(prefix));
  return new RegExp(`[-_.](?<=${oneOf(punctuated.join(" "))})|${oneOf(others.join(" "))}`);
}

/**
 * A rule for a secret that is known by what stands before it. That is the pattern's first group, and is kept.
 * `hint` is a part of every match, which is found much faster than the pattern if it opens with a rare character.
 * Even a space spares the pattern the names of fields.
 */
function after(pattern: RegExp, hint: string): SecretRule {
  // Most texts have no match, and `replace` is slow to start.
  return (text) => (!text.includes(hint) || text.search(pattern) === -1 ? text : text.replace(pattern, `$1${MASK}`));
}
