import { expect, it } from "vitest";
import { SeenRecords } from "./seen-records.js";

it("remembers the latest keys and forgets the oldest", () => {
  const seen = new SeenRecords(2);
  expect([..."abacde"].map((key) => seen.isNew(key))).toEqual([true, true, false, true, true, true]);
  expect([..."dca"].map((key) => seen.isNew(key))).toEqual([false, false, true]);
});
