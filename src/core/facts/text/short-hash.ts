const DIGITS = "0123456789abcdefghijklmnopqrstuv";

/**
 * Four characters for a word, none of them a capital. They are so few that the stored hash of a secret matches
 * countless other texts too. It is FNV-1a, which for one word costs a fraction of `hashJson`.
 */
export function shortHash(word: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash ^ word.charCodeAt(index), 0x01000193);
  hash ^= hash >>> 16;
  const digit = (shift: number): string => DIGITS.charAt((hash >>> shift) & 31);
  return digit(0) + digit(5) + digit(10) + digit(15);
}
