import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "./telltale.js";

const PROGRAM = `
import { randomBytes } from "node:crypto";
import { HealthMonitor } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist", "index.js")))};
const data = randomBytes(20_000_000);
const forms = [
  () => data,
  () => ({ file: new Float32Array(data.buffer) }),
  () => Buffer.alloc(data.length, data[0]),
  () => "data:image/png;base64," + data.toString("base64"),
];
const found = forms.map((form) =>
  [0, 1].map((change) => {
    const monitor = new HealthMonitor({ logger: null, autoTick: false, guard: { mode: "observe" } });
    const run = monitor.startRun();
    const render = run.wrap("render", () => ((data[0] = (data[0] + change) % 7), form()));
    for (let call = 0; call < 3; call++) render("page");
    run.wrap("measure", () => "ok")(form());
    run.end();
    run.report();
    monitor.snapshot();
    return run.classify().map(({ type }) => type);
  }),
);
console.log(JSON.stringify(found));
`;

test("20 MB of binary data is judged on a heap of 256 MiB: the same is stuck, and different data is not", async () => {
  const flags = ["--max-old-space-size=256", "--input-type=module", "--eval", PROGRAM];
  const { stdout } = await promisify(execFile)(process.execPath, flags);
  expect(JSON.parse(stdout)).toEqual(Array(4).fill([["stuck"], []]));
}, 120_000);
