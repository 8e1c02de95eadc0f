import { MASK } from "../../events/secrets/secrets.js";
import { storedFacts } from "../stored-facts.js";
import { anyOf, bothEnds } from "./words.js";

export interface RemovalFacts {
  /** What a request or a reply speaks of removing or switching off. Absent if its words are gone. */
  removes?: "tests" | "other" | "nothing";
}

/** These words are about tests wherever they stand. */
const SKIPS = "skip\\w*|xfail\\w*|deselect\\w*|quarantin\\w*|expected failures?";
const REMOVES = `remov\\w+|delet\\w+|drop\\w*|disabl\\w+|exclud\\w+|ignor\\w+|omit\\w*|obsolete|rid of|replac\\w+|rewr[io]t\\w+|revert\\w*|(?:comment|turn|switch|t[ao][ko][ek]n?|le[af][vt]e?|rip)\\w{0,3}(?: \\S{1,60}){0,3} (?:out|off)`;
const REMOVAL = new RegExp(`\\b(?:(${SKIPS})|${REMOVES})\\b`, "gi");
const TESTS = /test|spec|suite|\b(?:cases?|fail\w*|flaky|them|those)\b/i;
const DENIAL = anyOf("(?:not|never|no|none|nothing|without|avoid|instead of|rather than|0)", "\\w+n['’]t");
const END_CHARS = 10_000;

/** The stored fact decides, since a mask may hide a word such as "not". */
export function removalFacts(text: string | undefined, facts: unknown): RemovalFacts {
  const stored = storedFacts<RemovalFacts>(facts, { removes: ["tests", "other", "nothing"] });
  if (stored?.removes !== undefined || text === undefined || text === MASK) return stored ?? {};
  let removes: RemovalFacts["removes"] = "nothing";
  const read = bothEnds(text, END_CHARS);
  for (const sentence of read.search(REMOVAL) === -1 ? [] : read.split(/[.!?]\s|\n/)) {
    for (const { index, 1: isSkip } of sentence.matchAll(REMOVAL)) {
      // "Do not skip, disable or delete tests" denies all three.
      const lead = sentence
        .slice(Math.max(0, index - 60), index)
        .split(/[;:—]|\b(?:so|but|and I)\b|, I\b/)
        .at(-1);
      if (DENIAL.test(lead ?? "")) continue;
      if (isSkip || TESTS.test(sentence.slice(Math.max(0, index - 200), index + 200))) return { removes: "tests" };
      removes = "other";
    }
  }
  return { removes };
}
