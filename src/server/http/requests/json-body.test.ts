import { expect, onTestFinished, test, vi } from "vitest";
import { TooDeepError } from "../../../core/events/json.js";
import { parseEventBatch } from "./event-batch.js";
import { parseBodyJson } from "./json-body.js";

const nested = (depth: number, inner = "") => `${"[".repeat(depth)}${inner}${"]".repeat(depth)}`;
const LONG_TEXT = JSON.stringify('[{\\"'.repeat(100_000));

test("a long text may be as deep as the limit and no deeper, whatever its strings hold", () => {
  expect(parseBodyJson(nested(5, LONG_TEXT), 5)).toEqual(JSON.parse(nested(5, LONG_TEXT)));
  expect(() => parseBodyJson(nested(6, LONG_TEXT), 5)).toThrow(TooDeepError);
});

const good = '{"type":"heartbeat"}';
const deep = `{"args":${nested(200_000)}}`;

test.each([
  ["an item", `[${good},${deep},${good}]`, TooDeepError],
  ["a line", `${good}\n${deep}\n${good}`, TooDeepError],
  ["a line that never closes", `${good}\n${"[".repeat(400_000)}\n${good}`, SyntaxError],
])("%s that is too deep is never built, and is lost alone", (_, body, kind) => {
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  const inputs = parseEventBatch(body, 200, () => {});
  expect(inputs).toEqual([{ type: "heartbeat" }, expect.any(kind), { type: "heartbeat" }]);
  expect(Math.max(...parse.mock.calls.map(([text]) => text.length))).toBeLessThan(1000);
});
