import { anyOf } from "./words.js";

const MONTH =
  "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const WEEKDAY = "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs?)?|Fri|Sat(?:ur)?|Sun)(?:day)?";
const DATE = `\\d{4}年\\d\\d?月\\d\\d?(?:日(?= ?\\d))?|\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}|\\d\\d?/\\d\\d?/\\d\\d|${MONTH}\\.? ${DAY}(?![\\d:])|${DAY}[ -](?:of )?${MONTH}|${MONTH} \\d{4}`;
const ZONE = "(?: ?(?:Z|UTC|GMT|[ECMP][SD]?T|[CEW]ES?T|[BIJ]ST|AE[SD]T))?(?: ?[+-]\\d\\d:?\\d\\d)?";
const CLOCK = `(?:\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?(?: ?[AP]M)?|\\d\\d? ?[AP]M|20\\d{6}T\\d{6})${ZONE}`;
const UNIX_TIME = "1\\d{9}(?:\\d{3}|\\.\\d{1,9})?";
const PART = `(?:${DATE}|${CLOCK}|${WEEKDAY}|${UNIX_TIME})`;
/** A point in time, in all its parts: "Monday, March 2, 2026 at 9:00 AM EST". */
const MOMENT = new RegExp(`\\b${PART}(?:(?:,? (?:at |the |- |\\()?|[T_-])(?:${PART}|20\\d\\d)){0,5}\\b`, "gi");

const HAS_DATE = new RegExp(DATE, "i");
const HAS_CLOCK = new RegExp(CLOCK, "i");
const TELLS_THE_TIME = anyOf(
  "today|now|current(?:ly)?|date(?:time)?|time(?:stamp)?|day|clock|it is|it's|as of|started|updated|refreshed|generated|unix|epoch|ts",
);
const SETS_A_TERM = anyOf(
  "(?:deadline|due|until|by|before|after|ends?|closes?|opens?|expires?|expiry|starts?|cut-?off)(?:\\W{1,3}\\w{1,12}){0,2}\\W{0,4}$",
);

/** A prompt without its white space, and with the moments masked that only tell what time it is. */
export function withoutClock(prompt: string): string {
  return prompt
    .split("\n")
    .map((line) => singleSpaced(line.trim()))
    .filter((line) => line !== "")
    .map((line) => line.replace(MOMENT, (moment, at: number) => (isClock(moment, line, at) ? "<time>" : moment)))
    .join("\n");
}

/** Long lines are split in stretches, so that time stays linear: millions of live parts slow the garbage collector. */
function singleSpaced(line: string): string {
  // `\s{2,}` would overflow the stack on megabytes of white space, unless V8 has optimised the pattern.
  return line.replace(/.{1,20000}\s*/gs, (stretch) => stretch.split(/\s\s\s*|[^\S ]/).join(" "));
}

/** A date may be a deadline that changed, and an hour or a weekday is more often a rule than the time. */
function isClock(moment: string, line: string, at: number): boolean {
  const hasDate = HAS_DATE.test(moment);
  if ((hasDate && HAS_CLOCK.test(moment)) || line.length - moment.length <= 2) return true;
  const sentence =
    line
      .slice(Math.max(0, at - 40), at)
      .split(". ")
      .at(-1) ?? "";
  const lead = sentence.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
  return !SETS_A_TERM.test(lead) && (hasDate || lead === "[" || TELLS_THE_TIME.test(lead));
}
