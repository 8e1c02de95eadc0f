import { AggregatorRegistry, Registry } from "prom-client";
import { describe, expect, test, vi } from "vitest";
import { AWKWARD_NAMES, Fleet, valuesIn } from "../../../test/metrics/fleet.js";
import { call, end, start, times, wait } from "../../../test/scenario.js";
import { registerAgentMetrics } from "./agent-metrics.js";

const OPTIONS = { prefix: "telltale", maxAgents: 1000, maxTools: 50 };
const tests = (failures: number) => ({ type: "check", kind: "test", exitCode: Math.sign(failures), failures });

function registryOf(fleet: Fleet, source = () => fleet.readings(), registry = new Registry()) {
  registerAgentMetrics(registry, source, { ...OPTIONS, now: () => fleet.time });
  return registry;
}
const scrape = async (fleet: Fleet) => valuesIn(await registryOf(fleet).metrics());

describe("an agent's series", () => {
  test("are there before it has done anything", async () => {
    expect(await scrape(new Fleet().play("a"))).toMatchObject({
      'agent_test_failure_streak{agent="a"}': 0,
      'agent_time_since_last_green_seconds{agent="a"}': 0,
      'agent_ever_green{agent="a"}': 0,
      'agent_tool_error_rate{agent="a"}': 0,
      'agent_runs_total{agent="a",status="error"}': 0,
      'agent_tokens_total{agent="a",direction="output"}': 0,
      'agent_findings_total{agent="a",type="loop"}': 0,
      'agent_findings_by_severity_total{agent="a",severity="high"}': 0,
      'agent_health_score{agent="a",score="composite"}': 1,
      'agent_health_status{agent="a",status="healthy"}': 1,
      'agent_health_status{agent="a",status="critical"}': 0,
      'agent_state{agent="a",state="running"}': 1,
      agents: 1,
      agents_omitted: 0,
    });
  });

  test.each([
    { failures: [5, 5, 5], streaks: [1, 2, 3] },
    { failures: [5, 4, 0, 2], streaks: [1, 0, 0, 1] },
  ])("give the streaks $streaks for the failure counts $failures", async ({ failures, streaks }) => {
    const fleet = new Fleet();
    const seen = [];
    for (const count of failures) {
      seen.push((await scrape(fleet.play("a", tests(count))))['agent_test_failure_streak{agent="a"}']);
    }
    expect(seen).toEqual(streaks);
  });

  test("have a current time since green, however old the reading is", async () => {
    const fleet = new Fleet().play("a", tests(0));
    const stored = fleet.readings();
    const registry = registryOf(fleet, () => stored);
    const since = async () => valuesIn(await registry.metrics())['agent_time_since_last_green_seconds{agent="a"}'];
    fleet.time += 90_500;
    expect(await since()).toBe(90.5);
    fleet.time -= 100_000;
    expect(await since()).toBe(0);
  });

  test("count calls by tool, kind and status, and their durations by tool", async () => {
    const timed = (seconds: number, kind: string, result: object = {}) => [
      { type: "tool_call", tool: "db", toolKind: kind, args: { seconds } },
      wait(seconds),
      { type: "tool_result", output: "rows", ...result },
    ];
    const script = [timed(0.1, "read"), timed(1, "read"), timed(2, "write"), timed(400, "read", { ok: false })];
    expect(await scrape(new Fleet().play("a", script))).toMatchObject({
      'tool_calls_total{agent="a",tool="db",kind="read",status="ok"}': 2,
      'tool_calls_total{agent="a",tool="db",kind="read",status="error"}': 1,
      'tool_calls_total{agent="a",tool="db",kind="write",status="ok"}': 1,
      'tool_calls_total{agent="a",tool="db",kind="write",status="blocked"}': 0,
      'agent_tool_error_rate{agent="a"}': 0.25,
      'agent_tool_repetition_total{agent="a",tool="db"}': 0,
      'tool_duration_seconds_bucket{agent="a",tool="db",le="0.1"}': 1,
      'tool_duration_seconds_bucket{agent="a",tool="db",le="0.5"}': 1,
      'tool_duration_seconds_bucket{agent="a",tool="db",le="2"}': 3,
      'tool_duration_seconds_bucket{agent="a",tool="db",le="300"}': 3,
      'tool_duration_seconds_bucket{agent="a",tool="db",le="+Inf"}': 4,
      'tool_duration_seconds_sum{agent="a",tool="db"}': 403.1,
      'tool_duration_seconds_count{agent="a",tool="db"}': 4,
    });
  });

  test("show a stuck, failed and paused agent, but none of its text", async () => {
    const fleet = new Fleet().play(
      "a",
      start({ run: "private-run" }),
      { type: "model_response", inputTokens: 70, outputTokens: 30, costUsd: 0.25 },
      times(6, () => call("search", { q: "private-argument" }, "private-output")),
      end({ status: "error", error: "private-error" }),
      start(),
    );
    const monitor = fleet.monitor("a");
    monitor.pause("private-reason");
    const text = await registryOf(fleet).metrics();
    expect(valuesIn(text)).toMatchObject({
      'agent_tool_repetition_total{agent="a",tool="search"}': 1,
      'agent_findings_total{agent="a",type="stuck"}': 1,
      'agent_findings_by_severity_total{agent="a",severity="high"}': monitor.failureStats().bySeverity.high,
      'agent_open_anomalies{agent="a"}': 1,
      'agent_incidents{agent="a",state="open"}': 1,
      'agent_incidents{agent="a",state="acknowledged"}': 0,
      'agent_silenced{agent="a"}': 0,
      'agent_runs_total{agent="a",status="error"}': 1,
      'agent_open_runs{agent="a"}': 1,
      'agent_tokens_total{agent="a",direction="input"}': 70,
      'agent_tokens_total{agent="a",direction="output"}': 30,
      'agent_cost_usd_total{agent="a"}': 0.25,
      'agent_health_score{agent="a",score="reliability"}': 0.4,
      'agent_health_status{agent="a",status="healthy"}': 0,
      'agent_health_status{agent="a",status="degraded"}': 1,
      'agent_state{agent="a",state="running"}': 0,
      'agent_state{agent="a",state="suspended"}': 1,
    });
    expect(text).not.toContain("private");
  });

  test("stay apart when a name holds another label", async () => {
    const fleet = new Fleet().play("a,tool:b", call("c", 1)).play("a", call("b,tool:c", 1), call("b,tool:c", 2));
    expect(await scrape(fleet)).toMatchObject({
      'tool_duration_seconds_count{agent="a,tool:b",tool="c"}': 1,
      'tool_duration_seconds_count{agent="a",tool="b,tool:c"}': 2,
    });
  });

  test("are the same text from the server as from the library", async () => {
    const fleet = new Fleet();
    for (const name of AWKWARD_NAMES) fleet.play(name, call(name, 1), tests(0), wait(1.5));
    const source = () => fleet.readings().map((each) => ({ ...each, openRuns: Number.POSITIVE_INFINITY }));
    const expected = await registryOf(fleet, source).metrics();
    const served = await fleet.server({}, { readings: async () => source() }).render();
    expect(served.slice(-expected.length)).toBe(expected);
  });
});

