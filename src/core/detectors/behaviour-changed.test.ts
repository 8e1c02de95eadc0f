import { expect, test } from "vitest";
import { sameIn, throughLibrary, throughScan, throughServer } from "../../../test/doors/doors.js";
import { call, detectorTable, end, play, START, shell, start, times, wait } from "../../../test/scenario.js";

const type = "behaviour_changed";
const config = { detectors: { [type]: { minRuns: 20 } } };
const lookUps = (count: number) => times(count, (index) => call("look_up", { id: index }, `row ${index}`));
const runs = (count: number, work: object[], fields = (_index: number) => ({}), ending = {}) =>
  times(count, (index) => [start(fields(index)), work, end(ending)]);
const [few, many] = [lookUps(1), lookUps(2)];
const failure = (output: string) => [
  { type: "tool_call", tool: "look_up", args: { id: 0 } },
  { type: "tool_result", ok: false, output },
];
const sessions = (name: string) => (index: number) => ({ session: `${name}${index}` });
const shifts = (script) => play(script, { config }).findings.filter((finding) => finding.type === type);

detectorTable("behaviour_changed", {
  fires: [
    {
      name: "once, with what moved, since when, and what came with it",
      config,
      script: [
        runs(24, [{ type: "model_response", model: "big-1" }, few], () => ({ version: "1" })),
        wait(3600),
        runs(14, [{ type: "model_response", model: "small-1" }, many], () => ({ version: "2" })),
      ],
      findings: [
        {
          severity: "medium",
          description:
            "The agent has changed since 2026-03-02 10:00 UTC, with version 2 and the model small-1 (calls a run: 1, now 2).",
        },
      ],
    },
  ],
  quiet: [{ name: "before it has learnt the normal", config, script: [runs(8, few), runs(12, many)] }],
});

test.each([
  ["a short burst", [runs(30, few), runs(5, many), runs(20, few)]],
  ["a trifle", [runs(30, call("read", {}, "x".repeat(100))), runs(30, call("read", {}, "x".repeat(105)))]],
  ["an id that gains a digit", [runs(30, call("get", { id: 9 })), runs(30, call("get", { id: 10 }))]],
  ["an outage", [runs(30, few), runs(20, many, undefined, { status: "error" })]],
  ["an outage whose runs end well", [runs(30, few), runs(20, failure("503 Service Unavailable")), runs(20, few)]],
  ["cancelled runs", [runs(30, few), runs(20, many, undefined, { status: "cancelled" })]],
  ["runs that lost events", [runs(30, few), runs(20, [many, { type: "gap" }])]],
  ["one long conversation", [runs(30, few, sessions("a")), runs(30, many, () => ({ session: "long" }))]],
  ["a person who turns from coding to talk", [runs(60, shell("make"), sessions("a")), runs(40, [], sessions("b"))]],
])("%s is no change", (_name, script) => {
  expect(shifts(script)).toEqual([]);
});

test.each([
  [
    "what the model writes",
    [
      runs(30, [{ type: "model_response", outputTokens: 900_000 }]),
      runs(15, [{ type: "model_response", outputTokens: 90 }]),
    ],
  ],
  ["a call that the agent now gets wrong", [runs(30, few), runs(15, failure("no such column: id"))]],
  ["a tool that now takes two tries", [runs(30, few), runs(15, [failure("503 Service Unavailable"), few])]],
  ["conversations without coding", [runs(30, few, sessions("a")), runs(15, many, sessions("b"))]],
  ["coding without a person", [runs(30, shell("make")), runs(15, [shell("make"), shell("ls")])]],
])("%s is judged", (_name, script) => {
  expect(shifts(script)).toHaveLength(1);
});

test("a new prompt is named, but not one that differs in every run", () => {
  const prompted = (text: (index: number) => string) =>
    times(45, (index) => runs(1, [{ type: "prompt", text: text(index) }, index < 30 ? few : many]));
  expect(shifts(prompted((index) => (index < 30 ? "Be brief." : "Be sure.")))[0].description).toContain("a new prompt");
  expect(shifts(prompted((index) => `Serve client ${index}.`))[0].description).not.toContain("prompt");
});

test("it learns each new normal, and an agent that keeps alternating raises no more alarms", () => {
  const script = times(4, (index) => runs(50, index % 2 ? many : few));
  expect(shifts(script).map(({ severity }) => severity)).toEqual(["medium", "medium", "low"]);
});

test("it gives no verdict, and its incident recovers without the old behaviour", () => {
  const { verdicts, engine, notices, now } = play([runs(30, few), times(16, () => [wait(600), runs(1, many)])], {
    config,
  });
  expect(new Set(verdicts)).toEqual(new Set(["allow"]));
  expect(notices.map((notice) => notice.type)).toContain("health.recovered");
  expect(engine.view.reading(now).scorecard.status).toBe("healthy");
});

test("in heavy traffic a burst is no change, a lasting shift is one, and the state stays small", () => {
  const replies = (count: number, reply: string) => times(count, () => [wait(1), end({ reply })]);
  const [usual, other] = ["The order is on its way.", "I have looked, and there is no such order in the system."];
  const steady = [replies(1500, usual), replies(120, other), replies(300, usual)];
  expect(shifts(steady)).toEqual([]);
  const { findings, engine } = play([steady, replies(500, other)]);
  expect(findings).toMatchObject([{ type, severity: "medium" }]);
  expect(JSON.stringify(engine.save().state.agent.detectors).length).toBeLessThan(20_000);
});

test("the library, the server and a scan agree, across restarts and under capture: none", async () => {
  const events = [runs(24, call("ask", { q: "short" })), runs(10, call("ask", { q: "a much longer question" }))]
    .flatMap((part, half) =>
      part.map((run, index) => run.flat(9).map((event) => ({ ...event, run: `${half}-${index}` }))),
    )
    .flat()
    .map((event, index) => ({ ...event, agent: "bot", time: START + index * 1000 }));
  const hidden = { ...config, capture: "none" };
  const scanned = sameIn(await throughScan(events, config));
  expect(scanned.findings).toMatchObject([{ description: expect.stringContaining("arguments: 5, now 22") }]);
  expect(sameIn(throughLibrary(events, hidden, [50, 110]))).toEqual(scanned);
  expect(sameIn(await throughServer(events, hidden, [50, -33]))).toEqual(scanned);
});
