import { expect, test } from "vitest";
import { BUILT_IN_DETECTORS } from "../../src/core/detectors/built-in.js";
import { folderWith, telltale } from "./telltale.js";

test("lists every detector", () => {
  const listed = telltale(["explain"]).stdout.match(/^\w+(?= {2})/gm);
  expect(listed).toEqual(BUILT_IN_DETECTORS.map(({ id }) => id));
});

test("gives the rule, the options with the values in force, and when it can be wrong", () => {
  const cwd = folderWith({ "telltale.yaml": "agents:\n  bot:\n    health: { stuck_threshold: 7 }\n" });
  expect(telltale(["explain", "stuck"], { cwd }).stdout).toMatch(
    /Fires when.*can be wrong.*health\.stuckThreshold: 3\n +How many identical calls/s,
  );
  expect(telltale(["explain", "stuck", "--agent", "bot"], { cwd }).stdout).toContain("health.stuckThreshold: 7");
});

test("names the nearest detector for a misspelt one", () => {
  expect(telltale(["explain", "no-progres"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"no_progress"'),
  });
});
