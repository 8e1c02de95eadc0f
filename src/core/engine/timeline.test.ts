import { expect, test } from "vitest";
import { noEffects } from "./effects.js";
import { ALLOW } from "./runs/guard.js";
import { Timeline } from "./timeline.js";

function filled(count: number, eventAt: (step: number) => object): Timeline {
  const timeline = new Timeline();
  for (let step = 1; step <= count; step++) {
    timeline.add({ event: eventAt(step), fate: "folded", step, effects: noEffects(), verdict: ALLOW });
  }
  return timeline;
}

test("of a long run it keeps both ends and the prompts, and counts the rest", () => {
  const { timeline, omittedEvents } = filled(10_000, (step) =>
    step === 5000 ? { type: "prompt", text: "new" } : { type: "heartbeat" },
  ).contents();
  expect(timeline.length).toBeLessThanOrEqual(2000);
  expect(timeline.length + omittedEvents).toBe(10_000);
  expect(timeline.map(({ step }) => step)).toEqual(expect.arrayContaining([1, 5000, 10_000]));
});

test("once it holds much, a large payload is masked and then cut, and a retrieval keeps its score", () => {
  const content = { text: "word ".repeat(60_000), score: 0.4, password: "opensesame" };
  const timeline = filled(8, () => ({ type: "retrieval", source: "notes", content }));
  const last = timeline.contents().timeline.at(-1)?.event;
  expect(timeline.chars).toBeLessThan(1_100_000);
  expect(last).toMatchObject({ score: 0.4, content: expect.stringMatching(/characters cut[\s\S]*\[masked\]/) });
});
