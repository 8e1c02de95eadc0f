import { describe, expect, test } from "vitest";
import { call, play, shell, times, wait } from "../../../../test/scenario.js";
import { resultHash } from "./volatile.js";

const areSame = (result: (n: number) => unknown) => {
  const [one, other] = [12, 47]
    .map((n) => result(n))
    .map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
  return resultHash(one, []) === resultHash(other, []);
};

test.each<[string, (n: number) => unknown]>([
  ["a trace id", (n) => `401 Unauthorized (trace c19f5b80c846${n}e2)`],
  ["a ticket in an error", (n) => `Access denied. Quote ticket #SUP-88${n} to support.`],
  ["an idle time", (n) => `worker 3 is busy, idle for ${n}s`],
  ["a time ago", (n) => `last heartbeat ${n} seconds ago`],
  ["a container's uptime", (n) => `db   postgres:16   Up ${n} minutes`],
  ["a pod's age", (n) => `NAME   STATUS    AGE\nweb    Pending   3m${n}s`],
  ["an idle counter", (n) => ({ state: "busy", idle_for_seconds: n })],
  ["a nested age", (n) => ({ jobs: [{ state: "queued", ageMs: n, age: `${n}s`, secondsSinceUpdate: n }] })],
])("results that differ in %s are the same", (_name, result) => expect(areSame(result)).toBe(true));

test.each<[string, (n: number) => unknown]>([
  ["a count beside an age", (n) => ({ rows_done: n, idle_seconds: n })],
  ["a person's age", (n) => ({ age: n })],
  ["a count of idle workers", (n) => ({ idle: n })],
  ["the time that is left", (n) => `ETA ${n}s`],
  ["the ticket that was handled", (n) => `Closed ticket 88${n} without error`],
  ["the number of a request", (n) => `Approved request 202600${n}`],
])("results that differ in %s differ", (_name, result) => expect(areSame(result)).toBe(false));

describe.each(["masked", "none"])("with capture: %s", (capture) => {
  const outcomeOf = (script: object[]) => {
    const { findings, verdicts, sealed } = play(script, { config: { capture } });
    const types = (found) => [...new Set(found.map(({ type }) => type))].filter((type) => type !== "tool_error_rate");
    expect(types(play(sealed, { config: { capture } }).findings)).toEqual(types(findings));
    return [...types(findings), ["stop", "block", "nudge"].find((verdict) => verdicts.includes(verdict)) ?? "allow"];
  };
  const failing = (count: number, tool: string, args: (name: string) => object, error: (name: string) => string) =>
    times(count, (n) => {
      const name = `item${String.fromCharCode(97 + (n % 26), 97 + Math.floor(n / 26))}`;
      return call(tool, args(name), error(name), { ok: false });
    });
  const denied = (count: number, tool = "write_file") =>
    failing(
      count,
      tool,
      (name) => ({ content: `${name} is for the site. `.repeat(50), path: `site/${name}.html` }),
      (name) => `Permission denied: site/${name}.html is outside the allowed folders`,
    );
  const missing = (count: number) =>
    failing(
      count,
      "get_user",
      (name) => ({ name }),
      (name) => `Error: no user named ${name} was found`,
    );

  test("denials that quote their paths are nudged at the third, and halted only long after", () => {
    expect(outcomeOf(denied(2))).toEqual(["allow"]);
    expect(outcomeOf(denied(3))).toEqual(["repeated_failure", "nudge"]);
    expect(outcomeOf([denied(15), call("write_file", { path: "out/a.html" })])).toEqual(["repeated_failure", "nudge"]);
    expect(outcomeOf(denied(25))).toEqual(["repeated_failure", "stop"]);
  });

  test("an audit of what can be read is never halted, nor is an agent that has seen to its rights", () => {
    expect(outcomeOf(denied(40, "read_file"))).toEqual(["repeated_failure", "nudge"]);
    const mended = [denied(17), shell("chmod u+w site"), call("write_file", { path: "site/a.html" })];
    expect(outcomeOf(mended)).toEqual(["repeated_failure", "nudge"]);
  });

  test("guesses that are quoted back get twice as many tries, and are never halted", () => {
    expect(outcomeOf(missing(5))).toEqual(["allow"]);
    expect(outcomeOf(missing(6))).toEqual(["repeated_failure", "nudge"]);
    expect(outcomeOf(missing(40))).toEqual(["repeated_failure", "nudge"]);
  });

  test("errors that differ in more than their arguments are different", () => {
    const script = times(9, (n) => call("compile", { file: `f${n}` }, `Error in f${n}: ${90 - n} left`, { ok: false }));
    expect(outcomeOf(script)).toEqual(["allow"]);
  });

  test("a poll in which only an idle time grows is nudged, but not halted", () => {
    const polls = (idle: (n: number) => number) =>
      times(40, (n) => [call("get_worker", {}, { doing: "nothing", idle_seconds: idle(n) }), wait(1)]);
    expect(outcomeOf(polls((n) => n))).toEqual(["stuck", "nudge"]);
    expect(outcomeOf(polls(() => 5))).toEqual(["stuck", "stop"]);
  });
});
