import { expect, test } from "vitest";
import { EVERY_EVENT } from "../every-event.js";
import { FAKE_KEY } from "../fake-secrets.js";
import { call, end, shell, start, times } from "../scenario.js";
import { sameIn, throughScan, throughServer, timed } from "./doors.js";

const masked = timed("order-17", [start(), times(4, () => call("pay", { key: FAKE_KEY }, "x".repeat(20_000))), end()], {
  agent: "orders",
});
// These have no times, so only the order in which they were judged puts the red check before the reply.
const delegated = [
  start({ agent: "orders", run: "order-17" }),
  [start({ parent: "order-17" }), shell("npm test", "Tests: 2 failed", 1), end()]
    .flat()
    .map((event) => ({ ...event, agent: "tester", run: "t" })),
  end({ agent: "orders", run: "order-17", reply: "All tests pass." }),
].flat();

test.each([
  ["every type of event", EVERY_EVENT, {}],
  ["every type of event, without its text", EVERY_EVENT, { capture: "none" }],
  ["masked and cut payloads", masked, {}],
  ["a subagent under another agent's name", delegated, {}],
])("a scan of an exported run finds what the server found: %s", async (_name, events, config) => {
  const served = await throughServer(events, config);
  await served.parts.send("orders", timed("other", [start(), end()], { agent: "orders" }));
  const text = await served.parts.views.runExport("orders", "order-17");
  const scanned = await throughScan(
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
    config,
  );
  expect(served.findings).not.toEqual([]);
  expect(sameIn(scanned)).toEqual(sameIn(served));
  expect([scanned.problems, scanned.warnings, text.includes(FAKE_KEY)]).toEqual([[], [], false]);
});

test.each([
  ["git push", []],
  ["git status", ["unsupported_claim"]],
])("an exported turn is judged as it was after the earlier turn's %s", async (command, types) => {
  const turn = (run: string, from: number, steps: unknown[], reply: string) =>
    timed(run, [start({ session: "s", input: "Go on." }), steps, end({ reply })], { from });
  const edit = call("edit_file", { path: "a.ts", old: "a", new: "b" });
  const { findings, parts } = await throughServer([
    ...turn("first", 0, [edit, shell(command, "main -> main")], "That is done, as you asked."),
    ...turn("second", 60, [shell("git log", "Fix")], "I pushed the fix."),
  ]);
  const lines = (await parts.views.runExport("bot", "second")).trim().split("\n");
  const scanned = await throughScan(lines.map((line) => JSON.parse(line)));
  const ofTurn = (all) => all.filter(({ run }) => run === "second").map(({ type }) => type);
  expect([ofTurn(findings), ofTurn(scanned.findings)]).toEqual([types, types]);
});
