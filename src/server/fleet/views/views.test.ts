import { expect, test, vi } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { call, end, start, times } from "../../../../test/scenario.js";
import { MAX_COUNTS } from "../../store/store.js";

const search = call("search", { q: "tea" }, ["green"]);
const stuckRun = (run: string) => [start({ run }), search, search, search, end({ reply: "There is green tea." })];

test("an observed agent that answers with nothing is paused, mended through the API, and recovers", async () => {
  const { fleet, send, views, heard } = await fleetWith({ health: { onAnomaly: "pause" } });
  for (let run = 0; run < 3; run++) await send("feeds", [start(), end({ reply: "OK." })]);
  expect(await views.anomalies("feeds")).toMatchObject([{ type: "empty_response", details: { lengths: [3, 3, 3] } }]);
  await fleet.configure("feeds", { health: { empty_max_chars: 0 } });
  expect(await fleet.clearAnomalies("feeds")).toBe(1);
  expect((await views.process("feeds")).state).toBe("suspended");
  await fleet.resume("feeds");
  await send("feeds", [start(), end({ reply: "OK." })]);
  expect(heard.map((line) => line.replace("feeds ", ""))).toEqual([
    ...["health.anomaly", "process.suspended", "health.degraded", "process.resumed"],
    ...["incident.resolved", "health.recovered", "health.healthy"],
  ]);
  expect(await views.journal("feeds", { limit: 6 })).toMatchObject([
    { entry_type: "invocation_result", data: { response: "OK." } },
    { entry_type: "state_change", data: { to: "suspended" } },
    { entry_type: "config_change" },
    { entry_type: "anomalies_cleared" },
    { entry_type: "state_change", data: { to: "running" } },
    { entry_type: "invocation_result" },
  ]);
});

test("a change through the API outranks the file until it is reset, and a wrong one changes nothing", async () => {
  const { fleet, views } = await fleetWith({ agents: { bot: { health: { loopWindow: 40, stuckThreshold: 5 } } } });
  const health = async () => (await views.config("bot")).settings.health;
  await fleet.watch("bot", { health: { stuckThreshold: 9, loopMinRepeats: 15 } });
  await expect(fleet.configure("bot", { health: { stuckThreshold: 2, loopWindow: 20 } })).rejects.toThrow(
    "loopMinRepeats",
  );
  await expect(fleet.configure("bot", { notifications: [{ url: "https://example.com" }] })).rejects.toThrow(
    "only in the config file",
  );
  await expect(fleet.configure("bot", { health: { silentReplies: ["$" + "{HOME}"] } })).rejects.toThrow("environment");
  expect(await health()).toMatchObject({ stuckThreshold: 9, loopWindow: 40 });
  await fleet.resetConfig("bot");
  expect(await health()).toMatchObject({ stuckThreshold: 5, loopMinRepeats: 2 });
});

test("the config is shown without its secrets", async () => {
  const escalation = {
    webhookUrl: "https://user:hush@example.com/hooks/hush",
    secret: ["hushhushhushhush", "hushhushhushhush2222"],
  };
  const { fleet, views } = await fleetWith({
    server: { tokens: { admin: "hush" } },
    notifications: [{ url: "https://example.com/hush" }],
    healthScorecard: { alerts: { webhooks: [{ url: "https://example.com/hush" }] } },
  });
  await fleet.watch("bot", { health: { escalation } });
  const shown = JSON.stringify([await views.config("bot"), await views.journal("bot", { limit: 9 })]);
  expect(shown).toContain("https://example.com/[masked]");
  expect(shown).not.toContain("hush");
});

test("a preview shows what a change would have done, and changes nothing", async () => {
  const { send, views } = await fleetWith();
  await send("bot", [stuckRun("r1"), start({ run: "r2" }), search, search, end()]);
  expect(await views.preview("bot", { health: { stuckThreshold: 4 } })).toMatchObject({
    runs: 2,
    current: { alarmedRuns: 1, verdicts: { nudge: 1 } },
    proposed: { alarmedRuns: 0 },
    removed: [{ type: "stuck", run: "r1" }],
  });
  expect((await views.preview("bot", { health: { stuckThreshold: 2 } })).added).toMatchObject([{ run: "r2" }]);
  expect((await views.config("bot")).overrides).toEqual({});
});

