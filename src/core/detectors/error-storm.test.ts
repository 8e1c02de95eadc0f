import { expect, test } from "vitest";
import { call, detectorTable, end, play, start, times, wait } from "../../../test/scenario.js";

const errors = (count: number) =>
  times(count, (n) => ({ type: "error", message: `429 Too Many Requests (req_${n}a)` }));
const answer = { type: "model_response", text: "Here it is." };

detectorTable("error_storm", {
  fires: [
    { name: "on the tenth error", script: errors(10), findings: [{ steps: [1, 10], count: 10 }] },
    { name: "once for a long storm", script: errors(60), findings: [{ count: 60 }] },
    { name: "again after an answer", script: [errors(10), answer, errors(10)], findings: [{}, {}] },
    { name: "past responses that failed", script: times(10, () => [{ ...answer, finishReason: "error" }, errors(1)]) },
    { name: "under capture: none", config: { capture: "none" }, script: errors(10) },
  ],
  quiet: [
    { name: "on retries that get through", script: [times(9, (n) => [errors(1), wait(2 ** n)]), answer] },
    { name: "on errors between answers", script: times(5, () => [errors(4), answer]) },
    { name: "on errors between calls", script: times(20, (n) => [call("import_row", { n }), errors(1)]) },
  ],
});

test.each(["masked", "none"])("a storm and the runs that it fails are one incident, with capture: %s", (capture) => {
  const failing = [start(), errors(10), end({ status: "error", error: "429 Too Many Requests (req_77a)" })];
  const { findings } = play(
    times(10, () => failing),
    { config: { capture } },
  );
  expect(new Set(findings.map(({ type }) => type))).toEqual(new Set(["error_storm", "high_error_rate"]));
  expect(new Set(findings.map(({ incident }) => incident)).size).toBe(1);
});
