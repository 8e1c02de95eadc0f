import { expect, test } from "vitest";
import { parseEvent } from "../../src/core/events/parse-event.js";
import { HealthMonitor } from "../../src/index.js";
import { FAKE_KEY } from "../fake-secrets.js";
import { scanEvents } from "../report-of.js";
import { end, START, start } from "../scenario.js";
import { throughHooks, throughServer, timed } from "./doors.js";

const SLICE = { version: "2.1", environment: "staging", user: "ann@example.com", tags: { plan: "pro" } };
const run = (slice: object) => timed("r", [start(slice), { type: "model_response", model: "small-1" }, end()]);
const feedback = (fields: object) => ({ type: "feedback", run: "r", ...fields });

test("a run's slice and model reach the scan's summary and the server's", async () => {
  const expected = { ...SLICE, model: "small-1" };
  expect(scanEvents({ a: run(SLICE) }).runs[0]).toMatchObject(expected);
  const { parts } = await throughServer(run(SLICE));
  expect((await parts.views.runs({ limit: 1 })).items[0]).toMatchObject(expected);
});

test("a slice of any shape is masked and bounded, and its run is never refused", () => {
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`t${index}`, index]));
  const slice = {
    version: 7,
    environment: "x".repeat(999),
    user: { id: 4 },
    tags: { a: FAKE_KEY, password: "tulip4harbour", ...many },
  };
  const [{ version, environment, user, tags }] = scanEvents({ a: run(slice) }).runs;
  expect([version, environment.length, user, Object.keys(tags).length]).toEqual(["7", 200, '{"id":4}', 20]);
  expect(tags).toMatchObject({ a: "[masked]", password: "[masked]", t0: "0" });
  expect(scanEvents({ a: run({ tags: ["beta"] }) }).runs[0].tags).toEqual({ beta: "true" });
});

test("capture: none keeps a hash of the user and of the tags, which a second sealing leaves alone", () => {
  const config = { capture: "none" };
  const { sealed } = throughHooks(run(SLICE), config);
  expect(JSON.stringify(sealed)).not.toMatch(/ann@|"pro"/);
  const { version, user, tags } = sealed[0];
  expect(scanEvents({ a: sealed }, { config }).runs[0]).toMatchObject({ version: "2.1", user, tags });
  expect(scanEvents({ a: run(SLICE) }, { config }).runs[0]).toMatchObject({ version, user, tags });
});

test("a run takes what it leaves out from its parent, and then from its monitor", () => {
  const ended = [];
  const acrossRuns = { on: { runEnded: (signal) => void ended.push(signal) } };
  const customDetectors = [{ id: "ends", severity: "low", summary: "", advice: "", acrossRuns }];
  const monitor = new HealthMonitor({ ...SLICE, customDetectors, autoTick: false });
  const parent = monitor.startRun({ version: "2.2", user: undefined, tags: { region: "eu" } });
  parent.startChild({ environment: "sandbox" }).end();
  const tags = { plan: "pro", region: "eu" };
  expect(ended).toMatchObject([{ version: "2.2", environment: "sandbox", user: SLICE.user, tags }]);
});

test("a run has its latest score, also from another file, and feedback opens no run", () => {
  const scores = [feedback({ score: 0.25, time: START + 9e6 }), feedback({ score: true, time: START + 8e6 })];
  const { runs, warnings } = scanEvents({ a: run({}), b: [scores, feedback({ run: "gone", score: 1 })] });
  expect(runs.map(({ score }) => score)).toEqual([0.25]);
  expect(warnings).toMatchObject([{ source: "b", line: 3, message: expect.stringContaining('"gone" fits no run') }]);
});

test("the server takes feedback after a run's end, and warns only of a run that it never had", async () => {
  const late = [feedback({ agent: "bot", score: 0 }), feedback({ agent: "bot", run: "gone", score: 1 })];
  const { answers, runs } = await throughServer(
    [...run({}), ...late, { type: "heartbeat", agent: "bot" }],
    {},
    [3, -2, -1],
  );
  expect(answers[1]).toMatchObject({
    accepted: 2,
    warnings: [{ index: 1, message: expect.stringContaining('"gone"') }],
  });
  expect(Object.keys(runs)).toEqual(["bot r"]);
});

test("feedback needs its run, and a score from 0 to 1", () => {
  expect(parseEvent(feedback({ score: 4 })).problem).toContain("a number from 0 to 1, or true or false, not 4");
  expect(parseEvent({ type: "feedback", score: 1 }).problem).toContain('"run" is missing');
});
