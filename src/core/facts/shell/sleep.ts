import { parseDuration } from "../../events/duration.js";
import { isObject, type Json } from "../../events/json.js";
import { wordsOf } from "../text/words.js";

/** By the last word of a field's name, as in `delay_ms`. */
const SECONDS_PER_UNIT: readonly [RegExp, number][] = [
  [/^(?:ms|millis|milliseconds)$/, 0.001],
  [/^(?:mins?|minutes)$/, 60],
  [/^(?:s|secs?|seconds|duration|time|delay)$/, 1],
];
/** A script that does nothing but sleep. */
const PYTHON_SLEEP = /^(?:(?:import time|from time import sleep)[;\n] ?)?(?:time\.)?sleep\(([\d.]{1,12})\)[;\n]?$/;

/** How long a tool that sleeps was asked to. A timeout is only an upper bound, so it does not count. */
export function statedSeconds(args: Json | undefined): number {
  if (!isObject(args)) return parseDuration(args) ?? 0;
  for (const [field, value] of Object.entries(args)) {
    const words = wordsOf(field.slice(0, 40));
    const factor = SECONDS_PER_UNIT.find(([unit]) => unit.test(words.at(-1) ?? ""))?.[1];
    const length = factor === undefined || /^(?:timeout|max)$/.test(words[0] ?? "") ? undefined : parseDuration(value);
    if (length !== undefined) return length * (factor ?? 1);
  }
  return 0;
}

/** How long a script sleeps that does nothing else. */
export function scriptSleepSeconds(script: Json | undefined): number {
  return (typeof script === "string" && parseDuration(PYTHON_SLEEP.exec(script)?.[1])) || 0;
}

/** How long one command of a shell line sleeps. */
export function commandSleepSeconds(program: string, args: readonly string[]): number {
  if (program.startsWith("python")) return scriptSleepSeconds(args[1]);
  if (program.length < "sleep".length || !/^(?:start-)?sleep$/i.test(program)) return 0;
  const total = args.reduce((sum, arg) => sum + (parseDuration(arg) ?? 0), 0);
  return /^-m/i.test(args[0] ?? "") ? total / 1000 : total;
}
