import { expect, test } from "vitest";
import { RequestMemory, SMALL_CLAIM } from "./request-memory.js";

test("what a large request has reserved stays its own when small ones fill the rest", () => {
  const memory = new RequestMemory(4 * SMALL_CLAIM);
  const large = {};
  memory.reserve(large, 2 * SMALL_CLAIM);
  for (const small of [{}, {}]) memory.claim(small, SMALL_CLAIM);
  memory.claim(large, SMALL_CLAIM);
  memory.claim(large, SMALL_CLAIM);
  expect(() => memory.claim(large, 1)).toThrow("too much at once");
  memory.release(large);
  for (const small of [{}, {}]) memory.claim(small, SMALL_CLAIM);
  expect(() => memory.claim({}, 1)).toThrow("too much at once");
});
