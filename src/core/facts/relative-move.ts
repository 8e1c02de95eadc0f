import type { Json } from "../events/json.js";
import { wordsOf } from "./text/words.js";

/** These are matched against words in lower case, with one space between them. */
const MOVE =
  /\b(?:(?:scroll|swipe)(?! to\b| into\b)|wheel|undo|redo|zoom (?:in|out)|page (?:up|down)|(?:next|previous|prev) (?:page|item|slide|frame)|step (?:over|into|in|out|forward)|(?:go|navigate|move|turn) (?:back|forward|left|right|up|down))\b/;
const KEY_PRESS = /\b(?:keys?|press|keypress|keyevent|hotkey|keyboard)\b/;
const MOVING_KEY = /\b(?:tab|up|down|left|right|page ?(?:up|down)|back ?space|delete)\b/;
const CLICK = /\b(?:click|tap)\b/;
const MOVING_BUTTON = /\b(?:next|previous|(?:load|show) more)\b/;
/** A longer text is a script or prose, and a word in it proves nothing. */
const MAX_CHARS = 120;

/** What a name says: "move" if the call is a move, or a pattern that its arguments must match for it to be one. */
export type MoveName = "move" | RegExp | undefined;

export function readMoveName(words: string): MoveName {
  if (MOVE.test(words)) return "move";
  return KEY_PRESS.test(words) ? MOVING_KEY : CLICK.test(words) ? MOVING_BUTTON : undefined;
}

/**
 * Whether a call moves on from wherever the last one ended, as scrolling and the Tab key do. Its result is the same
 * each time, but its effect is not. `operation` is a command line, or the argument that names what a tool is to do.
 */
export function isRelativeMove(named: MoveName, operation: Json | undefined, args: Json | undefined): boolean {
  const meant = named ?? (isShort(operation) ? readMoveName(plainWords(operation)) : undefined);
  if (meant === undefined || meant === "move") return meant === "move";
  return valuesIn(args)
    .flatMap(valuesIn)
    .flatMap(valuesIn)
    .some((value) => isShort(value) && meant.test(plainWords(value)));
}

function valuesIn(value: Json | undefined): (Json | undefined)[] {
  return typeof value === "object" && value !== null ? Object.values(value) : [value];
}

function isShort(value: Json | undefined): value is string {
  return typeof value === "string" && value.length <= MAX_CHARS;
}

function plainWords(text: string): string {
  return wordsOf(text).join(" ");
}
