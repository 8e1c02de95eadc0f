import { expect, test } from "vitest";
import { call, detectorTable, end, play, start, times } from "../../../test/scenario.js";

const passage = "I should look at the file once more. ";
const says = (text, fields = {}) => ({ type: "model_response", text, ...fields });
const withoutText = { capture: "none" };

detectorTable("text_loop", {
  fires: [
    {
      name: "on the eighth round of a passage",
      script: [start(), says(passage.repeat(8))],
      findings: [{ severity: "medium", step: 2, count: 8, evidence: { passage: passage.trim(), repeats: 8 } }],
    },
    { name: "in the reasoning", script: [says("Done.", { reasoning: passage.repeat(20) })] },
    {
      name: "once when the reply is the same text",
      script: [says(passage.repeat(9)), end({ reply: passage.repeat(9) })],
    },
    {
      name: "in a reply that no response holds",
      script: [says("Let me see what I can do."), end({ reply: passage.repeat(9) })],
    },
    {
      name: "in a text too long to be stored whole",
      script: [says(passage.repeat(2000))],
      findings: [{ count: 2000 }],
    },
    {
      name: "once on the eighth and later responses with one text",
      script: times(10, () => says(passage)),
      findings: [{ step: 8, count: 10 }],
    },
    {
      name: "on such responses when their text is not kept",
      config: withoutText,
      script: times(8, () => says(passage)),
    },
    {
      name: "at a lower threshold",
      config: { detectors: { text_loop: { minRepeats: 3 } } },
      script: times(3, () => says(passage)),
    },
  ],
  quiet: [
    { name: "on seven rounds", script: [says(passage.repeat(7))] },
    { name: "on seven responses with one text", script: times(7, () => says(passage)) },
    { name: "on a table", script: [says("| pending | not started |\n".repeat(40))] },
    { name: "on a list", script: [says("- Waiting for review.\n".repeat(40))] },
    { name: "on code", script: [says(`\`\`\`\n${`${passage}\n`.repeat(40)}\`\`\``)] },
    { name: "when calls stand between the responses", script: times(9, (n) => [says(passage), call("read", { n })]) },
    {
      name: "when a person speaks between them",
      script: times(9, () => [says(passage), { type: "user_message", text: "again" }]),
    },
    {
      name: "on a classifier's labels",
      script: [times(9, () => says("not spam")), times(9, () => says('{"label": "not spam", "sure": true}'))],
    },
    {
      name: "when responses differ only in the middle",
      script: times(9, (n) => says(`${passage.repeat(2)}Item ${n}. ${passage.repeat(2)}`)),
    },
    {
      name: "on different responses whose text is not kept",
      config: withoutText,
      script: times(9, (n) => says(`${passage}Part ${n}.`)),
    },
  ],
});

test("a loop is nudged", () => {
  expect(play([says(passage.repeat(8))]).verdicts).toEqual(["nudge"]);
});
