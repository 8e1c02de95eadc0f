import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import type { ServerMetrics } from "../../src/server/metrics/server-metrics.js";
import { block } from "../docs/pages.js";
import { folderWith, ROOT } from "../e2e/telltale.js";
import { describeWithPrograms, freePort, startProgram } from "../programs.js";
import { call, end, start, times, wait } from "../scenario.js";
import { AWKWARD_NAMES, Fleet } from "./fleet.js";

const DEPLOY = join(ROOT, "deploy", "prometheus");
const SOON = { timeout: 30_000, interval: 200 };
const read = (...path: string[]) => readFileSync(join(ROOT, ...path), "utf8");
const rules = parse(read("deploy", "prometheus", "alerts.yml")).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read("deploy", "grafana", "telltale.json"));

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync("promtool", args, { cwd: DEPLOY, input, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
}

function awkwardFleet() {
  const fleet = new Fleet();
  for (const name of AWKWARD_NAMES) fleet.play(name, call(name, 1));
  return fleet;
}

/** Starts Prometheus on the sample config, aimed at the replicas and scraping faster. Gives a way to ask its API. */
async function scrapedByPrometheus(...replicas: ServerMetrics[]) {
  const targets = [];
  for (const metrics of replicas) {
    const listener = createServer(async (_, response) => {
      response.setHeader("content-type", metrics.contentType).end(await metrics.render());
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void listener.close().closeAllConnections());
    targets.push(`127.0.0.1:${listener.address().port}`);
  }
  const config = parse(read("deploy", "prometheus", "prometheus.yml"));
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.rule_files = config.rule_files.map((file) => join(DEPLOY, file));
  config.scrape_configs[0].static_configs = [{ targets }];
  const folder = folderWith({ "prometheus.yml": stringify(config) });
  const address = `127.0.0.1:${await freePort()}`;
  const files = [`--config.file=${folder}/prometheus.yml`, `--storage.tsdb.path=${folder}/data`];
  await startProgram("prometheus", [...files, `--web.listen-address=${address}`], `http://${address}/-/ready`);

  const ask = async (path: string, parameters: Record<string, string> = {}) => {
    const answer = await (await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`)).json();
    expect(answer.status, `${parameters.query}: ${answer.error}`).toBe("success");
    return answer.data;
  };
  const query = async (expression: string) => (await ask("query", { query: expression })).result;
  await expect.poll(() => query("up == 1"), SOON).toHaveLength(replicas.length);
  return { ask, query };
}

/** Moves every series that the dashboard and the rules look at. */
function misbehave(fleet: Fleet, replicas: ServerMetrics[]) {
  const [made, failed] = call("edit_file", { time: fleet.time }, "no such file", { ok: false });
  fleet.play(
    "coder",
    start(),
    { type: "model_response", inputTokens: 900, outputTokens: 100, costUsd: 0.02 },
    { type: "check", kind: "lint", exitCode: 0 },
    { type: "check", kind: "test", exitCode: 1, failures: 5 },
    times(4, () => [made, wait(1), failed]),
    end({ status: "error" }),
  );
  for (const metrics of replicas) {
    metrics.countEvents("accepted", 13);
    metrics.countSpans("accepted", 5);
    metrics.countRefusal("invalid");
    metrics.observeIngest(0.02);
  }
}

describeWithPrograms(["promtool"], "promtool", () => {
  test("accepts a scrape: with no agent, awkward names, agents past the cap, and no store", async () => {
    const fleet = awkwardFleet();
    const broken = fleet.server({}, { readings: () => Promise.reject(new Error("locked")) });
    for (const metrics of [new Fleet().server(), fleet.server(), fleet.server({ maxAgents: 2 }), broken]) {
      promtool(["check", "metrics"], await metrics.render());
    }
  });

  test("accepts the sample config and its rules", () => promtool(["check", "config", "prometheus.yml"]));

  test("passes the rules' tests, in which every rule fires", () => {
    promtool(["test", "rules", "alerts.test.yml"]);
    const checks = parse(read("deploy", "prometheus", "alerts.test.yml")).tests.flatMap((each) => each.alert_rule_test);
    const fired = checks.filter((check) => check.exp_alerts.length > 0).map((check) => check.alertname);
    expect(new Set(fired)).toEqual(new Set(rules.map((rule) => rule.alert)));
  });
});

describeWithPrograms(["prometheus"], "a real Prometheus", () => {
  test("reads awkward names back unchanged", async () => {
    const { query } = await scrapedByPrometheus(awkwardFleet().server());
    const calls = await query('telltale_tool_calls_total{status="ok"} == 1');
    expect(calls.map(({ metric }) => [metric.agent, metric.tool]).sort()).toEqual(
      AWKWARD_NAMES.map((name) => [name, name]).sort(),
    );
    expect(await query("forged_metric")).toEqual([]);
  });

  test("alerts once on an agent that two replicas serve, and has data for every rule, panel and example", async () => {
    const fleet = new Fleet().play("idle");
    const replicas = [fleet.server(), fleet.server()];
    misbehave(fleet, replicas);
    const { ask, query } = await scrapedByPrometheus(...replicas);
    const working = setInterval(() => misbehave(fleet, replicas), 200);
    onTestFinished(() => clearInterval(working));

    const firing = async () => (await query('ALERTS{alertstate="firing"}')).map(({ metric }) => metric);
    await expect.poll(firing, SOON).toMatchObject([
      { alertname: "AgentRepeatingToolCalls", agent: "coder", tool: "edit_file" },
      { alertname: "AgentTestFailureStreak", agent: "coder" },
    ]);
    // The rules' own tests make up their series, so they cannot tell whether a real one has that name and label.
    for (const selector of new Set(rules.flatMap(({ expr }) => expr.match(/\b(telltale_\w+|up\b)(\{.*?\})?/g)))) {
      expect(await query(selector), selector).not.toEqual([]);
    }

    const variables = Object.fromEntries(dashboard.templating.list.map((each) => [each.name, each]));
    const filled = (expression: string) =>
      expression
        .replaceAll(/\$\{prefix\}/g, variables.prefix.query)
        .replaceAll("$agent", variables.agent.allValue)
        .replaceAll(/\$__(rate_interval|interval|range)/g, "1m");
    const [, metric, label] = /^label_values\((.+), (\w+)\)$/.exec(filled(variables.agent.query));
    expect(await ask(`label/${label}/values`, { "match[]": metric })).toEqual(["coder", "idle"]);

    const panels = dashboard.panels.filter(({ type }) => type !== "row");
    for (const { title, targets } of panels) {
      expect(targets, title).not.toEqual([]);
      for (const { expr, instant, legendFormat = "" } of targets) {
        const now = Math.ceil(Date.now() / 1000);
        const range = { query: filled(expr), start: `${now - 5}`, end: `${now}`, step: "1" };
        const series = instant ? await query(filled(expr)) : (await ask("query_range", range)).result;
        const values = series.flatMap((each) => each.values ?? [each.value]).map(([, value]) => Number(value));
        expect(values.some(Number.isFinite), `${title}: ${expr}`).toBe(true);
        for (const [, name] of legendFormat.matchAll(/\{\{(\w+)\}\}/g)) {
          expect(series[0].metric, title).toHaveProperty(name);
        }
      }
    }
    const shown = async (title: string) =>
      Number((await query(filled(panels.find((panel) => panel.title === title).targets[0].expr)))[0].value[1]);
    expect((await shown("Healthy")) + (await shown("Degraded")) + (await shown("Critical"))).toBe(2);

    const example = await query(block("metrics promql 1"));
    const spending = example.filter(({ value }) => Number(value[1]) > 0).map(({ metric }) => metric);
    expect(spending).toEqual([{ agent: "coder" }]);
  });
});

test("the page names every metric and every alert", async () => {
  const page = read("docs", "metrics.md");
  const served = [...(await new Fleet().server().render()).matchAll(/^# TYPE telltale_(\w+) (\w+)/gm)];
  const listed = [...page.matchAll(/^\| `(\w+)[^`]*` \| (counter|gauge|histogram) \|/gm)];
  const pairs = (matches) => matches.map(([, name, type]) => `${name} ${type}`).sort();
  expect(pairs(listed)).toEqual(pairs(served));
  expect(rules.map(({ alert }) => alert).filter((alert) => !page.includes(`| \`${alert}\` |`))).toEqual([]);
});