describe("in a registry", () => {
  test("the source is read once for each scrape, also when scrapes overlap", async () => {
    const fleet = new Fleet().play("a");
    const answers = [];
    const source = vi.fn(() => new Promise((resolve) => answers.push(resolve)));
    const registry = registryOf(fleet, source);
    const first = registry.metrics();
    await Promise.resolve();
    const second = registry.metrics();
    answers[1]([]);
    answers[0](fleet.readings());
    expect([valuesIn(await first).agents, valuesIn(await second).agents]).toEqual([1, 0]);
    expect(source).toHaveBeenCalledTimes(2);
  });

  test("a source that fails fails that scrape alone", async () => {
    const source = vi.fn(() => []).mockRejectedValueOnce(new Error("away"));
    const registry = registryOf(new Fleet(), source);
    await expect(registry.metrics()).rejects.toThrow("away");
    expect(valuesIn(await registry.metrics()).agents).toBe(0);
  });

  test("OpenMetrics, default labels and a reset work as for any metric", async () => {
    const fleet = new Fleet().play("a", start(), end());
    const registry = registryOf(fleet, undefined, new Registry(Registry.OPENMETRICS_CONTENT_TYPE));
    registry.setDefaultLabels({ zone: "eu" });
    registry.resetMetrics();
    const text = await registry.metrics();
    expect(text).toContain("# TYPE telltale_agent_runs counter");
    expect(valuesIn(text)['agent_runs_total{agent="a",status="ok",zone="eu"}']).toBe(1);
  });

  test("a cluster adds up its workers' counters and takes their highest gauge", async () => {
    const workers = [1, 2].map((runs) =>
      new Fleet().play(
        "a",
        times(runs, () => [start(), tests(5), end()]),
      ),
    );
    const collected = await Promise.all(workers.map((fleet) => registryOf(fleet).getMetricsAsJSON()));
    expect(valuesIn(await AggregatorRegistry.aggregate(collected).metrics())).toMatchObject({
      'agent_runs_total{agent="a",status="ok"}': 3,
      'agent_test_failure_streak{agent="a"}': 2,
    });
  });
});
