import { describe, expect, test } from "vitest";
import { call, play, shell, times, wait } from "../../../test/scenario.js";

const LADDER = ["allow", "nudge", "block", "stop"];

/** The strongest verdict, which must not depend on a restart or on masking. */
function strongest(script, options = {}) {
  const { verdicts, sealed } = play(script, options);
  expect(play(script, { ...options, restoring: true }).verdicts).toEqual(verdicts);
  expect(play(script, { ...options, config: { ...options.config, capture: "none" } }).verdicts).toEqual(verdicts);
  expect(play(sealed, options).verdicts).toEqual(verdicts);
  return LADDER.findLast((verdict) => verdicts.includes(verdict));
}

/** A call whose answer takes this long. */
function slow(seconds, [made, result], fields = {}) {
  return [{ ...made, ...fields }, wait(seconds), result];
}

const refused = shell("curl localhost:3000", "curl: (7) Failed to connect to localhost port 3000", 7);
const pending = call("job_status", { id: 7 }, { state: "running" });
const finished = call("job_status", { id: 7 }, { state: "done" });
const scroll = call("browser_scroll", { direction: "down" }, "Scrolled.");
const order = call("get_order", { id: 7 }, { status: "pending", lines: times(40, (n) => `article ${n} in blue`) });

describe("is left alone", () => {
  test.each([
    ["short sleeps", times(25, () => shell("sleep 0.2"))],
    ["a sleep tool", times(25, () => call("sleep", { duration_ms: 50 }, "Slept."))],
    ["a pending job, with no pause", times(25, () => pending)],
    ["several pending jobs in turn", times(10, () => times(4, (id) => call("result_of", { id }, "Still running")))],
    ["a pending job that exits 8", times(9, () => shell("gh pr checks 4", "lint\tpass\t2s\nunit\tpending\t0", 8))],
    ["a pending job for fifty minutes", times(100, () => [pending, wait(30)])],
    ["a quiet log between sleeps", times(25, () => shell("sleep 10; tail -1 build.log", "linking"))],
    ["a subagent for ten minutes", times(60, () => slow(10, call("wait_agent", {}, { timed_out: true })))],
    ["a silent process", times(90, () => slow(5, call("write_stdin", { id: 1 }, ""), { toolKind: "poll" }))],
    ["a service that is starting", times(12, () => [refused, shell("sleep 1")])],
    ["a silent probe", times(12, () => shell("sleep 2 && curl -s localhost:3000", "", 7))],
    ["a long record that is pending, between sleeps", times(12, () => [order, shell("sleep 5")])],
    ["a file that is yet to appear", times(50, () => shell("sleep 10; ls out.bin", "ls: out.bin: No such file", 2))],
    ["a lock that another holds", times(9, () => shell("sleep 20; ./install", "E: Could not get lock /var/a", 100))],
    ["an error that says that it is pending", times(9, () => call("get_report", {}, "Error: it is still running"))],
    ["a command that waits", times(50, () => slow(20, shell("kubectl wait pod/web", "error: timed out", 1)))],
    ["a browser's wait", times(12, () => call("browser_wait_for", { time: 5 }, "Waited."))],
    ["a sleep in a code tool", times(12, () => call("run_python", { code: "time.sleep(5)" }, ""))],
    ["the status of a deployment", times(12, () => call("deploy_status", {}, { status: "pending" }))],
    ["scrolling", times(25, () => scroll)],
    ["two keys in turn", times(12, () => ["Tab", "ArrowDown"].map((key) => call("press_key", { key }, "Pressed.")))],
    ["a long form", times(30, (n) => [times(3, () => call("press", { key: "Tab" })), call("type", { text: n })])],
  ])("%s", (_name, script) => expect(strongest(script)).toBe("allow"));

  test("a wait tool in a trace without times", () => {
    const script = times(20, () => call("wait_agent", {}, { timed_out: true }));
    expect(strongest(script, { untimed: true })).toBe("allow");
  });
});

describe("is nudged, and never halted", () => {
  test.each([
    ["short sleeps without end", times(60, () => shell("sleep 0.2"))],
    ["a job that is pending for hours", times(50, () => [pending, shell("sleep 300")])],
    ["a log that stays quiet between sleeps", times(60, () => shell("sleep 10; tail -1 build.log", "linking"))],
    ["a finished job between sleeps", times(9, () => [finished, shell("sleep 60")])],
    ["an error of unknown kind between sleeps", times(9, () => shell("sleep 60; ./fetch", "no route is known", 1))],
    ["scrolling without end", times(60, () => scroll)],
    ["scrolling that shows the same view", times(12, () => call("scroll_down", {}, "the last page ".repeat(50)))],
    ["a service that is not up, with no pause", times(20, () => refused)],
    ["a long record that is pending, with no pause", times(20, () => order)],
  ])("%s", (_name, script) => expect(strongest(script)).toBe("nudge"));
});

describe("is stopped", () => {
  test.each([
    ["frantic polling without end", times(45, () => pending)],
    ["frantic probing without end", times(45, () => refused)],
    ["a wait tool that answers at once, without end", times(45, () => call("wait_agent", {}, "No agents."))],
    ["a finished job", times(9, () => finished)],
    ["a finished job, however slowly", times(9, () => [finished, wait(60)])],
    [
      "an edit that is made and undone, with a sleep before each try",
      times(9, () => ["a", "b"].map((text) => [call("edit", { text }), shell("sleep 3 && ./app", text)])),
    ],
    ["an error that waiting cannot mend", times(9, () => shell("sleep 60 && gh pr checks", "not logged in", 4))],
    ["an error that only mentions a pending job", times(9, () => call("cancel_it", {}, "Error: it is still pending"))],
    ["starting the same job over and over", times(9, () => call("start_export", {}, { status: "queued" }))],
    ["looking at a page that scrolling does not change", times(9, () => [scroll, call("snapshot", {}, "A banner")])],
    ["a move that fails", times(9, () => call("scroll_down", {}, "Error: no page is open"))],
  ])("%s", (_name, script) => expect(strongest(script)).toBe("stop"));

  test("any waiting, by the classic rules", () => {
    const script = times(9, () => [pending, wait(60)]);
    expect(strongest(script, { config: { preset: "classic" } })).toBe("stop");
  });
});

test("`facts.maxWait` says how long a wait may last", () => {
  const script = times(12, () => [pending, wait(60)]);
  expect(["5m", "15m"].map((maxWait) => strongest(script, { config: { facts: { maxWait } } }))).toEqual([
    "nudge",
    "allow",
  ]);
});

test("a call that was nudged is not blocked once it fails on something new", () => {
  const deploy = (error) => shell("./deploy", error, 1);
  expect(strongest([times(3, () => deploy("no key")), deploy("no disk"), deploy("no quota")])).toBe("nudge");
});
