import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { outage } from "../../../../test/outage.js";

const call = (run: string, tool: string, args: object, result: object = { output: "nothing new" }) => [
  { type: "tool_call", run, tool, args },
  { type: "tool_result", run, ...result },
];
const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));
const repeating = (run: string, tool: string, count = 3, result?: object) => [
  times(count, () => call(run, tool, { id: 7 }, result)),
  { type: "run_end", run },
];

/** Sends the events, and asks about the incident that the detector raised. */
async function suggested(script: unknown[], which: object = {}, config: object = {}) {
  const fleet = await fleetWith(config);
  await fleet.send("shop", script);
  const { items } = await fleet.views.incidents({ limit: 100 });
  const fits = (incident) => Object.entries(which).every(([key, value]) => [incident[key]].flat().includes(value));
  const { id } = items.find(fits);
  return { ...fleet, id, suggestion: await fleet.views.suggestion(id) };
}

/** The alarms that the same events raise live, once the change is the config. */
async function alarmsUnder(change: object, script: unknown[]) {
  const { send, findings } = await fleetWith(change);
  await send("shop", script);
  return (await findings()).filter(({ severity }) => severity !== "low").map(({ type, run }) => `${run} ${type}`);
}

test("a tool that is polled gets kind poll, and another tool's loop is still caught", async () => {
  const script = [repeating("r1", "get_export"), repeating("r2", "get_export", 5), repeating("r3", "search")];
  const { suggestion, views } = await suggested(script, { tool: "get_export" });
  expect(suggestion.change).toEqual({ tools: { get_export: { kind: "poll" } } });
  expect(suggestion.reason).toMatch(/replay of 2 runs.*no other alarm/);
  expect(suggestion.preview).toEqual(await views.preview("shop", suggestion.change));
  expect(await alarmsUnder(suggestion.change, script)).toEqual(["r3 stuck"]);
});

test("a repeated payment keeps its own alarm when the loop around it is called false", async () => {
  const script = repeating("r1", "pay_invoice", 3, { output: "paid" });
  const { suggestion } = await suggested(script, { types: "stuck" });
  expect(await alarmsUnder(suggestion.change, script)).toEqual(["r1 duplicate_action"]);
  expect(suggestion.change).toMatchObject({ health: { stuckThreshold: 4 } });
});

test("a send that may be repeated gets another kind, and not a looser rule for all sends", async () => {
  const { suggestion } = await suggested(repeating("r1", "send_email", 3, { output: "sent" }), {
    types: "duplicate_action",
  });
  expect(suggestion.change).toEqual({ tools: { send_email: { kind: "write" } } });
});

test("a threshold is loosened with that of the detector which would flag what it lets go", async () => {
  // No change may hold this name, so no setting of the tool is a candidate.
  const script = repeating("r1", `a\${b}`, 6);
  const { suggestion } = await suggested(script);
  expect(suggestion.change).toEqual({ health: { stuckThreshold: 7 }, detectors: { no_progress: { minRepeats: 6 } } });
  expect(await alarmsUnder(suggestion.change, script)).toEqual([]);
  expect(await alarmsUnder({ health: { stuckThreshold: 7 } }, script)).toEqual(["r1 no_progress"]);
});

test("a threshold that is tighter than the default is loosened no further than needed", async () => {
  const script = times(10, (index) => ({ type: "run_end", run: `r${index}`, status: index < 8 ? "ok" : "error" }));
  const { suggestion } = await suggested(script, {}, { health: { errorRateThreshold: 0.15 } });
  expect(suggestion.change).toEqual({ health: { errorRateThreshold: 0.25 } });
});

test("a short reply is added to the silent ones", async () => {
  const script = times(8, (index) => ({ type: "run_end", run: `r${index}`, reply: "OK" }));
  const { suggestion } = await suggested(script, {}, { health: { silentReplies: ["-"] } });
  expect(suggestion.change).toEqual({ health: { silentReplies: ["-", "OK"] } });
});

