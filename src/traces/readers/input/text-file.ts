import { readFileSync } from "node:fs";
import { encodingOf, textDecoder } from "./text.js";

/** A small file's text, however it was encoded and whatever its line ends. */
export function readTextFile(path: string): string {
  const bytes = readFileSync(path);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: old editors pad a file with these
  return textDecoder(encodingOf(bytes))(bytes, true).replace(/(?<![\0\x1a])[\0\x1a]+\n?$/, "");
}
