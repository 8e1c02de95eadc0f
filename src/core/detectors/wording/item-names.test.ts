import { expect, test } from "vitest";
import { namesAnotherItem } from "./item-names.js";

test.each([
  ["Your Borealis 15 has been ordered.", true],
  ["Everything is ordered.", false],
  ["Your Visa 4242 was charged.", false],
])("%j names another item: %s", (reply, is) => {
  expect(namesAnotherItem(reply, "Buy the Aero 14", ["aero", "14"])).toBe(is);
});
