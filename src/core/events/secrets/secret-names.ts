const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

/** Every secret's name holds one of these. Most texts and names have none, which spares them the other patterns. */
export const NAME_STEM = oneOf("pass pwd secret token credential auth cookie key card cv[vc] stringdata dockerc");

/** How a name is read: what its value may look like, and whether the name alone is evidence enough. */
export type NameKind =
  /** Its value may hold spaces. */
  | "password"
  | "token"
  /** It holds several secrets, in brackets or in an indented block. */
  | "collection"
  /** It names harmless things too, as `key` and `auth` do, so the value must look like a secret. */
  | "doubtful";

const KEY = `${oneOf("api access secret private account signing encryption master subscription auth client license tls")}_?key`;
const PASS = `${oneOf("db mysql postgres pg redis smtp mail user admin root ssh store key")}_?(?:pass|pwd)`;
/** Words that may follow the name of a secret, and say which one it is or how it is written. */
const QUALIFIER = oneOf(String.raw`
  v?\d+ prod production live dev development test testing stage staging qa uat sandbox local ci old new prev previous
  current next primary secondary backup admin ro rw readonly eu us confirm confirmation value string binary data base
  b64 base64 json pem hash plain plaintext raw`);
/** Words that make a name one of something about a secret: `TOKEN_URL`, `PASSWORD_MIN_LENGTH`. */
const ABOUT_A_SECRET = oneOf(`
  file path dir url uri endpoint host port name names id ids arn ref type kind mode method header prefix suffix env var
  length len size min max limit count budget usage ttl timeout expiry expires expiration lifetime age days hours minutes
  seconds ms enabled required policy pattern regex re field label error version provider store manager region domain`);

/** In the order in which they are tried on a name in snake case. */
const KINDS: readonly (readonly [NameKind | undefined, RegExp])[] = [
  // These only mark a place in a list or a text, count for a model, or look something up.
  [undefined, /(?:page|next|continuation|cursor|sync|[be]os|pad|stop|max|first|_per)_?token$/],
  [
    undefined,
    new RegExp(
      `${oneOf("public pub publishable cache sort primary foreign partition range row object idempotency storage metadata")}_?key$`,
    ),
  ],
  ["password", new RegExp(`(?:password|passwd|passphrase|passcode|${PASS}|card_?(?:number|num|no)|(?:^|_)cv[vc])$`)],
  ["collection", new RegExp(`(?:secrets|credentials|passwords|${KEY}s|^string_?data)$`)],
  ["token", new RegExp(`(?:secret|token|credential|authorization|cookie|${KEY}|^docker(?:configjson|cfg))$`)],
  ["doubtful", /(?:[a-z\d]_key|(?:^|_)(?:auth|pass|pwd))$/],
];

const HAS_STEM = new RegExp(NAME_STEM, "i");
const QUALIFIERS = new RegExp(`(?:_${QUALIFIER}){1,3}$`);
const IS_ABOUT = new RegExp(`_${ABOUT_A_SECRET}(?:_|$)`);
/** In an environment variable, any words may follow these: `DB_PASSWORD_BILLING`. */
const VARIABLE = new RegExp(`^(.*(?:password|passwd|secret|_token|${KEY}))(_.*)$`);

/** A text that has many names most often has the same few over and over. */
const knownKinds = new Map<string, NameKind | undefined>();
const MAX_KNOWN_KINDS = 1000;

export function hasNameStem(text: string): boolean {
  return HAS_STEM.test(text);
}

export function kindOfName(name: string): NameKind | undefined {
  const ending = name.slice(-60);
  if (!hasNameStem(ending)) return undefined;
  if (knownKinds.size >= MAX_KNOWN_KINDS) knownKinds.clear();
  // The key is copied, since a slice would keep the whole of its text in memory.
  if (!knownKinds.has(ending)) knownKinds.set([...ending].join(""), kindOfEnding(ending));
  return knownKinds.get(ending);
}

function kindOfEnding(ending: string): NameKind | undefined {
  const words = ending
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Za-z]{3})(?=\d+$)|[-. ]/g, "_")
    .replace(/^_+/, "")
    .toLowerCase()
    .replace("base_64", "base64");
  const kind = kindOfWords(words) ?? kindOfWords(words.replace(QUALIFIERS, ""));
  if (!/^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(ending)) return kind;
  if (kind === "doubtful") return /_(?:pass|pwd)/.test(words) ? "password" : kind;
  const [, start, rest = ""] = VARIABLE.exec(words) ?? [];
  return kind ?? (start === undefined || IS_ABOUT.test(rest) ? undefined : kindOfWords(start));
}

function kindOfWords(words: string): NameKind | undefined {
  return KINDS.find(([, pattern]) => pattern.test(words))?.[0];
}

/** Whether a field of this name hides its value, which is needed only where the name leaves doubt. */
export function isSecretField(name: string, value: unknown): boolean {
  if (value === null || value === "" || typeof value === "boolean") return false;
  const kind = kindOfName(name);
  return kind === "doubtful" ? typeof value === "string" && looksLikeSecret(value) : kind !== undefined;
}

/** One word that mixes letters with digits, or that has capitals as irregular as base64's. No path or file name. */
export function looksLikeSecret(value: string): boolean {
  if (value.length < 8 || /\s|^[./~]|:\/\/|\.[a-z]{1,5}$/.test(value)) return false;
  return /[a-z]/i.test(value) && /\d|[a-z][A-Z]{2,9}[a-z]{1,2}[A-Z]|=$/.test(value);
}
