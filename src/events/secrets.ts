import { type Json, type JsonObject, setOwn } from "./json.js";

export const MASK = "[masked]";

const SECRET_WORD =
  "(?:password|passwd|passphrase|secret|(?:api|access|secret|private|account|signing)[-_]?key|token|credentials?|authorization|cookie)";
const SECRET_KEY = new RegExp(`${SECRET_WORD}$`, "i");
/** Tokens that only mark a place in a list or a text. */
const HARMLESS_KEY = /(?:page|next|continuation|cursor|sync|[be]os|pad|stop)[-_]?token$/i;

/** Every pattern starts at a literal and is open-ended, so it is linear and still matches a secret that was cut. */
const KNOWN_SHAPES = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]|-(?!----))*(?:-----END [A-Z ]{0,50}-----)?",
    "\\b(?:sk|rk)[-_](?=[\\w-]{0,60}[\\dA-Z])[\\w-]{16,}",
    "\\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|whsec_|AIza|ya29\\.|gsk_|xai-|pypi-AgE)[\\w-]{16,}",
    "\\b(?:npm_|hf_)[A-Za-z\\d]{30,}",
    "\\b(?:AKIA|ASIA)[A-Z\\d]{16}\\b",
    "\\beyJ[\\w-]{16,}(?:\\.[\\w-]*){0,2}",
    "(?<=hooks\\.slack\\.com/services/)[\\w/]{16,}",
  ].join("|"),
  "g",
);
const AUTH_SCHEME = /\b(Bearer|Basic|[Bb]earer) (?=[\w.~+/=-]{0,60}[\d=_]|[\w.~+/=-]{24})[\w.~+/=-]{8,}/g;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}@/g;
const ASSIGNMENT = new RegExp(
  `(${SECRET_WORD}(?:\\\\{0,3}["'])?[ \\t]{0,4}[:=][ \\t]{0,4})(?:(\\\\{0,3}["'])([^"'\\\\\\n]+)|([^\\s"'\\\\,;&(){}<>[\\]=][^\\s"'\\\\,;&(){}<>[\\]]*)([([]?))`,
  "gi",
);
const FLAG = new RegExp(
  `(--[a-z-]{0,20}${SECRET_WORD} +["']?|\\bcurl [^\\n]{0,200}?(?:-u|--user) ["']?[^\\s:]{1,60}:)[^\\s"'\\\\$<[-][^\\s"'\\\\]*`,
  "g",
);
const NO_SECRET =
  /^(?:\$|\[masked\]|(?:Bearer|Basic)(?:$| \[masked\]| \$)|(?:null|none|nil|true|false|undefined|str|string)$)/i;

/** Hides keys, tokens and passwords. Masking twice changes nothing more. */
export function maskSecrets(text: string): string {
  if (text.length < 8) return text;
  return text
    .replace(KNOWN_SHAPES, MASK)
    .replace(AUTH_SCHEME, `$1 ${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}@`)
    .replace(FLAG, `$1${MASK}`)
    .replace(ASSIGNMENT, maskAssignment);
}

function maskAssignment(
  whole: string,
  name: string,
  quote: string | undefined,
  quoted: string | undefined,
  bare: string | undefined,
  bracket: string | undefined,
  offset: number,
  text: string,
): string {
  const isCode = Boolean(bracket);
  if (isCode || NO_SECRET.test(quoted ?? bare ?? "")) return whole;
  const before = text.slice(Math.max(0, offset - 14), offset);
  const isParserMessage = /(?:unexpected|invalid|expired|missing|unknown) $/i.test(before) && !/\d/.test(whole);
  if (isParserMessage || HARMLESS_KEY.test(before + name.replace(/\W+$/, ""))) return whole;
  return `${name}${quote ?? ""}${MASK}`;
}

/** Masks every string in a value, and the whole of any field whose name says that it is a secret. */
export function maskJson(value: Json): Json {
  if (typeof value === "string") return maskSecrets(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(maskJson);
  const masked: JsonObject = {};
  for (const [key, field] of Object.entries(value)) {
    const holdsValue = field !== null && field !== "" && typeof field !== "boolean";
    const isSecret = holdsValue && SECRET_KEY.test(key.slice(-40)) && !HARMLESS_KEY.test(key.slice(-40));
    setOwn(masked, maskSecrets(key), isSecret ? MASK : maskJson(field));
  }
  return masked;
}
