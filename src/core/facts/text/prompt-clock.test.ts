import { expect, test } from "vitest";
import { withoutClock } from "./prompt-clock.js";

test.each([
  ["Current time: 09:00", "Current time: 09:07"],
  ["Today's date is March 2, 2026.", "Today's date is March 3, 2026."],
  ["Today is Monday, 2 March 2026.", "Today is Tuesday, 3 March 2026."],
  ["It is 9:00 AM on Monday.", "It is 2:15 PM on Tuesday."],
  ["<current_date>2026-03-02</current_date>", "<current_date>2026-03-03</current_date>"],
  ["current_time=1772442000", "current_time=1772442420"],
  ['{"currentDate": "2026-03-02"}', '{"currentDate": "2026-03-03"}'],
  ["Generated at Mon Mar  2 09:00:00 UTC 2026", "Generated at Tue Mar  3 10:00:00 UTC 2026"],
  ["Date: Mon, 02 Mar 2026", "Date: Tue, 03 Mar 2026"],
  ["[2026-03-02 09:00] You are a helper.", "[2026-03-02 09:05] You are a helper."],
  ["Today is March 2nd.", "Today is March 3rd."],
  ["As of 03/02/2026 you serve the EU shop.", "As of 03/03/2026 you serve the EU shop."],
  ["## Current date\n2026-03-02", "## Current date\n2026-03-03"],
  ["Local time: 9am", "Local time: 10am"],
  ["Timestamp: 1772442000.123", "Timestamp: 1772442420.987"],
  ["Today: 2026/03/02", "Today: 2026/03/03"],
  ["Session started 09:00:01", "Session started 09:07:44"],
  ["The time is Monday, March 2, 2026 at 9:00 AM EST", "The time is Tuesday, March 3, 2026 at 10:30 PM EST"],
  ["Be brief.\n2026-03-02", "Be brief.\n2026-03-03"],
  ["now: 20260302T090000Z", "now: 20260302T090700Z"],
  ["Heute ist der 02.03.2026, 09:00 Uhr.", "Heute ist der 02.03.2026, 09:07 Uhr."],
  ["The current date and time is 2026-03-02 09:00:00 EST.", "The current date and time is 2026-03-02 09:31:12 EST."],
  ["Today's date: Mon Mar 02 2026", "Today's date: Tue Mar 03 2026"],
  ["Current UTC time: 2026-03-02T09:00:00.123456+00:00", "Current UTC time: 2026-03-02T09:00:04.923411+00:00"],
  ["Right now it's 9:05 pm.", "Right now it's 9:25 pm."],
  ["date=2 Mar 2026", "date=3 Mar 2026"],
  ["Time: 3/2/2026, 9:00:00 AM", "Time: 3/2/2026, 9:07:10 AM"],
  ["(last refreshed 09:00 UTC)", "(last refreshed 09:10 UTC)"],
  [
    "Now: Mon Mar 02 2026 09:00:00 GMT+0100 (Central European Standard Time)",
    "Now: Mon Mar 02 2026 09:09:00 GMT+0100 (Central European Standard Time)",
  ],
  ["Knowledge cutoff: 2024-06\nCurrent date: 2026-03-02", "Knowledge cutoff: 2024-06\nCurrent date: 2026-03-03"],
  ["today is monday, march 2", "today is tuesday, march 3"],
  ["unix_ms: 1772442000000", "unix_ms: 1772442099000"],
  ["Current date: 2026-03-02 (Monday)", "Current date: 2026-03-03 (Tuesday)"],
  ["当前时间:2026年3月2日 09:00", "当前时间:2026年3月2日 09:07"],
  ["Be brief.\r\n\r\nBe  kind. ", "Be brief.\nBe kind."],
])("%j and %j are one prompt", (one, other) => {
  expect(withoutClock(one)).toBe(withoutClock(other));
});

test.each([
  ["Refund up to $50.", "Refund up to $500."],
  ["The sale ends 2026-03-01.", "The sale ends 2026-04-01."],
  ["Support closes at 17:00.", "Support closes at 19:00."],
  ["The current deadline is 2026-03-01.", "The current deadline is 2026-05-01."],
  ["Today is Monday. Be brief.", "Today is Tuesday. Be thorough."],
  ["Ship by date: March 3, 2026", "Ship by date: March 9, 2026"],
  ["Today is 2026-03-02. The offer ends 2026-03-05.", "Today is 2026-03-02. The offer ends 2026-09-05."],
  ["The freeze starts 2026-03-02T09:00:00Z. Ask first.", "The freeze starts 2026-03-02T09:00:00Z. Never ask."],
  ["Call 1800555010 now for help.", "Call 1800555999 now for help."],
  ["Prompt v1.2.2025", "Prompt v1.3.2025 with tools"],
  ["Answer in English.", "Answer in French."],
  ["Today is 2026-03-02. Limit: 5 items.", "Today is 2026-03-02. Limit: 50 items."],
  ["Deploy only on Tuesday.", "Deploy only on Friday."],
  ["Submissions are due March 3, 2026.", "Submissions are due April 3, 2026."],
  ["Office hours: 9:00-17:00", "Office hours: 9:00-21:00"],
  ["Max response time: 30 seconds", "Max response time: 90 seconds"],
])("%j and %j differ", (one, other) => {
  expect(withoutClock(one)).not.toBe(withoutClock(other));
});

test("white space counts for nothing in a very long line either", () => {
  expect(withoutClock("tea \t ".repeat(20_000))).toBe("tea ".repeat(20_000).trim());
});
