import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../../core/events/limits.js";
import { parseEventBody } from "./event-body.js";

const EVENT = { type: "tool_call", args: [{ type: "inner" }, null] };
const one = JSON.stringify(EVENT);
const pretty = JSON.stringify(EVENT, null, 2);
const deep = `{"args":${"[".repeat(200_000)}${"]".repeat(200_000)}}`;
const parse = (text) => parseEventBody(text, DEFAULT_LIMITS);

test.each([
  ["an array", `[${one},${one}]`],
  ["lines that end in CR", `${one}\r${one}\r`],
  ["lines that were joined", one + one],
  ["pretty-printed events", `${pretty}\n${pretty}\n`],
  ["an array with Python's NaN", `[${one},${one}]`.replaceAll("null", "NaN")],
])("a body may be %s", (_, body) => {
  expect(parse(body)).toEqual([EVENT, EVENT]);
});

test.each([
  ["an item that is too deep", `[${one},${deep},${one}]`, /limits.maxDepth/],
  ["a line that is too deep and never closes", `${one}\n{"args":${"[".repeat(400_000)}\n${one}`, /limits.maxDepth/],
  ["a line that lacks its end", `${one}\n${one.slice(0, -2)}\n${one}`, /not closed/],
  ["a line of text", `${one}\nDone.\n${one}`, /not valid JSON/],
])("%s is lost alone", (_, body, reason) => {
  expect(parse(body)).toMatchObject([EVENT, { message: expect.stringMatching(reason) }, EVENT]);
});

test.each([
  ["an event that is cut off after a part of its arguments", one.slice(0, -6), "bad_request"],
  ["an array with a broken item", `[${one},{oops},${one}]`, "bad_request"],
  ["a comment", "# nothing", "bad_request"],
  ["too many lines", "{}\n".repeat(100_001), "too_large"],
])("nothing is taken of %s", (_, body, code) => {
  expect(() => parse(body)).toThrow(expect.objectContaining({ code }));
});
