import { describe, expect, test } from "vitest";
import { startReceiver } from "../../../../test/receivers.js";
import { times } from "../../../../test/scenario.js";
import { recover, repeat, stateOf, stuckRun, watched } from "../../../../test/watched.js";
import { defineDetector } from "../../../index.js";

const HOUR = 3600;
const CUSTOMERS = ["Northwind", "Contoso", "Fabrikam"];

/** A monitor, and the reason of each `health.anomaly` that it sends, with each recovery between them. */
function onCall(options = {}, snapshot = undefined) {
  const watch = watched({ agent: "shop", ...options }, snapshot);
  const pages: string[] = [];
  watch.monitor.on("health.anomaly", ({ announcement }) => pages.push(announcement.reason));
  watch.monitor.on("health.recovered", () => pages.push("recovered"));
  const wait = (seconds: number) => {
    watch.pass(seconds);
    watch.monitor.tick();
  };
  return { ...watch, pages, wait, state: () => watch.monitor.incidents[0].state };
}

function outageRun(monitor, index: number, { tries = 3, status = "error", tool = "query_db" } = {}) {
  const run = monitor.startRun({ run: `outage-${tool}-${index}`, session: `s${index % 7}` });
  const customer = CUSTOMERS[index % 3];
  for (let attempt = 0; attempt < tries; attempt++) {
    run.modelResponse({ inputTokens: 10 });
    const error = `No orders read for ${customer}: connect ECONNREFUSED 10.0.3.${index}:5432`;
    run.toolCall(tool, { customer, page: index }).fail(error);
  }
  run.end({ status, error: status === "error" ? "The lookup failed" : undefined, reply: "The shop is not answering." });
}

function payThrice(monitor) {
  const run = monitor.startRun();
  times(3, (receipt) => run.toolCall("send_payment", { to: "Contoso", amount: 40 }).result({ receipt }));
  run.end({ reply: "The invoice is paid." });
}

const outcomes = (monitor, list: string) => {
  for (const outcome of list) monitor[outcome === "x" ? "recordError" : "recordSuccess"]("The model is overloaded");
};

