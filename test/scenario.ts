import { describe, expect, test } from "vitest";
import { parseConfig, settingsFor } from "../src/core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../src/core/detectors/built-in.js";
import { Engine } from "../src/core/engine/engine.js";
import { compileRules } from "../src/core/engine/rules.js";
import { sealEvent } from "../src/core/engine/seal.js";
import type { Finding } from "../src/core/events/finding.js";
import { parseEvent } from "../src/core/events/parse-event.js";

/** Events, `wait(...)` and `tick()`, nested in lists as deeply as is handy. */
export type Script = (object | Script)[];

export const START = Date.parse("2026-03-02T09:00:00Z");

/** Lets time pass. Otherwise events are a tenth of a second apart. */
export const wait = (seconds: number) => ({ wait: seconds });
export const tick = () => ({ tick: true });

/** A call and its result. */
export function call(tool: string, args: unknown, output: unknown = "done", result: object = {}) {
  return [
    { type: "tool_call", tool, args },
    { type: "tool_result", output, ...result },
  ];
}

export const shell = (command: string, output = "", exitCode = 0) => call("bash", { command }, output, { exitCode });

/** Several `call(...)`s made in one model response: all the calls, then all the results. */
export function batch(id: string, ...calls: object[][]) {
  return [
    ...calls.map(([made], index) => ({ ...made, batch: id, call: `${id}-${index}` })),
    ...calls.map(([, result], index) => ({ ...result, call: `${id}-${index}` })),
  ];
}

export const start = (fields: object = {}) => ({ type: "run_start", ...fields });
export const end = (fields: object = {}) => ({ type: "run_end", ...fields });
export const times = (count: number, each: (index: number) => object | Script): Script =>
  Array.from({ length: count }, (_, index) => each(index));

interface PlayOptions {
  config?: object;
  /** Give the events no times. */
  untimed?: boolean;
  /** Save and restore the engine before every input. */
  restoring?: boolean;
}

/** Runs a script through the engine. The events are frozen, so a rule that changes one fails. */
export function play(script: Script, { config = {}, untimed, restoring }: PlayOptions = {}) {
  const settings = settingsFor(parseConfig(config, BUILT_IN_DETECTORS), "worker");
  const rules = compileRules(settings, BUILT_IN_DETECTORS);
  const findings = new Map<string, Finding>();
  const played = { verdicts: [], messages: [], notices: [], sealed: [] };
  let engine = new Engine("worker", rules);
  let now = START;
  engine.apply({ command: "watch", time: now });
  for (const input of script.flat(Number.POSITIVE_INFINITY)) {
    if ("wait" in input) now += input.wait * 1000;
    if ("wait" in input || "tick" in input) played.sealed.push(input);
    if ("wait" in input) continue;
    if (restoring) engine = new Engine("worker", rules, { saved: JSON.parse(JSON.stringify(engine.save())) });
    const effects = "tick" in input ? engine.apply({ command: "tick", time: now }) : record(input);
    expect(effects.faults).toEqual([]);
    played.notices.push(...effects.notices);
    for (const finding of [...effects.created, ...effects.updated]) findings.set(finding.id, finding);
  }
  return { ...played, engine, now, findings: JSON.parse(JSON.stringify([...findings.values()])) as Finding[] };

  function record(input: object) {
    now += 100;
    const { event, problem } = parseEvent(untimed ? input : { time: now, ...input });
    expect(problem).toBeUndefined();
    const outcome = engine.record(deepFreeze(event));
    played.verdicts.push(outcome.verdict.action);
    played.messages.push(outcome.verdict.message);
    played.sealed.push(sealEvent(outcome, settings));
    return outcome.effects;
  }
}

export interface Case extends Omit<PlayOptions, "restoring"> {
  name: string;
  script: Script;
  /** For a case that fires: what its findings look like, one for each. Default: exactly one, of any look. */
  findings?: object[];
}

/**
 * A detector's table. Every case must also give the same findings when the engine is saved and restored
 * before each event, and when the stored form of its events is replayed.
 */
export function detectorTable(type: string, cases: { fires: Case[]; quiet: Case[] }) {
  const findingsOf = (each: Case) => {
    const { findings, sealed } = play(each.script, each);
    expect(play(each.script, { ...each, restoring: true }).findings).toEqual(findings);
    expect(play(sealed, each).findings.map(outline)).toEqual(findings.map(outline));
    return findings.filter((finding) => finding.type === type);
  };
  describe(`${type} fires`, () => {
    for (const each of cases.fires)
      test(each.name, () => expect(findingsOf(each)).toMatchObject(each.findings ?? [{ type }]));
  });
  describe(`${type} stays quiet`, () => {
    for (const each of cases.quiet) test(each.name, () => expect(findingsOf(each)).toEqual([]));
  });
}

function outline({ id, type, severity, steps, count }: Finding) {
  return { id, type, severity, steps, count };
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
