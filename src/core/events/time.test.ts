import { expect, test } from "vitest";
import { formatTime, parseTime } from "./time.js";

const NINE = Date.UTC(2026, 2, 2, 9);

test.each([
  "2026-03-02T09:00:00Z",
  "2026-03-02t09:00:00.000000z",
  "2026-03-02T10:30:00+01:30",
  "2026-03-02T04:00:00-0500",
  "2026-03-02T10:00:00+01:00[Europe/Paris]",
  "2026-03-02 09:00:00,000",
  "2026-03-02 09:00:00 +0000 UTC",
  "2026/03/02 9:00 AM",
  "20260302T090000Z",
  "Mon, 02 Mar 2026 09:00:00 GMT",
  "March 2, 2026 09:00",
  NINE / 1000,
  `${NINE / 1000}`,
  NINE,
  NINE * 1000,
  NINE * 1e6,
  new Date(NINE),
])("%s is nine o'clock UTC", (written) => {
  expect(parseTime(written)).toBe(NINE);
});

test("fractions are kept to the millisecond", () => {
  expect(parseTime(NINE / 1000 + 0.25)).toBe(NINE + 250);
  expect(formatTime(parseTime("2026-03-30T09:00:00.123456Z"))).toBe("2026-03-30T09:00:00.123Z");
});

test.each([
  "03/02/2026",
  "2026-02-30T09:00:00Z",
  "2026-03-02T25:00:00Z",
  "yesterday",
  "market 2026",
  "",
  -1,
  1e30,
  Number.NaN,
  new Date(Number.NaN),
  true,
])("%s is no time", (written) => {
  expect(parseTime(written)).toBeUndefined();
});
