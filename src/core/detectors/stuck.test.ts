import { batch, call, detectorTable, end, shell, start, times, wait } from "../../../test/scenario.js";

const search = call("search", { q: "tea" }, ["green"]);
const poll = call("job_status", { id: 7 }, { state: "running" });
const unanswered = { type: "tool_call", tool: "search", args: { q: "tea" } };

detectorTable("stuck", {
  fires: [
    {
      name: "on the third result of one call",
      script: [start(), search, search, search],
      findings: [{ severity: "medium", step: 7, steps: [2, 4, 6], count: 3, evidence: { tool: "search", count: 3 } }],
    },
    { name: "once for a long episode", script: times(6, () => search), findings: [{ count: 6, step: 6 }] },
    {
      name: "again for a second episode",
      script: [times(3, () => search), call("read", { path: "a" }), times(3, () => search)],
      findings: [{ steps: [1, 3, 5] }, { steps: [9, 11, 13] }],
    },
    {
      name: "whatever the order of keys, and for arguments as JSON text",
      script: [call("get", { a: 1, b: 2 }), call("get", { b: 2, a: 1 }), call("get", '{"a": 1, "b": 2}')],
    },
    {
      name: "when only the note beside a shell command changes",
      script: times(3, (n) => call("bash", { command: "ls out", description: `look ${n}` })),
    },
    {
      name: "when results differ only in timing, process id and time",
      script: times(3, (n) => call("run", {}, { out: "x", durationMs: n, pid: 90 + n, at: `2026-03-02T09:00:0${n}Z` })),
    },
    { name: "across a compaction", script: [search, search, { type: "compaction" }, search] },
    {
      name: "on the third call when no call has a result",
      script: times(3, () => unanswered),
      findings: [{ step: 3 }],
    },
    {
      name: "when the same call is refused again and again",
      script: [call("read", {}), times(3, () => call("deploy", {}, "denied", { blocked: true }))],
    },
    {
      name: "after 30 slow repeats that say nothing of a job",
      script: times(32, () => [call("get", {}, "0"), wait(60)]),
      findings: [{ count: 32 }],
    },
    { name: "after an hour of waiting", script: times(62, () => [poll, wait(60)]), findings: [{ count: 62 }] },
    {
      name: "on slow repeats of a lasting error",
      script: times(3, () => [call("get", {}, "Error: bad key"), wait(60)]),
    },
    {
      name: "on arguments that differ only in an ignored one",
      config: { tools: { "get*": { ignoreArgs: ["meta.nonce"] } } },
      script: times(3, (n) => call("get_item", { id: 1, meta: { nonce: n } })),
    },
    { name: "at a lower threshold", config: { health: { stuckThreshold: 2 } }, script: [search, search] },
    {
      name: "whatever the results and the timing, with the classic preset",
      config: { preset: "classic" },
      script: times(3, (n) => [call("drain", {}, `item ${n}`), wait(60)]),
    },
  ],
  quiet: [
    { name: "on one repeat", script: [search, search] },
    { name: "when each result is new", script: times(5, (n) => call("drain", {}, `item ${n}`)) },
    { name: "when a counter in the result moves", script: times(5, (n) => call("status", {}, { done: n, of: 9 })) },
    { name: "when a measurement moves", script: times(5, (n) => shell("bench", `p95 latency: ${120 - n}ms`)) },
    { name: "when only a number differs", script: times(5, (n) => shell(`merge ${n}`, "ok")) },
    {
      name: "when long arguments differ only at the end",
      script: times(3, (n) => call("put", `${"x".repeat(9000)}${n}`)),
    },
    {
      name: "when ids differ beyond a double's precision",
      script: times(3, (n) => call("get", `{"id": 1234567890123456789${n}}`)),
    },
    {
      name: "when the description is the payload",
      script: times(3, (n) => call("add_task", { description: `task ${n}` })),
    },
    { name: "when arguments were not recorded", script: times(4, () => call("search", undefined)) },
    { name: "when results were not recorded", script: times(4, () => [unanswered, { type: "tool_result", ok: true }]) },
    { name: "within one batch", script: [batch("a", search, search, search, search)] },
    { name: "after a person has spoken", script: [search, search, { type: "user_message", text: "again" }, search] },
    { name: "across runs", script: times(3, () => [start(), search, search, end()]) },
    { name: "for 30 patient repeats", script: times(31, () => [poll, wait(30)]) },
    { name: "on a quick look after patient ones", script: [times(4, () => [wait(60), poll]), poll] },
    {
      name: "when a stated sleep is the only sign of time",
      untimed: true,
      script: times(5, () => shell("sleep 45; ci status")),
    },
    { name: "on patient retries of a 503", script: times(4, () => [call("get", {}, { status: 503 }), wait(40)]) },
    { name: "for a poll tool", config: { tools: { job_status: { kind: "poll" } } }, script: times(10, () => poll) },
    { name: "for an exempt tool", config: { tools: { search: { exempt: true } } }, script: times(40, () => search) },
  ],
});
