import { setFlagsFromString } from "node:v8";
import { afterAll, expect, test } from "vitest";
import { awkwardText } from "../bench/speed/awkward-texts.js";
import { RULES } from "../bench/speed/text-rules.js";

// V8 stops optimising patterns in a process that has compiled many. Only then do some keep a stack entry for each
// character. A pattern is compiled at its first use, so the flag reaches all of them.
setFlagsFromString("--no-regexp-optimization");
afterAll(() => setFlagsFromString("--regexp-optimization"));

test.each(["one word", "white space"])(
  "no text rule overflows the stack on megabytes of %s",
  (name) => {
    const text = awkwardText(name, 4.5 * 2 ** 20);
    expect(() => /[^!]+/.test(text), "the text is too short to show an overflow").toThrow(RangeError);
    for (const [what, rule] of Object.entries(RULES)) expect(() => rule(text), what).not.toThrow();
  },
  120_000,
);
