const WORDS = "password passwd passphrase secret token credential credentials authorization cookie secret_key_base";
const BEFORE_KEY = "api access secret private account signing encryption master subscription auth";
const BEFORE_PASS = "db mysql redis smtp mail user admin ssh";

const oneOf = (words: string): string => `(?:${words.replaceAll(" ", "|")})`;

/** The end of a name whose value is a secret, as the source of a pattern. */
export const SECRET_WORD = `(?:${oneOf(WORDS)}|${oneOf(BEFORE_KEY)}[-_]?key|${oneOf(BEFORE_PASS)}[-_]?(?:pass|pwd))`;

const SECRET_NAME = new RegExp(`${SECRET_WORD}$`, "i");
/** Tokens that only mark a place in a list or a text, or that a model counts. */
const HARMLESS_NAME = /(?:page|next|continuation|cursor|sync|[be]os|pad|stop|max|first|[-_]per)[-_]?token$/i;

export function isSecretName(name: string): boolean {
  const ending = name.slice(-40);
  return SECRET_NAME.test(ending) && !HARMLESS_NAME.test(ending);
}
