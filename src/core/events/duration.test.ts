import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "./duration.js";

test.each([
  ["90s", 90],
  ["10m", 600],
  ["1h30m", 5400],
  [" 1 hour 30 minutes ", 5400],
  ["1.5H", 5400],
  ["250ms", 0.25],
  ["1w1d", 691_200],
  ["45", 45],
  [0, 0],
])("%j is %d seconds", (written, seconds) => {
  expect(parseDuration(written)).toBe(seconds);
});

test.each(["", "soon", "1month", "1h30", "-5s", "1:30", "5s later", -1, 1 / 0, null])(
  "%j is no duration",
  (written) => {
    expect(parseDuration(written)).toBeUndefined();
  },
);

test("a duration is shown in its two largest units", () => {
  const shown = [0.25, 59, 60, 90, 3599.7, 5430, 90_000].map(formatDuration);
  expect(shown).toEqual(["0.3s", "59s", "1m", "1m30s", "1h", "1h30m", "1d1h"]);
});
