import { resolve } from "node:path";
import { expect, test } from "vitest";
import { EVERY_EVENT } from "../../../test/every-event.js";
import { scanEvents } from "../../../test/report-of.js";
import { call, times } from "../../../test/scenario.js";
import { sarifLog } from "./sarif.js";

const root = resolve("project");
const runOf = (scan, config = {}) => sarifLog(scan, { version: "1.0.0", root, config }).runs[0];
const stuck = (count: number, args = {}) => times(count, () => call("search", args));
const fingerprints = (files) => runOf(scanEvents(files)).results.map((each) => each.partialFingerprints);

test("each result names its rule, its level and its line", () => {
  const scan = scanEvents({ trace: EVERY_EVENT }, { config: { detectors: { stuck: { severity: "low" } } } });
  const { results, tool } = runOf(scan);
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual(
    scan.findings.map(({ type }) => type),
  );
  expect(Object.fromEntries(results.map(({ ruleId, level }) => [ruleId, level]))).toMatchObject({
    false_success: "error",
    retrieval_mismatch: "warning",
    stuck: "note",
  });
  const weak = results.find(({ ruleId }) => ruleId === "retrieval_mismatch");
  expect(weak.locations[0].physicalLocation.region).toEqual({ startLine: 3 });
});

test("every rule has the texts that GitHub requires, within its bounds", () => {
  for (const rule of runOf(scanEvents({})).tool.driver.rules) {
    for (const { text } of [rule.shortDescription, rule.fullDescription]) expect(text).toMatch(/^[\s\S]{1,1024}$/);
    expect(rule.help.text).toContain("What to do: ");
  }
});

test.each([
  ["./traces/a b#1.jsonl", "traces/a%20b%231.jsonl"],
  [resolve(root, "traces", "a.jsonl"), "traces/a.jsonl"],
  ["-", "stdin"],
])("the path %s becomes a relative URI", (source, uri) => {
  const [result] = runOf(scanEvents({ [source]: stuck(3) })).results;
  expect(result.locations[0].physicalLocation.artifactLocation).toEqual({ uri });
});

test("a fingerprint survives more repeats and moved lines, and differs between files", () => {
  const [first] = fingerprints({ a: stuck(3) });
  expect(fingerprints({ a: [{ type: "heartbeat" }, stuck(6)] })).toEqual([first]);
  const named = [{ type: "run_start", agent: "same" }, stuck(3)];
  const [one, other] = fingerprints({ a: named, b: named });
  expect(one).not.toEqual(other);
});

test("trace text makes no link and no placeholder", () => {
  const [{ message }] = runOf(scanEvents({ a: stuck(3, { q: "[see](1) {0}" }) })).results;
  expect(message.text).toContain('{{"q":"\\[see\\](1) {{0}}"}}');
});

test("under capture: none, no result quotes the trace", () => {
  const scan = scanEvents({ a: stuck(3, { q: "oolong" }) });
  expect(JSON.stringify(runOf(scan).results)).toContain("oolong");
  expect(JSON.stringify(runOf(scan, { capture: "none" }).results)).toMatch(/^(?!.*oolong).*stuck/);
});

test("beyond GitHub's limit, the worst findings are kept and the rest are counted", () => {
  const scan = scanEvents({ a: stuck(3) });
  const { results, invocations } = runOf({ ...scan, findings: Array(25_001).fill(scan.findings[0]) });
  expect(results).toHaveLength(25_000);
  expect(invocations[0].toolExecutionNotifications[0].message.text).toContain("25000 of 25001");
});

test("a secret in the name of an agent or a run is masked", () => {
  const key = `sk-ant-api03-${"Zq8x".repeat(12)}`;
  const { results } = runOf(
    scanEvents({
      trace: stuck(3)
        .flat()
        .map((event) => ({ ...event, agent: key, run: key })),
    }),
  );
  expect(results[0].properties).toMatchObject({ agent: "[masked]", run: "[masked]" });
  expect(JSON.stringify(results)).not.toContain(key);
});
