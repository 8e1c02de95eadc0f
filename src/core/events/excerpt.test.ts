import { expect, test } from "vitest";
import { FAKE_KEY, FAKE_PASSWORD } from "../../../test/fake-secrets.js";
import { counted, cut, excerpt } from "./excerpt.js";

test("an excerpt is one line without colour codes or links", () => {
  const text = "\n  \u001b[1;31mError:\u001b[0m\tno\r\n\u001b]8;;https://example.com\u0007file ";
  expect(excerpt(text)).toBe("Error: no file");
});

test("a secret is masked across the cut, a colour code or a line break", () => {
  expect(excerpt(`the key ${FAKE_KEY}`, 20)).toBe("the key [masked]");
  expect(excerpt(`password=\u001b[1m${FAKE_PASSWORD}`)).toBe("password=[masked]");
  expect(excerpt(`password:\n  ${FAKE_PASSWORD}`)).toBe("password: [masked]");
});

test("a cut keeps to its length and splits no character", () => {
  expect([cut("abcd", 4), cut("abcde", 4), cut("ab😀cd", 4)]).toEqual(["abcd", "abc…", "ab…"]);
});

test("counts read as English", () => {
  const shown = [counted(1, "call"), counted(1_234_567, "call"), counted(0, "reply", "replies")];
  expect(shown).toEqual(["1 call", "1,234,567 calls", "0 replies"]);
});
