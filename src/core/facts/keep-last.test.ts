import { expect, test, vi } from "vitest";
import { keepLast } from "./keep-last.js";

test("reads again only when an argument has changed", () => {
  const read = vi.fn((text: string, times: number) => text.repeat(times));
  const repeated = keepLast(read);
  expect([repeated("a", 2), repeated("a", 2), repeated("a", 3), repeated("b", 3)]).toEqual(["aa", "aa", "aaa", "bbb"]);
  expect(read).toHaveBeenCalledTimes(3);
});

test("does not hold on to a long text", () => {
  const read = vi.fn((text: string) => text.length);
  const lengthOf = keepLast(read);
  const long = "a".repeat(100_000);
  expect([lengthOf(long), lengthOf(long)]).toEqual([100_000, 100_000]);
  expect(read).toHaveBeenCalledTimes(2);
});

test("keeps two answers, for an agent that goes back and forth", () => {
  const read = vi.fn((text: string) => text.toUpperCase());
  const upper = keepLast(read);
  expect([..."ababcab"].map((text) => upper(text)).join("")).toBe("ABABCAB");
  expect(read.mock.calls.map(([text]) => text).join("")).toBe("abcab");
});