describe("grouping", () => {
  test("200 runs that meet one outage are one incident and two pages", () => {
    const { monitor, pass, pages } = onCall();
    times(200, (index) => {
      outageRun(monitor, index);
      pass(1);
    });
    expect(pages).toEqual(["opened", "worse"]);
    expect(monitor.incidents).toMatchObject([
      {
        title: "query_db fails: No orders read for … connect ECONNREFUSED …",
        types: ["repeated_failure", "stuck", "tool_error_rate", "high_error_rate"],
        ...{ state: "open", severity: "high", runs: 200, sessions: 7, tokens: 6000 },
        ...{ firstSeen: "2026-03-02T09:00:00.000Z", lastSeen: "2026-03-02T09:03:19.000Z" },
        examples: [0, 198, 199].map((index) => ({ run: `outage-query_db-${index}` })),
      },
    ]);
    expect(new Set(monitor.anomalies.map(({ incident }) => incident))).toEqual(new Set([monitor.incidents[0].id]));
  });

  test.each([
    ["try once and fail", { tries: 1 }],
    ["try twice and end ok", { tries: 2, status: "ok" }],
    ["are stopped by the guard", { tries: 8 }],
  ])("so are runs that %s", (_name, options) => {
    const { monitor, pages } = onCall();
    times(200, (index) => outageRun(monitor, index, options));
    expect(monitor.incidents).toMatchObject([{ tool: "query_db", runs: 200, sessions: 7 }]);
    expect(pages.length).toBeLessThanOrEqual(2);
  });

  test("so are runs that overlap, after a time of good work", () => {
    const { monitor, pages } = onCall();
    outcomes(monitor, ".".repeat(50));
    const runs = times(200, () => monitor.startRun());
    times(3, () => runs.map((run, id) => run.toolCall("query_db", { id }).fail(`Timed out after ${id} ms`)));
    for (const run of runs) run.end({ status: "error" });
    expect([pages, monitor.incidents]).toMatchObject([["opened", "worse"], [{ runs: 200 }]]);
  });

  test("another tool, or another error, is another incident, but other arguments are not", () => {
    const { monitor, pages } = onCall();
    const failing = (tool, id, error) => {
      const run = monitor.startRun();
      times(2, () => run.toolCall(tool, { id }).fail(error));
      run.end();
    };
    failing("fetch", 1, "HTTP 503 from the shop");
    failing("fetch", 2, "HTTP 503 from the shop");
    failing("fetch", 3, "HTTP 401 from the shop");
    failing("upload", 4, "HTTP 503 from the shop");
    expect([pages.length, monitor.incidents.map(({ runs }) => runs)]).toEqual([3, [2, 1, 1]]);
  });

  test("a second outage pages, although the rate that it keeps up is acknowledged", () => {
    const { monitor, pages } = onCall();
    times(20, (index) => outageRun(monitor, index, { tries: 1 }));
    monitor.acknowledgeIncident(monitor.incidents[0].id);
    outcomes(monitor, "x".repeat(10));
    expect([pages, monitor.incidents[1].title]).toEqual([["opened", "opened"], "Runs fail: The model is overloaded"]);
  });

  test("runs that the guard stops for one loop are one incident with their rate", () => {
    const { monitor, pages } = onCall();
    times(30, (page) => {
      const run = monitor.startRun();
      repeat(run, 7, { args: { page } });
      run.end();
    });
    expect([pages, monitor.incidents]).toMatchObject([["opened", "worse"], [{ tool: "search", runs: 30 }]]);
  });

  test("a rate counts the runs that failed, and no run that only filled its window", () => {
    const { monitor } = onCall();
    outcomes(monitor, "xx.xxx.xx.");
    expect(monitor.incidents).toMatchObject([{ types: ["high_error_rate"], runs: 7 }]);
  });

  test("a rate of mixed failures is not blamed on an earlier cause", () => {
    const { monitor } = onCall();
    outcomes(monitor, "x".repeat(10));
    for (const letter of "abcdefghijklmnopqrst") monitor.recordError(`The ${letter} is broken`);
    expect(monitor.incidents).toMatchObject([
      { error: "The model is overloaded" },
      { title: "Too many of the agent's recent runs failed" },
    ]);
    expect(monitor.incidents[1].runs).toBeGreaterThanOrEqual(15);
  });

  test("old failures in a rate's window do not reopen their resolved incident, but a new one does", () => {
    const { monitor } = onCall();
    outcomes(monitor, "x".repeat(10));
    const { id } = monitor.resolveIncident(monitor.incidents[0].id);
    const state = () => monitor.incidents.find((each) => each.id === id).state;
    monitor.recordError("The disk is full");
    expect(state()).toBe("resolved");
    outcomes(monitor, "x");
    expect(state()).toBe("open");
  });

  test.each([
    ["acknowledged", (monitor) => monitor.acknowledgeIncident(monitor.incidents[0].id)],
    ["silenced", (monitor) => monitor.silence({ tool: "query_db", for: "1d", reason: "Known" })],
  ])("a smaller trouble that begins behind an outage that is %s is told, but an old one is not", (_how, handle) => {
    const { monitor, pages } = onCall();
    const round = (from, tools) =>
      times(60, (index) => outageRun(monitor, from + index, { tries: 1, tool: tools[index % 6] ?? "query_db" }));
    round(0, ["look_up"]);
    handle(monitor);
    round(100, ["look_up", "pay"]);
    expect(monitor.incidents.map(({ tool }) => tool)).toEqual(["query_db", "pay"]);
    expect([pages, monitor.incidents[0].runs]).toEqual([["opened", "opened", "worse"], 90]);
  });

  test("further causes that are acknowledged hide neither another tool nor a new error that keeps coming", () => {
    const { monitor, pages } = onCall({ detectors: { tool_error_rate: { enabled: false } } });
    const failing = (tool, error) => {
      const run = monitor.startRun();
      times(2, () => run.toolCall(tool, {}).fail(error));
      run.end();
    };
    for (const letter of "abcdefghijklmnop") failing("sign_up", `Field ${letter} is wrong`);
    for (const { id } of monitor.incidents) monitor.acknowledgeIncident(id);
    failing("pay", "The key is revoked");
    times(5, () => failing("sign_up", "The disk is full"));
    expect([pages.length, ...monitor.incidents.slice(10).map(({ title }) => title)]).toEqual([
      13,
      "Further causes: calls or runs that fail or repeat (sign_up)",
      "pay fails: The key is revoked",
      "sign_up fails: The disk is full",
    ]);
  });

  test("an argument that happens to be a word of the error splits nothing", () => {
    const { monitor } = onCall();
    for (const table of ["orders", "server", "database", "connect"]) {
      const run = monitor.startRun();
      times(2, () => run.toolCall("query_db", { table }).fail("could not connect to the database server"));
    }
    expect(monitor.incidents).toMatchObject([{ runs: 4 }]);
  });

  test("a run is blamed on a tool that kept failing, whatever it did between the tries", () => {
    const { monitor } = onCall();
    times(12, (id) => {
      const run = monitor.startRun();
      times(2, (attempt) => {
        run.toolCall("query_db", { id, attempt }).fail("No route to the host");
        run.toolCall("get_status", { id, attempt }).result("up");
      });
      run.end({ error: "Giving up" });
    });
    expect(monitor.incidents).toMatchObject([{ tool: "query_db", severity: "high" }]);
  });

  test("it holds without the errors' text too", () => {
    const { monitor } = onCall({ capture: "none" });
    const failing = (error) => {
      const run = monitor.startRun();
      times(2, () => run.toolCall("fetch", {}).fail(error));
    };
    for (const error of ["No route to 10.0.0.1", "No route to 10.0.0.2", "The disk is full"]) failing(error);
    expect(monitor.incidents.map(({ runs }) => runs)).toEqual([2, 1]);
    expect(JSON.stringify(monitor.snapshot())).not.toMatch(/route|disk/);
  });

  test("a million alarms with different errors leave the incidents, the state and the pages bounded", () => {
    const word = (number: number) => [...number.toString(10)].map((digit) => "bcdfghjklm"[digit]).join("");
    let count = 0;
    const flood = defineDetector({
      ...{ id: "flood", severity: "medium", summary: "A flood", advice: "" },
      on: {
        heartbeat(_event, { report }) {
          times(50, () => report({ subject: word(++count), description: "Seen.", cause: { error: word(count) } }));
        },
      },
    });
    const { monitor, pages } = onCall({ customDetectors: [flood], logger: null });
    const sizeAfter = (runs: number) => {
      times(runs, () => {
        const run = monitor.startRun({ session: word(count) });
        run.heartbeat();
        run.end();
      });
      return JSON.stringify(monitor.snapshot()).length;
    };
    const early = sizeAfter(2000);
    expect(sizeAfter(18_000)).toBeLessThan(early * 1.1);
    expect([count, pages.length, monitor.incidents.length]).toEqual([1_000_000, 11, 11]);
    expect(monitor.incidents.at(-1)).toMatchObject({ title: "Further causes: A flood", alarms: 999_990 });
    // That flood has not used up the room of other detectors.
    payThrice(monitor);
    expect([pages.length, stateOf(monitor).agent.incidents.affected.size]).toEqual([12, 0]);
  }, 600_000);
});

