import { expect, onTestFinished, test, vi } from "vitest";
import { Fleet, valuesIn } from "../../../test/metrics/fleet.js";

test("the server's own series start at 0 and count what it is told", async () => {
  const metrics = new Fleet().server();
  metrics.countEvents("accepted", 40);
  metrics.countEvents("accepted", 2);
  metrics.countEvents("duplicate", 0);
  metrics.countSpans("dropped", 7);
  metrics.countRefusal("too_large");
  metrics.observeIngest(0.02);
  expect(metrics.contentType).toBe("text/plain; version=0.0.4; charset=utf-8");
  expect(valuesIn(await metrics.render())).toMatchObject({
    'server_events_total{outcome="accepted"}': 42,
    'server_events_total{outcome="duplicate"}': 0,
    'server_events_total{outcome="rejected"}': 0,
    'server_spans_total{outcome="dropped"}': 7,
    'server_refusals_total{reason="too_large"}': 1,
    'server_refusals_total{reason="store"}': 0,
    'server_ingest_duration_seconds_bucket{le="0.01"}': 0,
    'server_ingest_duration_seconds_bucket{le="0.025"}': 1,
    'server_deliveries{status="pending"}': 2,
    'server_deliveries{status="dead"}': 1,
    server_store_up: 1,
  });
});

test("every name starts with the prefix", async () => {
  const series = Object.keys(valuesIn(await new Fleet().play("a").server({ prefix: "sandbox" }).render()));
  expect(series).toContain('sandbox_agent_test_failure_streak{agent="a"}');
  expect(series.filter((name) => !name.startsWith("sandbox_"))).toEqual([]);
});

test("replicas serve the same agent series", async () => {
  const fleet = new Fleet().play("b").play("a");
  const [busy, idle] = [fleet.server({ maxAgents: 1 }), fleet.server({ maxAgents: 1 })];
  busy.countEvents("accepted", 9);
  const texts = await Promise.all([busy.render(), idle.render()]);
  const [one, other] = texts.map((text) => text.split("\n").filter((line) => line.startsWith("telltale_agent")));
  expect(one).toContain('telltale_agent_ever_green{agent="b"} 0');
  expect(other).toEqual(one);
});

const faults = {
  rejects: () => Promise.reject(new Error("locked")),
  throws: () => {
    throw new Error("closed");
  },
  hangs: () => new Promise(() => {}),
};

test.each([
  ["readings", "rejects"],
  ["readings", "throws"],
  ["readings", "hangs"],
  ["deliveries", "rejects"],
])("when reading the %s %s, that scrape has only the server's own series, and says so", async (part, fault) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const fleet = new Fleet().play("a");
  const read = vi.fn(async () => (part === "readings" ? fleet.readings() : { pending: 1, dead: 0 }));
  const metrics = fleet.server({}, { [part]: read });
  metrics.countRefusal("store");
  await metrics.render();

  read.mockImplementationOnce(faults[fault]);
  const failing = metrics.render();
  await vi.advanceTimersByTimeAsync(5000);
  const values = valuesIn(await failing);
  expect(values).toMatchObject({ server_store_up: 0, 'server_refusals_total{reason="store"}': 1 });
  expect(Object.keys(values).filter((series) => /^(agent|tool|server_deliveries)/.test(series))).toEqual([]);
  expect(valuesIn(await metrics.render())).toMatchObject({ server_store_up: 1, agents: 1 });
});
