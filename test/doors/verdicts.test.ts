import { expect, test } from "vitest";
import { HealthMonitor, OrchestrationClient } from "../../src/index.js";
import { call, end, start, times } from "../scenario.js";
import { serve } from "../serve.js";
import { typesOf } from "../watched.js";
import { throughLibrary, throughScan, throughServer, timed } from "./doors.js";

const stubborn = timed("r", [start(), times(24, () => call("search", { q: "tea" })), end({ status: "ok" })]);

test("a run that the guard stopped is stopped, whatever its sender says", async () => {
  expect(throughLibrary(stubborn).runs["bot r"].status).toBe("stopped");
  for (const batches of [[100], [-1]]) {
    expect((await throughServer(stubborn, {}, batches)).runs["bot r"].status).toBe("stopped");
  }
});

test("a verdict that nobody got is kept apart from one that was given, and stops no run", async () => {
  const observed = stubborn.map((event) => ({ ...event, verdict: "allow" }));
  const detailOf = async (events, options = {}) =>
    (await throughServer(events, {}, [-7], options)).parts.views.run("bot", "r", { limit: 100 });
  for (const detail of [await detailOf(observed), await detailOf(stubborn, { imported: true })]) {
    expect(detail).toMatchObject({ status: "ok", verdict: "stop", given: "allow" });
    expect(detail.timeline.at(-2)).toMatchObject({ verdict: { action: "stop" }, given: "allow" });
  }
  const live = await detailOf(stubborn);
  expect(live).toMatchObject({ status: "stopped", verdict: "stop", given: "stop" });
  expect(live.timeline.map(({ given }) => given)).toEqual(live.timeline.map(({ verdict }) => verdict.action));
  expect((await throughScan(stubborn)).runs["bot r"]).toMatchObject({ status: "ok", verdict: "stop" });
});

test("a batch that is sent again gets all its verdicts back, also after a restart", async () => {
  const events = stubborn.map((event, index) => ({ ...event, id: `e${index}` }));
  const { answers } = await throughServer([...events, ...events], {}, [-events.length]);
  expect(answers[0].verdicts.length).toBeGreaterThan(40);
  expect(answers[1]).toMatchObject({ accepted: 0, duplicate: events.length, verdicts: answers[0].verdicts });
});

test("a reply and a success are one run on the server, whatever is awaited between them", async () => {
  const { url } = await serve();
  const client = new OrchestrationClient({ url });
  const monitor = new HealthMonitor({ agent: "bot", url, logger: null });
  for (let turn = 0; turn < 3; turn++) {
    monitor.recordResponse("");
    await monitor.flush();
    if (turn === 0) monitor.recordSuccess();
    else monitor.recordError("The shop is down");
    await monitor.flush();
  }
  await monitor.close();
  const { signals } = await client.getScorecard("bot");
  expect(signals).toMatchObject({ runs: 3, crashRate: monitor.scorecard().signals.crashRate });
  expect((await client.listRuns({ agent: "bot" })).items).toHaveLength(3);
  expect(typesOf((await client.getAnomalies("bot")).anomalies)).toEqual(typesOf(monitor.anomalies));
  expect(typesOf(monitor.anomalies)).toContain("empty_response");
});
