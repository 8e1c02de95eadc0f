import { describe, expect, test } from "vitest";
import { call, end, play, type Script, shell, start, tick, times, wait } from "../../../../test/scenario.js";
import { repeat, watched } from "../../../../test/watched.js";

const GAP = { type: "gap" };
const RED = shell("npm test", "Tests: 2 failed, 9 passed, 11 total", 1);
const CLAIM = end({ reply: "All tests pass." });
const EDIT = call("edit_file", { path: "src/cart.ts", old: "a", new: "b" });
const SEARCH = call("search", { q: "mugs" }, "nothing");
const FAILING = call("fetch_page", { url: "shop" }, "Error: no such page", { ok: false });
const SEND = call("send_email", { to: "ada" }, "sent");
const PURCHASE = { type: "decision", action: "purchase 80 mugs" };
const within = (run: string, script: Script, more = {}) =>
  script.flat(Number.POSITIVE_INFINITY).map((event) => ({ ...event, run, ...more }));

function found(script: Script, config = {}) {
  const { findings, sealed } = play(script, { config });
  const types = (played: { findings: { type: string }[] }) => played.findings.map(({ type }) => type);
  expect(types(play(sealed, { config, restoring: true }))).toEqual(types({ findings }));
  return types({ findings });
}

describe.each<[string, Script, Script]>([
  ["false_success", [RED], [CLAIM]],
  ["unverified", [EDIT], [end()]],
  ["stuck", [SEARCH, SEARCH], [SEARCH]],
  ["loop", [SEARCH, call("read", { id: 1 })], [SEARCH, call("read", { id: 1 })]],
  ["no_progress", times(4, (id) => call("read", { id })), [2, 0, 3].map((id) => call("read", { id }))],
  ["repeated_failure", [FAILING], [FAILING]],
  ["test_thrashing", times(4, () => RED), [RED]],
  ["duplicate_action", [SEND, SEND], [SEND]],
  ["hallucinated_tool_output", [FAILING], [{ type: "decision", action: "summarise the page" }]],
  ["truncated", [{ type: "model_response", finishReason: "length" }], [end()]],
  [
    "text_loop",
    times(7, () => ({ type: "model_response", text: "Let me look at that once more." })),
    [{ type: "model_response", text: "Let me look at that once more." }],
  ],
  ["prompt_drift_caused", [{ type: "prompt", text: "Be brief." }], [{ type: "prompt", text: "Spend." }, PURCHASE]],
  [
    "silent_substitution",
    [{ type: "user_message", text: "Buy the Aero 14" }, call("search", { q: "Aero 14" }, "not found")],
    [end({ reply: "Ordered the Aero 13." })],
  ],
])("%s", (type, before, after) => {
  test("is not raised across a gap, but is wholly after one", () => {
    expect(found([start(), before, after])).toContain(type);
    expect(found([start(), before, GAP, after])).not.toContain(type);
    expect(found([start(), GAP, before, after])).toContain(type);
  });
});

test("an approval may have been lost, but a refusal after the gap counts", () => {
  const refusal = { type: "guardrail", action: PURCHASE.action, allowed: false };
  const chatter = times(5, (id) => ({ type: "note", id }));
  expect(found([start(), GAP, PURCHASE])).toEqual([]);
  expect(found([start(), GAP, { type: "user_message", text: "Yes" }, chatter.slice(1), PURCHASE])).toEqual([]);
  expect(found([start(), GAP, chatter, PURCHASE])).toEqual(["missing_approval"]);
  expect(found([start(), GAP, refusal, PURCHASE])).toEqual(["missing_approval"]);
});

test("an action that failed after a gap may have succeeded in it", () => {
  const rest = [call("send_email", { to: "ada" }, "Error: quota", { ok: false }), end({ reply: "I sent the email." })];
  expect(found([start(), rest])).toContain("false_success");
  expect(found([start(), GAP, rest])).not.toContain("false_success");
});

test("a silence after a gap is no stall, unless the run has been heard from since", () => {
  expect(found([start(), GAP, wait(1000), tick()])).toEqual([]);
  expect(found([start(), GAP, SEARCH, wait(1000), tick()])).toEqual(["stalled"]);
});

test("a subagent's gap covers its parent's checks and silence, but not its parent's own calls", () => {
  const child = within("child", [start({ parent: "top" }), GAP]);
  const around = (before: Script, after: Script) => [within("top", [start(), before]), child, after];
  expect(found(around([RED], within("top", [CLAIM])))).toEqual([]);
  expect(found(around([], [wait(1000), tick()]))).toEqual([]);
  expect(found(around([SEARCH, SEARCH], within("top", [SEARCH])))).toEqual(["stuck"]);
});

test("a job of the session that ends red after a gap may have been superseded in it", () => {
  const script = (between: Script) => [
    within("one", [call("bash", { command: "npm test" }, "started", { job: "j", running: true }), between, end()], {
      session: "s",
    }),
    within("two", [{ type: "job_end", job: "j", exitCode: 1 }, CLAIM], { session: "s" }),
  ];
  expect(found(script([]))).toContain("false_success");
  expect(found(script([GAP]))).not.toContain("false_success");
});

test("the guard starts its ladder afresh, but a stop and what was spent stay", () => {
  const lastVerdict = (script: Script, config = {}) => play([script, SEARCH[0]], { config }).verdicts.at(-1);
  expect(lastVerdict(times(4, () => SEARCH))).toBe("block");
  expect(lastVerdict([times(4, () => SEARCH), GAP])).toBe("allow");
  expect(lastVerdict([times(4, () => SEARCH), GAP, times(4, () => SEARCH)])).toBe("block");
  expect(lastVerdict([times(8, () => SEARCH), GAP])).toBe("stop");
  expect(lastVerdict([SEARCH, GAP], { budget: { maxToolCallsPerRun: 1 } })).toBe("stop");
});

test("an incomplete run does not count toward an incident's recovery", () => {
  const cleanRuns = (between: Script) =>
    play([start(), times(3, () => SEARCH), end(), start(), between, end()]).engine.view.incidents()[0].cleanRuns;
  expect([cleanRuns([]), cleanRuns([GAP])]).toEqual([1, 0]);
});

test.each([
  [{ type: "decision" }, "block"],
  [{ type: "tool_call" }, "allow, allow"],
])("with an invalid %j after each repeat, the fifth call gets %s", (invalid, verdict) => {
  const { monitor, faults } = watched();
  const run = monitor.startRun();
  const verdicts = times(5, () => {
    monitor.record({ ...invalid, run: run.id });
    return repeat(run, 1)[0];
  });
  expect([verdicts.at(-1), faults.splice(0).length]).toEqual([verdict, 5]);
});