test("a run has its timeline in pages, its children and its report", async () => {
  const { send, views } = await fleetWith();
  await send("bot", [stuckRun("r1"), start({ run: "child", parent: "r1" }), end()]);
  const first = await views.run("bot", "r1", { limit: 6 });
  const rest = await views.run("bot", "r1", { limit: 6, cursor: first.nextCursor });
  expect(first).toMatchObject({ status: "ok", steps: 8, findings: [{ type: "stuck" }], children: [{ run: "child" }] });
  expect(rest).toMatchObject({
    nextCursor: undefined,
    timeline: [{ step: 7, verdict: { action: "nudge" }, result: { callStep: 6 } }, { step: 8 }],
  });
  expect(await views.runReport("bot", "r1", {})).toMatch(/Failure Classification.*stuck/s);
  await expect(views.run("bot", "r9", { limit: 1 })).rejects.toMatchObject({ code: "not_found" });
});

test("a further alarm of an incident is still a finding, and the reason for the silence is stored", async () => {
  const { send, views, heard } = await fleetWith();
  await send(
    "bot",
    times(2, (n) => stuckRun(`r${n}`)),
  );
  expect(heard).toEqual(["bot health.anomaly", "bot health.degraded"]);
  expect(await views.stats({}, 3_600_000)).toMatchObject({
    total: 2,
    runs: { ok: 2 },
    overTime: [{ bySeverity: { medium: 2 } }],
  });
  expect((await views.notifications({ limit: 1 })).items).toMatchObject([
    { suppressed: expect.stringMatching(/part of the incident \w+, which was announced/) },
  ]);
});

test("more buckets than fit are refused, and not counted in part", async () => {
  const { fleet, views } = await fleetWith();
  const counts = times(MAX_COUNTS + 1, (n) => ({ type: "stuck", severity: "medium", time: n * 60_000, count: 1 }));
  vi.spyOn(fleet.store, "countFindings").mockResolvedValue(counts);
  await expect(views.stats({}, 60_000)).rejects.toThrow("too many buckets");
});

test("scorecards come lowest first, and a removed agent is gone", async () => {
  const { fleet, send, views } = await fleetWith();
  for (const agent of ["b", "a", "z"]) await send(agent, [end({ status: agent === "z" ? "error" : "ok" })]);
  expect((await views.scorecards()).map(({ agentId }) => agentId)).toEqual(["z", "a", "b"]);
  await fleet.remove("z");
  await expect(views.scorecard("z")).rejects.toMatchObject({ code: "not_found" });
  await send("z", [end()]);
  expect((await views.scorecard("z")).scores.composite).toBe(1);
});

test("a listener that throws harms nothing", async () => {
  const { fleet, send, errors, heard } = await fleetWith();
  fleet.onNotice(() => {
    throw new Error("oops");
  });
  expect((await send("bot", stuckRun("r1"))).accepted).toBe(8);
  expect(errors).toEqual(heard.map(() => "a listener failed"));
  expect(heard).toHaveLength(2);
});

test("an open anomaly follows its finding, and the list keeps what was reported", async () => {
  const { send, views, findings } = await fleetWith();
  const search = call("search", { q: "tea" }, ["green"]);
  await send("bot", [start({ run: "r" }), search, search, search]);
  const [reported] = await findings();
  await send("bot", [search]);
  const [{ description, evidence }] = await findings();
  expect(description).not.toBe(reported.description);
  expect(await views.anomalies("bot", true)).toMatchObject([{ description, details: evidence }]);
  expect(await views.agents()).toMatchObject([
    { worstAnomalies: [{ description }], warnings: [{ message: description }] },
  ]);
  expect(await views.anomalies("bot")).toMatchObject([{ description: reported.description }]);
});
