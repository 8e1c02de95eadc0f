import { expect, test } from "vitest";
import { repeat, typesOf, watched } from "../../../test/watched.js";
import { EVENT_TYPES } from "../../core/events/event-fields.js";
import { defineDetector } from "../../index.js";

function listening() {
  const events = [];
  const on = { anyEvent: ({ time, timeIsStamped, ...event }) => events.push(event) };
  const detector = defineDetector({ id: "listener", severity: "low", summary: "", advice: "", on });
  return { ...watched({ customDetectors: [detector] }), events };
}

test("each event type has a method", () => {
  const { monitor, events } = listening();
  const run = monitor.startRun({ run: "r1", input: "Hello" });
  run.prompt("Be brief");
  run.userMessage("Go on");
  run.modelResponse({ text: "Yes" });
  run.toolCall("search", { q: 1 }, { call: "c1" }).result("none", { exitCode: 0 });
  run.decision("wait", { reasoning: "why" });
  run.guardrail("buy", { allowed: false });
  run.approvalRequest("buy");
  run.retrieval("docs", { score: 1 });
  run.handoff("billing");
  run.compaction();
  run.gap();
  run.check("lint", { exitCode: 0 });
  run.jobEnd("j1", { exitCode: 0 });
  run.memory("write", { key: "name" });
  run.error(new TypeError("oops"));
  run.heartbeat({ id: "e1" });
  run.feedback(true, { comment: "Quick" });
  run.end({ error: new Error("down") });
  const expected = [
    { type: "run_start", input: "Hello" },
    { type: "prompt", text: "Be brief" },
    { type: "user_message", text: "Go on" },
    { type: "model_response", text: "Yes" },
    { type: "tool_call", tool: "search", args: { q: 1 }, call: "c1" },
    { type: "tool_result", output: "none", exitCode: 0, call: "c1" },
    { type: "decision", action: "wait", reasoning: "why" },
    { type: "guardrail", action: "buy", allowed: false },
    { type: "approval_request", action: "buy" },
    { type: "retrieval", source: "docs", score: 1 },
    { type: "handoff", to: "billing" },
    { type: "compaction" },
    { type: "gap" },
    { type: "check", kind: "lint", exitCode: 0 },
    { type: "job_end", job: "j1", exitCode: 0 },
    { type: "memory", op: "write", key: "name" },
    { type: "error", message: "TypeError: oops" },
    { type: "heartbeat", id: "e1" },
    { type: "feedback", score: 1, comment: "Quick" },
    { type: "run_end", status: "error", error: "Error: down" },
  ];
  expect(events).toEqual(expected.map((event) => ({ ...event, run: "r1" })));
  expect(typesOf(events).sort()).toEqual(EVENT_TYPES.toSorted());
});

test("a refused call is recorded as blocked, unless it was run all the same", () => {
  const { monitor, events } = listening();
  const run = monitor.startRun();
  repeat(run, 5);
  run.toolCall("search", { q: "mugs" }).result("none");
  run.end();
  const results = events.filter(({ type }) => type === "tool_result");
  expect(results.slice(4).map(({ blocked }) => blocked)).toEqual([true, undefined]);
});

test("a child has its parent and its session, and findings of its own", () => {
  const { monitor, events } = listening();
  const parent = monitor.startRun({ session: "s" });
  const child = parent.startChild({ input: "Find mugs", session: undefined });
  expect(events[1]).toEqual({ type: "run_start", run: child.id, parent: parent.id, session: "s", input: "Find mugs" });
  expect(repeat(child, 7).at(-1)).toBe("stop");
  expect([parent.heartbeat().action, parent.classify(), typesOf(child.classify())]).toEqual(["allow", [], ["stuck"]]);
});

test("a run whose start was refused is still watched", () => {
  const { monitor, faults } = watched();
  const run = monitor.startRun({ time: "some day" });
  repeat(run, 3);
  expect(typesOf(run.classify())).toEqual(["stuck"]);
  expect(faults.splice(0)).toEqual([expect.stringContaining('"time" must be')]);
});

test("an id may be a number, and an empty one is none", () => {
  const { monitor } = watched();
  expect(monitor.getRun(monitor.startRun({ run: 7 }).id).id).toBe("7");
  expect(monitor.startRun({ run: "" }).id).toMatch(/^[\da-f-]{36}$/);
});
