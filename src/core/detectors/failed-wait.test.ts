import { expect, test } from "vitest";
import { call, detectorTable, end, play, shell, start, times, wait } from "../../../test/scenario.js";

const REFUSED = "Error: connect ECONNREFUSED 10.0.0.5:5432";
const query = (output = REFUSED, sql = "select 1") => call("query_db", { sql }, output, { ok: output !== REFUSED });
const retrying = (probe: object) => times(4, () => [probe, shell("sleep 5"), wait(5)]);
const run = (work: object, ending = {}) => [start(), work, end(ending)];
const runs = (count: number, work: object, ending = {}) => times(count, () => run(work, ending));
const inVain = retrying(query());
const byShell = retrying(shell("pg_isready", "db:5432 - no response", 2));

detectorTable("failed_wait", {
  fires: [
    { name: "on the third run", script: runs(3, inVain), findings: [{ count: 3, cause: { tool: "query_db" } }] },
    { name: "among runs that need no database", script: times(3, () => [runs(4, []), run(inVain)]) },
    { name: "although the shell runs other commands", script: runs(3, [byShell, shell("echo skipped", "skipped")]) },
    { name: "on a silent probe", script: runs(3, retrying(shell("mysqladmin ping --silent", "", 1))) },
    { name: "under capture: none", config: { capture: "none" }, script: runs(3, inVain) },
  ],
  quiet: [
    { name: "on two runs", script: runs(2, inVain) },
    { name: "on waits that end well", script: runs(9, [inVain, query("1 row")]) },
    { name: "when another call of the tool gets through", script: runs(9, [inVain, query("1 row", "select 2")]) },
    { name: "when the probe gets through with other flags", script: runs(9, [byShell, shell("pg_isready -q")]) },
    { name: "on rare ones", script: times(3, () => [run(inVain), runs(10, [])]) },
    { name: "on runs that were cancelled", script: runs(5, inVain, { status: "cancelled" }) },
    {
      name: "on a file that may or may not come",
      script: runs(5, retrying(shell("ls inbox/new", "ls: inbox/new: No such file or directory", 2))),
    },
  ],
});

test("an agent whose runs all give up on its database is degraded by one incident, and recovers with it", () => {
  const statusAfter = (script: object[]) => {
    const { engine, now, findings } = play(script);
    return [engine.view.reading(now).scorecard.status, new Set(findings.map(({ incident }) => incident)).size];
  };
  expect(statusAfter(runs(200, inVain))).toEqual(["degraded", 1]);
  expect(statusAfter([runs(5, inVain), runs(20, [query("1 row"), wait(600)])])).toEqual(["healthy", 1]);
  expect(statusAfter(runs(200, [inVain, query("1 row")]))).toEqual(["healthy", 0]);
});