describe("reminders", () => {
  test("come every four hours until the incident is acknowledged", () => {
    const { monitor, pages, wait, state } = onCall();
    stuckRun(monitor);
    wait(4 * HOUR - 1);
    expect(pages).toEqual(["opened"]);
    wait(1);
    wait(4 * HOUR);
    monitor.acknowledgeIncident(monitor.incidents[0].id, { by: "on-call", note: "Looking" });
    wait(8 * HOUR);
    stuckRun(monitor);
    expect([pages, state()]).toEqual([["opened", "reminder", "reminder"], "acknowledged"]);
    expect(monitor.incidents[0].acknowledged).toEqual({
      by: "on-call",
      note: "Looking",
      time: "2026-03-02T17:00:00.000Z",
    });
  });

  test("rest while runs go well, and go on when the trouble does", () => {
    const { monitor, pages, wait } = onCall();
    stuckRun(monitor);
    monitor.recordSuccess();
    wait(5 * HOUR);
    expect(pages).toEqual(["opened"]);
    stuckRun(monitor);
    expect(pages).toEqual(["opened", "reminder"]);
  });

  test("can be switched off", () => {
    const { monitor, pages, wait } = onCall({ health: { remindEvery: 0 } });
    stuckRun(monitor);
    wait(100 * HOUR);
    expect(pages).toEqual(["opened"]);
  });

  test("an acknowledged incident that gets worse is told once more", () => {
    const { monitor, pages } = onCall();
    outageRun(monitor, 0);
    monitor.acknowledgeIncident(monitor.incidents[0].id);
    times(30, (index) => outageRun(monitor, index + 1));
    expect(pages).toEqual(["opened", "worse"]);
  });
});

