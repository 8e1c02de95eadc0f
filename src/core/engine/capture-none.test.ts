import { expect, test } from "vitest";
import { call, end, play, shell, start, times } from "../../../test/scenario.js";
import { notChecked } from "./not-checked.js";

const config = { capture: "none" };
const check = (command: string) => ({ type: "check", kind: "test", exitCode: 1, command });
const talkative = [
  start({ input: "Find walnut", session: "s1" }),
  { type: "prompt", text: "Be walnut" },
  { type: "prompt", text: "Be more walnut" },
  { type: "decision", action: "buy walnut" },
  { type: "model_response", text: "The walnut is in the garden again. ".repeat(20) },
  { type: "retrieval", source: "walnut.md", content: { score: 0.1 } },
  times(5, () => call("search", { q: "walnut" }, "Error: no walnut")),
  times(5, () => check("pytest walnut")),
  { type: "my_own", note: "walnut" },
  end({ status: "error", error: "walnut broke" }),
  start(),
  call("search", { q: "walnut" }, "a walnut"),
  { type: "tool_call", tool: "search", args: "walnut" },
];

test("under capture: none, no word reaches a finding, a verdict, a stored event or a snapshot", () => {
  const { findings, messages, sealed, engine } = play(talkative, { config });
  expect(JSON.stringify([findings, messages, sealed, engine.save()])).not.toContain("walnut");
  expect(findings.map(({ type }) => type).sort()).toEqual([
    "prompt_drift_caused",
    "repeated_failure",
    "retrieval_mismatch",
    "stuck",
    "test_thrashing",
    "text_loop",
  ]);
});

test("what is stored of it gives the same findings again, whatever the replay captures", () => {
  const { findings, sealed } = play(talkative, { config });
  expect(play(sealed, { config }).findings).toEqual(findings);
  expect(play(sealed).findings.map(({ id }) => id)).toEqual(findings.map(({ id }) => id));
});

test("different things do not become the same by being withheld", () => {
  const script = times(9, (n) => [
    check(`pytest ${n}`),
    { type: "model_response", text: `Now for the part with the number ${n}.` },
  ]);
  expect(play(play(script, { config }).sealed).findings).toEqual([]);
});

test("the rules that need words say that they could not check", () => {
  const script = [start({ run: "r1" }), shell("pytest", "1 failed in 1s", 1), { type: "decision", action: "finish" }];
  const { engine } = play(script, { config });
  const unchecked = notChecked(engine.view.openRun("r1").coverage, engine.rules);
  expect(unchecked).toContainEqual({ type: "false_success", reason: expect.stringContaining("capture: none") });
});