test("a detector without a threshold is lowered, as the last resort", async () => {
  const { suggestion } = await suggested([
    { type: "check", run: "r1", kind: "test", exitCode: 1 },
    { type: "run_end", run: "r1", reply: "All tests pass." },
  ]);
  expect(suggestion.change).toEqual({ detectors: { false_success: { severity: "low" } } });
});

test("a name with a star gives no pattern for the tools that begin alike", async () => {
  const script = [repeating("r1", "get*"), repeating("r2", "get_orders")];
  const { suggestion } = await suggested(script, { tool: "get*" });
  expect(await alarmsUnder(suggestion.change, script)).toEqual(["r2 stuck"]);
});

test("a preview of ignoreArgs is what happens live, also for calls that were stored masked", async () => {
  const script = times(3, (index) => call("r1", "search", { q: "tea", password: `hunter2-${index}` }));
  const change = { tools: { search: { ignoreArgs: ["password"] } } };
  const { send, views } = await fleetWith();
  await send("shop", script);
  expect(await alarmsUnder(change, script)).toEqual(["r1 stuck"]);
  expect((await views.preview("shop", change)).added).toMatchObject([{ run: "r1", type: "stuck" }]);
  // Calls that differ only in what is masked stay different.
  expect((await views.preview("shop", { tools: { search: { ignoreArgs: ["page"] } } })).added).toEqual([]);
});

test.each([
  ["cut", { limits: { maxPayloadChars: 1000 } }],
  ["not kept", { capture: "none" }],
])("a tool's setting is proved on runs whose payloads were %s", async (_, config) => {
  const script = repeating("r1", "get_export", 4, { output: "line of the export\n".repeat(100) });
  const { suggestion } = await suggested(script, {}, config);
  expect(suggestion.change).toEqual({ tools: { get_export: { kind: "poll" } } });
  expect(await alarmsUnder({ ...config, ...suggestion.change }, script)).toEqual([]);
});

test("an incident of very many runs is tried on some of them, and says so", async () => {
  const script = times(60, (index) => repeating(`r${index}`, "get_export", index === 0 ? 5 : 3));
  const { suggestion } = await suggested(script);
  expect(suggestion.reason).toContain("replay of 50 of its 60 runs");
  expect(await alarmsUnder(suggestion.change, script)).toEqual([]);
});

test("for an outage, every detector that saw it is loosened or lowered", async () => {
  const { suggestion } = await suggested(outage("shop", 12));
  expect(await alarmsUnder(suggestion.change, outage("shop", 12))).toEqual([]);
});

test("a preview of kind poll reads a job's status, also in results that were stored masked", async () => {
  const script = repeating("r1", "update_export", 4, { output: { status: "completed", password: "hunter2-abc" } });
  const change = { tools: { update_export: { kind: "poll" } } };
  const { send, views } = await fleetWith();
  await send("shop", script);
  expect(await alarmsUnder(change, script)).toEqual(["r1 stuck"]);
  expect((await views.preview("shop", change)).removed).toEqual([]);
});

test("nothing is offered once the runs are pruned", async () => {
  const { store, clock, views, id } = await suggested(repeating("r1", "search"));
  await store.prune(clock.now + 1);
  expect(await views.suggestion(id)).toEqual({ reason: expect.stringContaining("no longer stored") });
});

test("nothing is offered if the config in force avoids the alarms already", async () => {
  const { another, id, suggestion } = await suggested(repeating("r1", "search"));
  const { views } = await another(suggestion.change);
  expect(await views.suggestion(id)).toEqual({ reason: expect.stringContaining("raises none of its alarms") });
});

test("an alarm that goes by the clock can only be lowered", async () => {
  const { send, pass, views } = await fleetWith();
  await send("shop", [{ type: "run_start", run: "r1" }]);
  await pass(7200);
  const { items } = await views.incidents({ limit: 1 });
  expect((await views.suggestion(items[0].id)).change).toEqual({ detectors: { stalled: { severity: "low" } } });
});
