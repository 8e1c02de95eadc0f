import { describe, expect, test } from "vitest";
import { batch, call, end, play, start, times } from "../../../../test/scenario.js";
import { repeat, typesOf, watched } from "../../../../test/watched.js";

const search = () => call("search", { q: "mugs" });
const runsOf = (script) => play(script).sealed.map(({ run }) => run);

describe("an event finds its run", () => {
  test("without an id it joins the latest open one", () => {
    const note = { type: "compaction" };
    const script = [start({ run: "a" }), start({ run: "b" }), { ...note, run: "a" }, note, end(), note];
    expect(runsOf(script)).toEqual(["a", "b", "a", "b", "b", "a"]);
  });

  test("any event opens one, and a start opens the next", () => {
    expect(runsOf([search(), start(), end(), end(), end()])).toEqual(["#1", "#1", "#2", "#2", "#1", "#3"]);
  });

  test("a prompt belongs to the start that follows it", () => {
    expect(runsOf([{ type: "prompt", text: "Be brief" }, start()])).toEqual(["#1", "#1"]);
  });

  test("only a heartbeat and a memory snapshot need none", () => {
    const script = [{ type: "heartbeat" }, { type: "memory", op: "snapshot" }, { type: "backup", op: "snapshot" }];
    expect(runsOf(script)).toEqual([undefined, undefined, "#1"]);
  });

  test("tool history belongs to one run", () => {
    expect(play(times(3, () => [start(), search(), search(), end()])).findings).toEqual([]);
  });
});

describe("a late event", () => {
  test("is kept with its run, reopens nothing and counts nowhere", () => {
    const late = [times(3, search), end({ status: "error" })].flat(3).map((event) => ({ ...event, run: "a" }));
    const { engine, findings, sealed } = play([end({ run: "a" }), late]);
    expect([findings, engine.view.openRuns().length, sealed.at(-1).run]).toEqual([[], 0, "a"]);
    expect(engine.view.reading().scorecard.signals).toMatchObject({ runs: 1, crashRate: 0 });
  });

  test("that starts an ended run again is a fault, since nothing would watch it", () => {
    const { monitor, faults } = watched();
    times(2, () => monitor.startRun({ run: "a" }).end());
    expect(faults.splice(0)).toEqual([expect.stringContaining("give each attempt a new id")]);
  });
});

describe("an event whose id was seen", () => {
  test.each(["e", "e".repeat(300)])("is ignored, in any run (%#)", (prefix) => {
    const events = times(3, search)
      .flat()
      .map((event, index) => ({ ...event, id: prefix + index }));
    const twice = events.flatMap((event) => [event, event, { ...event, run: "other" }]);
    expect(play(twice, { untimed: true }).findings).toEqual(play(events, { untimed: true }).findings);
    expect(play(twice).findings).toMatchObject([{ type: "stuck", count: 3 }]);
  });

  test("gets the verdict that its sender missed", () => {
    const asked = { ...search()[0], id: "fifth" };
    const { verdicts, messages } = play([times(4, search), times(4, () => asked)], { restoring: true });
    expect(verdicts.slice(-4)).toEqual(Array(4).fill("block"));
    expect(new Set(messages.slice(-4)).size).toBe(1);
  });
});

describe("batches", () => {
  const failing = (id: number) => call("read", { id }, "Error: down");

  test("the calls of one are one attempt", () => {
    expect(play(batch("b", ...times(5, search), ...times(5, failing))).findings).toEqual([]);
  });

  test("the order of their results changes no finding", () => {
    const rounds = times(3, (index) => batch(`b${index}`, call("read", { id: 1 }), call("list", {})));
    const reversed = rounds.map(([one, other, ...results]) => [one, other, results.toReversed()]);
    // The result that decides comes at another step.
    const [inOrder, outOfOrder] = [rounds, reversed].map((each) =>
      play(each).findings.map(({ step, time, ...rest }) => rest),
    );
    expect(typesOf(inOrder)).toEqual(["loop"]);
    expect(outOfOrder).toEqual(inOrder);
  });

  test("a call that never returns holds nothing back for long", () => {
    const [hung, answered, , result] = batch("b", call("slow", {}), failing(1));
    const { findings } = play([hung, answered, result, { type: "decision", action: "go on" }]);
    expect(typesOf(findings)).toEqual(["hallucinated_tool_output"]);
  });

  test("a result without an id goes to the oldest open call, and one without a call to none", () => {
    const [[first, failure], [second, success]] = [failing(1), call("list", {})];
    const { findings } = play([failure, first, second, failure, success, { type: "decision", action: "go on" }]);
    expect(findings).toMatchObject([{ evidence: { tool: "read" } }]);
  });
});

test("absent is unknown, never empty or equal", () => {
  const withoutArgs = times(9, () => call("search", undefined));
  expect(play([times(4, () => [start({ input: "Hello?" }), end()]), withoutArgs]).findings).toEqual([]);
});

describe("a stalled run", () => {
  test("is judged with its children, which share its session", () => {
    const { monitor, pass } = watched();
    const root = monitor.startRun({ session: "s" });
    const child = root.startChild();
    pass(600);
    child.toolCall("build", {});
    pass(600);
    monitor.tick();
    expect(monitor.anomalies).toEqual([]);
    pass(300);
    times(2, () => monitor.tick());
    expect(monitor.anomalies).toMatchObject([{ type: "stalled", run: root.id, evidence: { openCall: "build" } }]);
    expect(child.report()).toMatch(/session\W+s\b/i);
  });

  test("is found also when parents form a ring", () => {
    const { monitor, pass } = watched();
    monitor.startRun({ run: "a", parent: "b" });
    monitor.startRun({ run: "b", parent: "a" });
    pass(900);
    monitor.tick();
    expect(typesOf(monitor.anomalies)).toEqual(["stalled"]);
  });
});

test("runs may overlap", () => {
  const { monitor } = watched();
  const [one, other] = [monitor.startRun(), monitor.startRun()];
  times(3, (page) => [repeat(one, 1), repeat(other, 1, { args: { page } })]);
  expect([one, other].map((run) => typesOf(run.classify()))).toEqual([["stuck"], []]);
});
