import { expect, test } from "vitest";
import { call, end, START, start, times } from "../scenario.js";
import { typesOf, watched } from "../watched.js";
import { throughLibrary, throughScan, throughServer } from "./doors.js";

/** Runs that take turns at each step. Every tenth is stuck. */
function crowd(count: number, calls = 3) {
  const scripts = times(count, (n) =>
    [start(), times(calls, (step) => call("search", { page: n % 10 === 0 ? 0 : step })), end()].flat(Infinity),
  );
  return scripts[0].flatMap((_, step) =>
    scripts.map((script, n) => ({ ...script[step], agent: "bot", run: `r${n}`, time: START + step * 1000 })),
  );
}

test("well over a thousand open runs are each judged whole, by every door", async () => {
  const events = crowd(1500);
  const library = throughLibrary(events);
  const scan = await throughScan(events);
  const server = await throughServer(events, {}, [1000, 1000, 1000, -1000]);
  expect([library.findings.length, Object.keys(scan.runs).length, scan.warnings]).toEqual([150, 1500, []]);
  expect([scan.findings, server.findings]).toEqual([library.findings, library.findings]);
  expect(server.verdicts).toEqual(library.verdicts);
  expect(await server.parts.views.anomalies("bot")).toHaveLength(1);
});

test("past the limit new runs are refused by name, and those that are held are still judged", async () => {
  const config = { limits: { maxOpenRuns: 100 } };
  const events = crowd(150);
  const library = throughLibrary(events, config);
  const scan = await throughScan(events, config);
  const server = await throughServer(events, config, [70]);
  for (const { findings, runs } of [library, scan, server]) {
    expect([findings.length, Object.keys(runs).length]).toEqual([10, 100]);
  }
  const reasons = server.answers.flatMap(({ rejected }) => rejected.map(({ reason }) => reason));
  expect([library.problems.length, reasons.length, scan.problems.length]).toEqual([400, 400, 1]);
  for (const message of [library.problems[0], reasons[0], scan.problems[0].message]) {
    expect(message).toContain("has 100 runs open (limits.maxOpenRuns)");
  }
});

test("runs that never end make room once they are idle, with a warning", async () => {
  const config = { limits: { maxOpenRuns: 20 } };
  const script = [start(), times(3, () => call("search", { q: "tea" }))].flat(Infinity);
  const untimed = times(70, (n) => script.map((event) => ({ ...event, agent: "bot", run: `r${n}` }))).flat();
  const events = untimed.map((event, index) => ({
    ...event,
    time: START + Math.floor(index / script.length) * 100_000 + (index % script.length),
  }));
  for (const scan of [await throughScan(untimed, config), await throughScan(events, config)]) {
    expect([scan.findings.length, scan.problems, scan.warnings.length]).toEqual([70, [], 1]);
  }
  const server = await throughServer(events, config, [-7]);
  expect([server.findings.length, throughLibrary(events, config).findings.length]).toEqual([70, 70]);
  expect(server.answers.flatMap(({ warnings }) => warnings)[0].message).toContain("given up");
});

test("where very many are open, the clock gives up those that have stalled, but no parent of a run at work", () => {
  const { monitor, pass } = watched({ logger: null });
  const parent = monitor.startRun();
  const grandchild = parent.startChild().startChild();
  const leaked = times(1200, () => monitor.startRun());
  pass(901);
  grandchild.heartbeat();
  monitor.tick();
  expect([monitor.getRun(leaked[0].id), typesOf(leaked[0].classify())]).toEqual([undefined, ["stalled"]]);
  expect([monitor.getRun(parent.id)?.id, parent.classify()]).toEqual([parent.id, []]);
});
