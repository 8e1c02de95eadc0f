import { expect, test } from "vitest";
import { remember, slide } from "./bounded.js";

test("a full map forgets the key that was set longest ago", () => {
  const map = new Map();
  for (const key of "abcad") remember(map, key, true, 3);
  expect([...map.keys()]).toEqual(["c", "a", "d"]);
});

test("a window that shrinks keeps its newest entries", () => {
  const window = [1, 2, 3, 4];
  slide(window, 5, 2);
  expect(window).toEqual([4, 5]);
});
