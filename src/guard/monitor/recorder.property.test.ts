import fc from "fast-check";
import { expect, test } from "vitest";
import { anyValue, awkwardValue, withThrowingGetter } from "../../../test/awkward-values.js";
import { times } from "../../../test/scenario.js";
import { ENVELOPE_FIELDS, EVENT_FIELDS, EVENT_TYPES } from "../../core/events/event-fields.js";
import { HealthMonitor } from "../../index.js";

/** A value for each required field, so that the odd one is what decides. */
const VALID = {
  text: "a",
  tool: "send_mail",
  args: {},
  action: "send",
  allowed: true,
  source: "a",
  to: "a",
  message: "a",
};
const VALID_BY_TYPE = { check: { kind: "test", exitCode: 1 }, memory: { op: "write" } };

const FIELD_DOORS = [...EVENT_TYPES, "own_type"].flatMap((type) =>
  [...Object.keys({ ...ENVELOPE_FIELDS, ...EVENT_FIELDS[type] }), "type", "own_field"].map(
    (field) => (monitor, run, value) => {
      if (type === "tool_result") run.toolCall("search", {});
      monitor.record({ type, run: run.id, ...VALID, ...VALID_BY_TYPE[type], [field]: value });
    },
  ),
);

const RUN_METHODS = `toolCall toolResult modelResponse userMessage decision guardrail approvalRequest retrieval prompt
  handoff compaction check memory error heartbeat end startChild`.split(/\s+/);
const MONITOR_METHODS = "record startRun getRun recordResponse recordError recordToolCall pause".split(" ");
const OPTIONS = ["run", "call", "batch", "status", "error", "time"];

const METHOD_DOORS = [
  ...MONITOR_METHODS.map((method) => (monitor, _run, value) => monitor[method](value, value)),
  ...RUN_METHODS.map((method) => (_monitor, run, value) => [run[method](value, value), run[method]("a", value, value)]),
  ...OPTIONS.map((name) => (monitor, run, value) => {
    for (const fields of [{ [name]: value }, withThrowingGetter({}, name)]) {
      run.toolCall("search", {}, fields).result("", fields);
      monitor.startRun(fields).startChild(fields).end(fields);
    }
  }),
  (monitor, _run, value) => monitor.recordToolCall("search", value),
  (_monitor, run, value) => run.toolCall("bash", { command: value }).result(value, value),
  (_monitor, run, value) => run.toolCall("search", value).fail(value),
  (_monitor, run, value) => run.wrap("search", (given) => [given])(value),
  (_monitor, run, value) => run.wrap("search", () => value)(),
];

/** Goes through the doors thrice, so that the rules about repeats look at the value too. Gives the findings. */
function record(doors, value: unknown): number {
  const monitor = new HealthMonitor({ logger: null, autoTick: false, guard: { mode: "nudge" } });
  const faults = [];
  monitor.on("fault", ({ message, cause }) => cause !== undefined && faults.push(message));
  for (const door of doors) {
    const run = monitor.startRun({ input: "Order the blue mug" });
    times(3, () => door(monitor, run, value));
    run.end({ reply: "I sent it, and the tests pass." });
  }
  monitor.tick();
  expect(faults).toEqual([]);
  const restored = HealthMonitor.restore(JSON.parse(JSON.stringify(monitor.snapshot())), { autoTick: false });
  expect(restored.healthStatus()).toEqual(monitor.healthStatus());
  expect(monitor.scorecard().scores.composite).toBeGreaterThanOrEqual(0);
  return monitor.failureStats().total;
}

const DOORS = [...FIELD_DOORS, ...METHOD_DOORS];

test("every awkward value can be recorded through every door, without a throw or an internal fault", () => {
  for (const make of new Set(fc.sample(awkwardValue, { seed: 1, numRuns: 1000 }))) {
    expect(record(DOORS, make())).toBeGreaterThan(0);
  }
});

test("so can any JSON, and an awkward value within it", () => {
  let findings = 0;
  const doors = fc.array(fc.constantFrom(...DOORS), { minLength: 10, maxLength: 10 });
  fc.assert(
    fc.property(doors, anyValue, (some, make) => {
      findings += record(some, make());
    }),
    { seed: 1, numRuns: 150 },
  );
  expect(findings).toBeGreaterThan(150);
});

test("recording never changes the caller's objects", () => {
  const writes = [];
  const note = (_target, key) => writes.push(key) > 0;
  const spied = (value) =>
    typeof value !== "object" || value === null
      ? value
      : new Proxy(value, {
          get: (target, key) => spied(target[key]),
          ...{ set: note, defineProperty: note, deleteProperty: note, setPrototypeOf: note, preventExtensions: note },
        });
  const event = fc.record({ type: fc.constantFrom(...EVENT_TYPES), args: fc.jsonValue(), output: fc.jsonValue() });
  fc.assert(
    fc.property(event, (fields) => {
      record(METHOD_DOORS, spied({ ...VALID, ...fields, password: "a", facts: { version: 1 } }));
      expect(writes).toEqual([]);
    }),
    { seed: 1, numRuns: 15 },
  );
  spied({}).proof = true;
  expect(writes).toEqual(["proof"]);
});
