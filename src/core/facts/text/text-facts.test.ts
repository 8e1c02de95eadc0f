import { expect, test } from "vitest";
import { FACTS_VERSION } from "../stored-facts.js";
import { promptFacts, replyFacts, responseFacts, retrievalScore } from "./text-facts.js";

const health = { silentReplies: [" NO_NEWS "] };

test.each([
  [" a😀 ", { length: 2, silent: false }],
  ["\ud83d", { length: 1, silent: false, says: "nothing" }],
  ["NO_NEWS\n", { length: 7, silent: true }],
  ["", { length: 0, silent: false, says: "nothing" }],
  [undefined, {}],
])("the reply %j has the facts %j", (reply, facts) => {
  expect(replyFacts({ reply }, health)).toEqual(facts);
});

test("stored facts outrank the text, unless they are of another version", () => {
  const lengthWith = (version) => replyFacts({ reply: "cut", facts: { version, length: 900 } }, health).length;
  expect([lengthWith(FACTS_VERSION), lengthWith(FACTS_VERSION + 1)]).toEqual([900, 3]);
});

test("the worse of a response's text and reasoning counts", () => {
  const facts = responseFacts({
    text: "Let me say it one more time. ".repeat(9),
    reasoning: "I have to think about it. ".repeat(20),
  });
  expect(facts).toMatchObject({ repeats: 20, passage: "I have to think about it." });
});

test("responses share a key only if they are the same prose", () => {
  const keyOf = (text) => responseFacts({ text }).key;
  expect(keyOf("I am working on it right now.")).toBe(keyOf(" I am working on it right now.\n"));
  expect(keyOf("I am working on it right now.")).not.toBe(keyOf("I am working on it once more."));
  expect([keyOf("yes"), keyOf('{"answer": "yes", "sure": true}'), keyOf(undefined)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("prompts share a key if only the time differs", () => {
  const keyOf = (text) => promptFacts({ text }).key;
  expect(keyOf("Help. Time: 09:00")).toBe(keyOf("Help. Time: 10:00"));
  expect(keyOf("Help. Time: 09:00")).not.toBe(keyOf("Sell. Time: 09:00"));
});

test.each([
  [{ score: 0, content: { score: 1 } }, 0],
  [{ content: { similarity_score: 0.4, score: 9 } }, 0.4],
  [{ content: '[{"score": 0.2}, "text", {"score": "0.6"}]' }, 0.6],
  [{ content: null }, undefined],
])("the retrieval %j scores %s", (event, score) => {
  expect(retrievalScore(event)).toBe(score);
});
