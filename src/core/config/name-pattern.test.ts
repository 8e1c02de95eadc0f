import { expect, test } from "vitest";
import { fitsPattern } from "./name-pattern.js";

test.each([
  ["get_*", "get_order", true],
  ["get_*", "get_", true],
  ["get_*", "forget_it", false],
  ["*__send*", "mcp__mail__send_draft", true],
  ["shop-?", "shop-1", true],
  ["shop-?", "shop-12", false],
  ["a.b(c)", "a.b(c)", true],
  ["a.b", "axb", false],
  ["*a*a*a*a*a*a*a*a*b", "a".repeat(200), false],
])("%s on %s is %s", (pattern, name, expected) => expect(fitsPattern(pattern, name)).toBe(expected));
