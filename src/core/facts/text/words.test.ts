import { expect, test } from "vitest";
import { anyOf, bothEnds, verbStem, without, wordsOf } from "./words.js";

test.each(["sendSmsNow", "send_sms_now", "Send SMS now!", "send-sms.now", "sendSMSNow"])(
  "%j has three words",
  (name) => {
    expect(wordsOf(name)).toEqual(["send", "sms", "now"]);
  },
);

test.each([
  ["purchase", "purchases purchased purchasing"],
  ["buy", "buys buying bought"],
  ["pay", "pays paying paid"],
  ["send", "sends sending sent resend resending"],
  ["cancel", "cancels canceled cancelled cancelling"],
  ["transfer", "transfers transferred transferring"],
  ["notify", "notifies notified"],
])("the forms of %s share its stem", (verb, forms) => {
  expect(new Set(forms.split(" ").map(verbStem))).toEqual(new Set([verbStem(verb)]));
});

test.each([
  ["sender", "send"],
  ["payload", "pay"],
  ["buyer", "buy"],
  ["removable", "remove"],
])("%s is no form of %s", (word, verb) => {
  expect(verbStem(word)).not.toBe(verbStem(verb));
});

test("only a long text loses its middle", () => {
  expect([bothEnds("abcd", 2), bothEnds("abcde", 2)]).toEqual(["abcd", "ab\nde"]);
});

test("phrases match as whole words in any case, and can be taken out", () => {
  const phrases = anyOf("pay|no errors?");
  expect(["PAY now", "payload", "repay"].map((text) => phrases.test(text))).toEqual([true, false, false]);
  expect(wordsOf(without(phrases, "No error, pay, and no errors here"))).toEqual(["and", "here"]);
});
