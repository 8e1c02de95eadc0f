/** An opening, what follows it over and over, and an end that spoils the match. */
type Recipe = readonly [opening: string, repeated: string, end: string];

/** Texts that make a careless pattern start a match everywhere, or keep one going that then fails. */
const RECIPES: Record<string, Recipe> = {
  "one word": ["", "a", "!"],
  "one number": ["", "1", "x"],
  "white space": ["x", " \t", "x"],
  "empty lines": ["x", "\n", "x"],
  "open brackets": ["", '[{"a":', "]"],
  "quotes and backslashes": ['password="', "\\\"'\\", ""],
  "halves of secrets": ["", "token= sk-eyJ://a:-----BEGIN curl -u Bearer ", ""],
  "names of secrets": ["kind: Secret ", "keykeykey_token is auth: name: pass , data: 4111 1111 ", ""],
  "settings within settings": ["", "a_key=a", ""],
  "open colour codes": ["", "\u001b]\u001b[1;", ""],
  "halves of times and paths": ["", "2026-01-01T00:0 took 1.1. pid /tmp/", ""],
  "halves of test summaries": ["", "1 passed, 1 failed \nRan 1 tests\nTests: \nok \nFAIL ", ""],
  "open shell syntax": ["cat <<E ", "E $(a\\ -", ""],
  "claims without a stop": ["", "all tests pass and I sent the order not error ", ""],
  "near repeats": ["", `${"The same again. ".repeat(12)}\`\`\`x\n`, ""],
  "wide characters": ["", "é😀aB\ud800\u00a0", ""],
};

export const AWKWARD_TEXTS = Object.keys(RECIPES);

export function awkwardText(name: string, length: number): string {
  const [opening, repeated, end] = RECIPES[name] ?? ["", name, ""];
  // Joined, since `+` gives a string in pieces, which the first rule to read it would have to put together.
  return [opening, repeated.repeat(length / repeated.length), end, ""].join("");
}
