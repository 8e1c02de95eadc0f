import { expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { watched } from "../../../test/watched.js";
import { defineDetector, type Snapshot } from "../../index.js";
import { parseConfig, settingsFor } from "../config/parse-config.js";
import { parseEvent } from "../events/parse-event.js";
import { Engine } from "./engine.js";
import { compileRules } from "./rules.js";
import { sealEvent } from "./seal.js";

const about = { severity: "high", summary: "", advice: "" };

test("a detector sees the event as it is stored", () => {
  const seen = [];
  const spy = defineDetector({ ...about, id: "spy", on: { tool_call: ({ args }) => seen.push(args) } });
  watched({ customDetectors: [spy] })
    .monitor.startRun()
    .toolCall("login", { user: "ann", key: FAKE_KEY });
  expect(seen).toEqual([{ user: "ann", key: "[masked]" }]);
});

test("a detector's own signals reach its part across runs, masked, and no other detector", () => {
  const heard = [];
  const listener = (id) =>
    defineDetector({
      ...about,
      id,
      on: { handoff: ({ to, context }, { emit }) => id === "first" && emit({ to, context }) },
      acrossRuns: { on: { own: ({ data }, { run }) => heard.push([id, run, data]) } },
    });
  const { monitor } = watched({ customDetectors: [listener("first"), listener("second")] });
  monitor.startRun({ run: "r" }).handoff("sales", { context: FAKE_KEY });
  expect(heard).toEqual([["first", "r", { to: "sales", context: "[masked]" }]]);
});

test("a detector's saved state is dropped when its version changes, and only then", () => {
  const counts = [];
  const counter = (stateVersion) =>
    defineDetector({
      ...about,
      id: "counter",
      stateVersion,
      state: () => ({ count: 0 }),
      on: { heartbeat: (_, { state }) => counts.push(++state.count) },
      acrossRuns: { state: () => ({ count: 0 }), on: { runStarted: (_, { state }) => counts.push(-++state.count) } },
    });
  let snapshot: Snapshot | undefined;
  for (const [index, version] of [undefined, 1, 2, 2].entries()) {
    const { monitor } = watched({ customDetectors: [counter(version)] }, snapshot);
    monitor.startRun({ run: `r${index}` });
    monitor.getRun("r0").heartbeat();
    snapshot = monitor.snapshot();
  }
  expect(counts).toEqual([-1, 1, -2, 2, -1, 1, -2, 2]);
});

/** The origins of each call's values, and the events as they would be stored. */
function traced(events: object[], config = {}, tracesValues = true) {
  const origins = [];
  const tracer = defineDetector({
    ...about,
    id: "tracer",
    tracesValues,
    on: { callStarted: (_, { values }) => origins.push(values().map(({ origin }) => origin)) },
  });
  const settings = settingsFor(parseConfig({ limits: { maxPayloadChars: 1000 }, ...config }, [tracer]));
  const engine = new Engine("bot", compileRules(settings, [tracer]));
  const sealed = events.map((event) => sealEvent(engine.record(parseEvent(event).event), settings));
  return { origins, sealed };
}

const refund = (args) => ({ type: "tool_call", tool: "refund", args });
const filler = "and so on ".repeat(200);
const CONVERSATION = [
  { type: "run_start", run: "r", input: `Refund Ann@example.org with ${FAKE_KEY}` },
  refund({ to: "ann@example.org" }),
  { type: "tool_result", output: `${filler} order ORD-7731 ${filler}` },
  refund({ order: "ORD-9999" }),
  { type: "tool_result", output: "No order ORD-9999", ok: false },
  refund({ order: "ORD-9999", other: "ORD-7731", apiKey: FAKE_KEY }),
];
const person = { source: "person", run: "r", step: 1 };
const ORIGINS = [
  [person],
  [{ source: "nowhere" }],
  [{ source: "nowhere" }, { source: "tool", run: "r", step: 3 }, person],
];

test.for([{}, { capture: "none" }])("a value's origin is known, though it is masked or cut, under %j", (config) => {
  const { origins, sealed } = traced(CONVERSATION, config);
  expect(origins).toEqual(ORIGINS);
  expect(JSON.stringify(sealed)).not.toMatch(new RegExp(`ORD-7731 and|${FAKE_KEY}`));
  expect(traced(sealed, config).origins).toEqual(ORIGINS);
});

test("where the record has a gap, a value's origin is unknown", () => {
  const unknown = [{ source: "unknown" }];
  expect(traced(CONVERSATION.slice(3, 4)).origins).toEqual([unknown]);
  const sealedWithout = traced(CONVERSATION, {}, false).sealed;
  expect(traced(sealedWithout).origins[1]).toEqual(unknown);
});
