import { expect, test } from "vitest";
import { revokedProxy } from "../../../test/awkward-values.js";
import { messageOf, printable, printableJson } from "./printable.js";

const TRICKY = "é😀\n\u001b[2J\u009b\u202e";

test("what could drive a terminal or forge a line is spelt out", () => {
  expect(printable(TRICKY)).toBe("é😀\\u000a\\u001b[2J\\u009b\\u202e");
});

test("printable JSON still has the same value", () => {
  const json = printableJson({ text: TRICKY });
  expect(json).toBe(printable(json));
  expect(JSON.parse(json)).toEqual({ text: TRICKY });
});

test("whatever was thrown has a message", () => {
  const thrown = [new Error("no"), "no", undefined, revokedProxy()];
  expect(thrown.map(messageOf)).toEqual(["no", "no", "undefined", "an error that cannot be shown"]);
});