describe("recovery", () => {
  test("needs both three clean runs and ten minutes", () => {
    const runsFirst = onCall();
    stuckRun(runsFirst.monitor);
    outcomes(runsFirst.monitor, ".".repeat(20));
    runsFirst.wait(599);
    expect([runsFirst.state(), runsFirst.monitor.scorecard().status]).toEqual(["open", "degraded"]);
    runsFirst.wait(1);
    expect([runsFirst.pages, runsFirst.monitor.scorecard().status]).toEqual([["opened", "recovered"], "healthy"]);

    const timeFirst = onCall();
    stuckRun(timeFirst.monitor);
    timeFirst.wait(HOUR);
    outcomes(timeFirst.monitor, "..x");
    timeFirst.monitor.startRun().end({ status: "cancelled" });
    expect(timeFirst.state()).toBe("open");
    outcomes(timeFirst.monitor, ".");
    expect(timeFirst.monitor.incidents[0].resolved).toMatchObject({ how: "recovered" });
  });

  test("counts no run in which the same failure comes, even without an alarm", () => {
    const watch = onCall();
    outageRun(watch.monitor, 0, { status: "ok" });
    times(5, (index) => {
      watch.wait(600);
      outageRun(watch.monitor, index + 1, { tries: 1, status: "ok" });
    });
    expect(watch.monitor.incidents).toMatchObject([{ state: "open", cleanRuns: 0, runs: 6 }]);
    recover(watch);
    expect(watch.state()).toBe("resolved");
  });

  test("waits for a run that goes on showing it, but not for a long run that has moved on", () => {
    const watch = onCall({ guard: { mode: "observe" } });
    const worker = watch.monitor.startRun();
    repeat(worker, 3);
    times(4, () => {
      watch.wait(300);
      outcomes(watch.monitor, "...");
      repeat(worker, 3);
    });
    expect(watch.monitor.incidents).toMatchObject([{ state: "open", cleanRuns: 0 }]);
    watch.wait(600);
    outcomes(watch.monitor, "...");
    expect(watch.state()).toBe("resolved");
  });

  test("is not undone by a rate that is first judged afterwards, on the old failures", () => {
    const { monitor, pages } = onCall({
      health: { onAnomaly: "log" },
      detectors: { tool_error_rate: { action: "pause" } },
    });
    times(12, (index) => outageRun(monitor, index, { tries: 1 }));
    times(12, (page) => {
      const run = monitor.startRun();
      run.toolCall("query_db", { page }).result(page);
      run.end();
    });
    expect(monitor.failureStats().byType.tool_error_rate.count).toBe(1);
    expect([pages, monitor.state]).toEqual([["opened", "recovered"], "running"]);
  });

  test("takes the time from the events too, when they come late", () => {
    const { monitor, state } = onCall();
    const at = (minute: number) => ({ time: `2026-03-02T07:${minute}:00Z` });
    times(3, () => monitor.record({ type: "tool_call", tool: "search", args: {}, ...at(10) }));
    for (const minute of [10, 11, 12, 19]) monitor.record({ type: "run_end", ...at(minute) });
    expect(state()).toBe("open");
    monitor.record({ type: "run_end", ...at(20) });
    expect(state()).toBe("resolved");
  });

  test("is at once for a rate that has fallen, but a rate that flaps pages only twice", () => {
    const { monitor, pages, state, wait } = onCall();
    outcomes(monitor, "xxxxx.....");
    outcomes(monitor, ".");
    expect(pages).toEqual(["opened", "recovered"]);
    times(20, () => outcomes(monitor, "xxxxx......"));
    expect([pages, state()]).toEqual([["opened", "recovered", "relapse"], "open"]);
    wait(600);
    expect(state()).toBe("resolved");
  });

  test("is at once for an overdue agent that runs again", () => {
    const { monitor, pages, wait } = onCall({ expectEvery: "1h" });
    times(2, () => wait(HOUR));
    monitor.recordSuccess();
    expect(pages).toEqual(["opened", "recovered"]);
  });

  test("a relapse reopens the same incident, and is told at once", () => {
    const { monitor, pages } = onCall();
    stuckRun(monitor);
    const [{ id }] = monitor.incidents;
    monitor.acknowledgeIncident(id);
    monitor.resolveIncident(id, { note: "Deployed a fix" });
    stuckRun(monitor);
    expect([pages, monitor.anomalies.length]).toEqual([["opened", "recovered", "relapse"], 2]);
    expect(monitor.incidents).toMatchObject([{ id, state: "open", relapses: 1, runs: 2, acknowledged: undefined }]);
  });
});

describe("harm", () => {
  test("stays open for a day, however well the agent works", () => {
    const watch = onCall();
    payThrice(watch.monitor);
    times(23, () => {
      recover(watch);
      watch.wait(HOUR - 600);
    });
    expect([watch.state(), watch.monitor.scorecard().status]).toEqual(["open", "degraded"]);
    watch.wait(HOUR);
    expect(watch.pages).toEqual(["opened", ...times(5, () => "reminder"), "recovered"]);
    expect(watch.monitor.incidents).toMatchObject([{ isHarm: true, resolved: { how: "expired" } }]);
  });

  test.each([
    ["resolveIncident", "person"],
    ["markFalseAlarm", "falseAlarm"],
  ])("ends with %s", (method, how) => {
    const { monitor } = onCall();
    payThrice(monitor);
    expect(monitor[method](monitor.incidents[0].id, { by: "finance" }).resolved).toMatchObject({ how, by: "finance" });
    expect(monitor.scorecard().status).toBe("healthy");
    expect(() => monitor[method]("nothing")).toThrow('has no incident "nothing"');
  });

  test("under the classic preset ends with the next success, and leaves the status alone", () => {
    const { monitor, state } = onCall({ preset: "classic" });
    payThrice(monitor);
    expect(monitor.scorecard().status).toBe("healthy");
    monitor.recordSuccess();
    expect(state()).toBe("resolved");
  });
});

