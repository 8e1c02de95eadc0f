import { join } from "node:path";
import { expect, vi } from "vitest";
import { parseConfig, settingsFor } from "../../src/core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../../src/core/detectors/built-in.js";
import { compileRules } from "../../src/core/engine/rules.js";
import { SessionEngine } from "../../src/guard/hooks/session-engine.js";
import { RunLog } from "../../src/guard/monitor/run-log.js";
import { HealthMonitor } from "../../src/index.js";
import { Fleet } from "../../src/server/fleet/fleet.js";
import { readTraces } from "../../src/traces/readers/read-traces.js";
import { Scanner } from "../../src/traces/scan/scanner.js";
import { folderWith } from "../e2e/telltale.js";
import { fleetWith } from "../fleet.js";
import { START } from "../scenario.js";

/** Gives events their run and agent, and times a second apart. */
export function timed(run: string, script, { agent = "bot", from = 0 } = {}) {
  return script.flat(Infinity).map((event, index) => ({ agent, run, time: START + (from + index) * 1000, ...event }));
}

/** What the doors must agree on, in an order that does not depend on the door. */
function judged(findings, runs) {
  const outline = ({ id, agent, run, type, severity, step, steps, count, description, evidence, cause, incident }) =>
    JSON.parse(
      JSON.stringify({ id, agent, run, type, severity, step, steps, count, description, evidence, cause, incident }),
    );
  return {
    findings: findings.map(outline).sort((one, other) => one.id.localeCompare(other.id)),
    runs: Object.fromEntries(
      runs.map(({ agent, run, status, verdict, toolCalls, tokens }) => [
        `${agent} ${run}`,
        { status, verdict, toolCalls, tokens },
      ]),
    ),
  };
}

/** A monitor for each agent. All are saved and restored before each event whose index is in `restarts`. */
export function throughLibrary(events, config = {}, restarts: number[] = []) {
  const clock = { now: START };
  const options = { ...config, now: () => clock.now, autoTick: false, logger: null };
  const monitors = new Map();
  // A monitor hands out no run that has ended, so the runs are taken from their logs.
  const added = vi.spyOn(RunLog.prototype, "add");
  const problems = [];
  const verdicts = events.map((event, index) => {
    const { agent } = event;
    clock.now = Math.max(clock.now, event.time ?? 0);
    if (!monitors.has(agent)) monitors.set(agent, new HealthMonitor({ ...options, agent }));
    for (const [name, monitor] of restarts.includes(index) ? monitors : []) {
      monitors.set(name, HealthMonitor.restore(JSON.parse(JSON.stringify(monitor.snapshot())), options));
    }
    const { verdict, problem } = monitors.get(agent).record(event);
    if (problem) problems.push(problem);
    return verdict.action;
  });
  const all = [...new Set(added.mock.contexts)].map((log) => log.record());
  added.mockRestore();
  const records = [...new Map(all.map((record) => [`${record.agent} ${record.run}`, record])).values()];
  const findings = records.flatMap((record) => record.findings);
  return { ...judged(findings, records), verdicts, problems, monitors };
}

/** `batches` are sizes, used in turn. A negative one goes to a server that has just started on the same store. */
export async function throughServer(
  events,
  config = {},
  batches = [events.length],
  { database = ":memory:", ...options } = {},
) {
  const parts = await fleetWith(config, database);
  const { store, clock, views } = parts;
  let { fleet } = parts;
  const verdicts = events.map(() => "allow");
  const answers = [];
  for (let turn = 0, sent = 0; sent < events.length; turn++) {
    const size = batches[turn % batches.length];
    if (size < 0) fleet = new Fleet({ store, config: parts.config, log: fleet.log, now: fleet.now });
    const batch = events.slice(sent, sent + Math.abs(size));
    clock.now = batch.reduce((now, { time }) => Math.max(now, new Date(time ?? 0).getTime()), clock.now);
    const answer = await fleet.ingest(batch, options);
    for (const { index, action } of answer.verdicts) verdicts[sent + index] = action;
    answers.push(answer);
    sent += batch.length;
  }
  expect(parts.errors).toEqual([]);
  const runs = (await views.runs({ limit: 1000 })).items;
  return { ...judged(await parts.findings(), runs), verdicts, answers, parts };
}

export async function throughScan(events, config = {}) {
  const folder = folderWith({ "events.jsonl": events.map((event) => JSON.stringify(event)).join("\n") });
  const checked = parseConfig(config, BUILT_IN_DETECTORS);
  const scanner = new Scanner({ config: checked });
  const { limits } = settingsFor(checked);
  const { findings, runs, problems, warnings } = scanner.finish(
    await readTraces([join(folder, "events.jsonl")], { limits }, scanner),
  );
  return { ...judged(findings, runs), problems, warnings };
}

/** As in a hook, each event meets an engine that was just read from its saved form. `sealed` is what it forwards. */
export function throughHooks(events, config = {}) {
  const rules = compileRules(settingsFor(parseConfig(config, BUILT_IN_DETECTORS)), BUILT_IN_DETECTORS);
  const sealed = [];
  let saved: string | undefined;
  const verdicts = events.map(({ agent, run, session, time, ...fields }) => {
    const engine = new SessionEngine({ agent, session, rules, time, isForwarded: true }, saved && JSON.parse(saved));
    const instruction = engine.record({ run }, fields);
    saved = JSON.stringify(engine.save());
    sealed.push(...engine.sealed.map(({ json }) => JSON.parse(json)));
    return instruction?.action ?? "allow";
  });
  return { verdicts, sealed };
}

export const sameIn = ({ findings, runs }) => ({ findings, runs });
