import { expect, test } from "vitest";
import { scanEvents } from "../../../../test/report-of.js";
import { call, end, start, times } from "../../../../test/scenario.js";
import { RunCollector, topsOf } from "./run-collector.js";

const run = (id: string, fields = {}, work = call("read", { id })) => [start({ run: id, ...fields }), work, end()];
const tree = ({ run: id, children }) => [id, ...children.map(tree)];

function collect(files, collector = new RunCollector()) {
  return collector.records(scanEvents(files, { observe: collector.observe }).runs);
}

test("a subagent goes under its parent, also if it is read first or is another agent", () => {
  const records = collect({
    a: [run("child", { parent: "top", agent: "helper" }), run("top", { agent: "lead" })],
    b: [run("stranger", { parent: "top", agent: "lead" })],
  });
  expect(topsOf(records).map(tree)).toEqual([["top", ["child"]], ["stranger"]]);
});

test("runs that are each other's parent get a top", () => {
  const records = collect({ a: [run("one", { parent: "two" }), run("two", { parent: "one" })] });
  expect(topsOf(records).map(tree)).toEqual([["one", ["two"]]]);
});

test("beyond its bound it lets go of old healthy runs, not of one with a finding", () => {
  const stuck = run(
    "stuck",
    {},
    times(3, () => call("search", {})),
  );
  const records = collect(
    { a: [stuck, times(200, (index) => run(`ok-${index}`))] },
    new RunCollector(undefined, 20_000),
  );
  const kept = records.filter(({ timeline }) => timeline.length > 0).map((record) => record.run);
  expect(kept).toEqual(expect.arrayContaining(["stuck", "ok-199"]));
  expect(kept.length).toBeLessThan(40);
  expect(records[1]).toMatchObject({ run: "ok-0", timeline: [], omittedEvents: 4, toolCalls: 1 });
});

test("with a run asked for, it keeps that run and its subagents only", () => {
  const collector = new RunCollector(({ run: id }) => id === "b");
  const records = collect({ a: [run("a"), run("b"), run("c", { parent: "b" }), run("d")] }, collector);
  expect(records.map(({ timeline }) => timeline.length)).toEqual([0, 4, 4, 0]);
});