describe("a silence", () => {
  const MAINTENANCE = { for: "1h", reason: "Maintenance" };

  test.each([
    ["the agent", {}, []],
    ["the tool", { tool: "query_*" }, []],
    ["another tool", { tool: "search" }, ["opened", "worse"]],
    ["one of the detectors", { detector: "high_error_rate" }, ["opened"]],
    ["a detector and another tool", { detector: "high_error_rate", tool: "search" }, ["opened", "worse"]],
  ])("of %s", (_name, scope, expected) => {
    const { monitor, pages } = onCall();
    monitor.silence({ ...MAINTENANCE, ...scope });
    times(20, (index) => outageRun(monitor, index));
    expect([pages, monitor.scorecard().status]).toEqual([expected, "critical"]);
  });

  test.each(["passes", "is ended"])("that %s lets a lasting incident through", (how) => {
    const { monitor, pages, wait } = onCall();
    const { id } = monitor.silence(MAINTENANCE);
    stuckRun(monitor);
    if (how === "passes") wait(HOUR);
    else expect([monitor.endSilence(id), monitor.endSilence(id)]).toEqual([true, false]);
    expect([pages, monitor.silences]).toEqual([["opened"], []]);
  });

  test("that ends lets through an incident after one clean run, and the status that it held back", async () => {
    const { url, types } = await startReceiver();
    const { monitor, wait } = onCall({ notifications: [{ url }] });
    monitor.silence(MAINTENANCE);
    outcomes(monitor, `${"x".repeat(50)}.`);
    times(2, () => wait(HOUR));
    await monitor.close();
    expect(types()).toEqual(["health.anomaly", "health.critical"]);
  });

  test("says nothing of an incident that came and went within it", () => {
    const watch = onCall();
    watch.monitor.silence(MAINTENANCE);
    stuckRun(watch.monitor);
    recover(watch);
    watch.wait(HOUR);
    expect(watch.pages).toEqual([]);
  });

  test("holds back the escalation and the status, but not the pause", async () => {
    const { url, types } = await startReceiver();
    const health = { onAnomaly: "escalate", escalation: { webhookUrl: url } };
    const { monitor } = onCall({ health, notifications: [{ url }] });
    monitor.silence({ ...MAINTENANCE, tool: "query_db" });
    outageRun(monitor, 0);
    await monitor.close();
    expect([types(), monitor.scorecard().status]).toEqual([["process.suspended"], "critical"]);
  });

  test.each([
    [{ for: "soon" }, 'needs "for"'],
    [{ for: "31d" }, "at most 30d"],
    [{ reason: " " }, 'needs a "reason"'],
    [{ tool: "" }, '"tool" must be a text'],
    [{ detector: "stuk" }, 'did you mean "stuck"?'],
  ])("with %j is refused", (mistake, message) => {
    expect(() => onCall().monitor.silence({ ...MAINTENANCE, ...mistake })).toThrow(message);
  });
});

test("an incident that alone makes an agent degraded is one message, and a fall of the scores is another", async () => {
  const { url, types } = await startReceiver();
  const { monitor } = onCall({ notifications: [{ url }] });
  payThrice(monitor);
  await monitor.close();
  expect(types()).toEqual(["health.anomaly"]);
  outcomes(monitor, "xx");
  await monitor.close();
  expect(types()).toEqual(["health.anomaly", "health.degraded"]);
});

test("an acknowledgement and a silence outlive a snapshot", () => {
  const first = onCall();
  stuckRun(first.monitor);
  first.monitor.acknowledgeIncident(first.monitor.incidents[0].id);
  first.monitor.silence({ tool: "send_payment", for: "2d", reason: "A known duplicate" });
  const { monitor, pages, wait } = onCall({}, first.monitor.snapshot());
  payThrice(monitor);
  wait(9 * HOUR);
  expect([pages, monitor.incidents.map(({ state }) => state)]).toEqual([[], ["acknowledged", "open"]]);
});
