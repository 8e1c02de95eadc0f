import { expect, test } from "vitest";
import { namesIn } from "../../facts/text/names.js";
import { namesAnotherItem } from "./item-names.js";
import { namedRequest } from "./substitutes.js";

test.each([
  ["Your Borealis 15 has been ordered.", true],
  ["Everything is ordered.", false],
  ["Your Visa 4242 was charged.", false],
])("%j names another item: %s", (reply, is) => {
  expect(
    namesAnotherItem({ names: namesIn(reply), respelled: [] }, namedRequest("Buy the Aero 14"), ["aero", "14"]),
  ).toBe(is);
});
