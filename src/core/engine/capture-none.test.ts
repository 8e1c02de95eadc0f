import { expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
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
    "missing_approval",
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

const decide = (action: string) => ({ type: "decision", action });
const guardrail = (action: string, allowed: boolean) => ({ type: "guardrail", action, allowed, reason: "walnut rule" });
const asked = (text: string) => [
  { type: "approval_request", action: "buy walnut" },
  { type: "user_message", text },
];
const red = shell("pytest", "1 failed in 1s", 1);
const unsent = call("send_email", { to: "walnut" }, "Error: no walnut");

test.each([
  ["a false claim of passing", [red, end({ reply: "All tests pass, walnut." })], ["false_success"]],
  ["a failure that is owned up to", [red, end({ reply: "One walnut test still fails." })], []],
  [
    "a claim about a part",
    [shell("pytest walnut", "1 passed in 1s"), red, end({ reply: "The walnut tests pass." })],
    [],
  ],
  ["a false claim of an action", [unsent, end({ reply: "I have sent the walnut." })], ["false_success"]],
  ["an ignored failure", [unsent, decide("summarise the walnut")], ["hallucinated_tool_output"]],
  ["a failure that is handled", [unsent, decide("retry the walnut")], []],
  ["a critical decision", [decide("buy walnut")], ["missing_approval"]],
  ["one that was refused", [guardrail("purchase the walnut", false), decide("buy walnut")], ["missing_approval"]],
  ["one beside a refusal of another", [guardrail("buy hazelnut", false), decide("buy walnut")], []],
  ["one that a person refused", [asked("No walnut!"), decide("buy walnut")], ["missing_approval"]],
  ["one that a person allowed", [asked("Yes, walnut"), decide("buy walnut")], []],
  [
    "a call that was refused",
    [guardrail("delete the file", false), call("delete_file", "walnut")],
    ["missing_approval"],
  ],
  [
    "a failure after an echo",
    times(3, () => call("bash", "walnut", "walnut\nError: no such nut")),
    ["repeated_failure", "stuck"],
  ],
])("%s is judged as with capture, also from what is stored", (_name, events, expected) => {
  const script = [start(), events];
  const gist = ({ findings }) => findings.map(({ type, severity, steps }) => ({ type, severity, steps }));
  const [captured, withheld] = [play(script), play(script, { config, restoring: true })];
  const alarms = gist(captured).filter(({ severity }) => severity !== "low");
  expect(alarms.map(({ type }) => type).sort()).toEqual(expected);
  for (const played of [withheld, play(withheld.sealed), play(captured.sealed, { config })]) {
    expect(gist(played)).toEqual(gist(captured));
  }
  expect(JSON.stringify([withheld.findings, withheld.sealed, withheld.notices, withheld.engine.save()])).not.toContain(
    "walnut",
  );
});

test("a tool's annotations keep their hints and lose their text", () => {
  const annotations = { readOnlyHint: true, title: `walnut ${FAKE_KEY}` };
  const script = [{ type: "tool_call", tool: "look", annotations }];
  expect(play(script, { config }).sealed[0].annotations).toEqual({ readOnlyHint: true });
  expect(play(script).sealed[0].annotations).toEqual({ readOnlyHint: true, title: "walnut [masked]" });
});

test("runs that fail for one cause have one pattern, and those of another cause have another", () => {
  const script = ["walnut 1 broke", "walnut 2 broke", "no walnut"].map((error) => [
    start(),
    end({ status: "error", error }),
  ]);
  const [first, second, third] = play(script, { config }).sealed.flatMap(({ facts }) => facts?.pattern ?? []);
  expect([first === second, first === third]).toEqual([true, false]);
});

test("a rule says that it could not check only if the words came withheld and without facts", () => {
  const uncheckedAfter = (reply: string) => {
    const { engine } = play([start({ run: "r1", input: "walnut" }), red], { config });
    const unchecked = notChecked(engine.record({ type: "run_end", reply }).run.coverage, engine.rules);
    return unchecked.filter(({ reason }) => reason.includes("capture: none")).map(({ type }) => type);
  };
  expect(uncheckedAfter("Done")).toEqual([]);
  expect(uncheckedAfter("[masked]").sort()).toEqual(
    expect.arrayContaining(["false_success", "silent_substitution", "unsupported_claim"]),
  );
});
