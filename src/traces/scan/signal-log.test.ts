import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { times } from "../../../test/scenario.js";
import { SignalLog } from "./signal-log.js";
import { Spool } from "./spool.js";

const RUNS = 40;
const LINE_BYTES = 500_000;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function heapInUse(): number {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

/** V8 makes a slice of 13 characters or more a view of the whole text. */
const cutFromLongLine = (start: string) => start.padEnd(LINE_BYTES, "x").slice(0, start.length);

test.each(["tool", "error"])("a closed run does not hold on to the line that its %s was cut from", (field) => {
  const spool = new Spool();
  const before = heapInUse();
  const logs = times(RUNS, (run) => {
    const log = new SignalLog(spool);
    const signal = { kind: "callFinished", tool: "search", attempt: 1, failed: true };
    log.add({ ...signal, [field]: cutFromLongLine(`search_the_catalogue_${run}`) }, { line: run });
    log.close();
    return log;
  });
  expect(heapInUse() - before).toBeLessThan((RUNS * LINE_BYTES) / 4);

  const kept = [];
  for (const log of logs) log.replay(({ signal }) => kept.push(signal[field]));
  expect(kept).toEqual(times(RUNS, (run) => `search_the_catalogue_${run}`));
});
