import { expect, test } from "vitest";
import { call, detectorTable, play, times } from "../../../test/scenario.js";

const compactions = (count: number, between = (_n: number): object => []) =>
  times(count, (n) => [between(n), { type: "compaction" }]);
const longText = (n: number) => ({
  type: "model_response",
  text: times(12, (line) => `Chapter ${n} goes on with its line number ${line}.`).join(" "),
});
const readsBigFile = () => call("read_file", { path: "big.rs" }, "fn main() {}");

detectorTable("compaction_loop", {
  fires: [
    { name: "on the third in a row", script: compactions(3), findings: [{ steps: [1, 2, 3], count: 3 }] },
    { name: "past overflows", script: compactions(20, () => ({ type: "error", message: "prompt is too long" })) },
    { name: "when the same file fills the context each time", script: compactions(3, readsBigFile) },
    { name: "past the summaries", script: [readsBigFile(), compactions(3, longText)] },
  ],
  quiet: [
    { name: "on two", script: compactions(2) },
    { name: "with work between", script: compactions(9, (n) => call("read_file", { path: `${n}.rs` })) },
    { name: "on a long piece of writing", script: compactions(9, longText) },
    { name: "when a person speaks between", script: compactions(9, (n) => ({ type: "user_message", text: `${n}` })) },
  ],
});

test("the model is nudged", () => {
  expect(play(compactions(3)).verdicts).toEqual(["allow", "allow", "nudge"]);
});
