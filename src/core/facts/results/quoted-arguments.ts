import { hashJson } from "../../events/hash.js";
import type { Json } from "../../events/json.js";
import { withoutWeakSecrets } from "../../events/secrets/fingerprints.js";
import { bothEnds } from "../text/words.js";

/** A sealed call keeps this much of its arguments, so a replay finds the same words. */
const PREVIEW_CHARS = 200;
/** A longer text with spaces is content, such as a file's, whose words stand in an error only by chance. */
const MAX_PHRASE_CHARS = 60;
const ERROR_CHARS = 500;
const JSON_VALUE = /(?<=[:,[])(?:"((?:[^"\\]|\\.)*)(?:"(?!:)|$)|-?\d+)/g;
const WORD = /[\p{L}\p{N}]+/gu;

/** Stands for the words of a call's arguments. Each has only 16 bits, which are too few to tell what the word was. */
export function argumentWords(argsPreview: string): number[] {
  const preview = String(withoutWeakSecrets(argsPreview)).slice(0, PREVIEW_CHARS);
  const values = preview.startsWith("{")
    ? [...preview.matchAll(JSON_VALUE)].flatMap(([whole, text = whole]) =>
        text.length > MAX_PHRASE_CHARS && /\s/.test(text) ? [] : text,
      )
    : [preview];
  return values.flatMap((value) => value.match(WORD) ?? []).map(shortHash);
}

/** Equal for errors that differ only in what they quote of their calls' arguments. */
export function hashWithoutArguments(error: Json, words: readonly number[], isDenial: boolean): string {
  const quoted = new Set(words);
  const chunks = bothEnds(typeof error === "string" ? error : JSON.stringify(error), ERROR_CHARS).split(
    /(?:[\s"'`]|\\n)+/,
  );
  // A path may lie beyond the preview. That it is the argument is a safe guess only if access to it was denied.
  const isQuoted = (chunk: string): boolean =>
    (isDenial && /\w[/\\.]\w/.test(chunk)) || (chunk.match(WORD) ?? []).some((word) => quoted.has(shortHash(word)));
  return hashJson(chunks.filter((chunk) => /[\p{L}\p{N}]/u.test(chunk) && !isQuoted(chunk)));
}

function shortHash(word: string): number {
  let hash = 0;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash ^ word.charCodeAt(index), 0x9e3779b1);
  return hash >>> 16;
}
