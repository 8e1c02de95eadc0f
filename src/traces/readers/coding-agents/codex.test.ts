import { describe, expect, it } from "vitest";
import { readTranscripts as read } from "../../../../test/read-transcripts.js";

const START = 1.8e12;
/** A version 7 UUID, made this many seconds after the start. */
const idAt = (seconds) => {
  const hex = (START + seconds * 1000).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-7000-8000-${String(seconds).padStart(12, "0")}`;
};
const line = (type, payload) => ({ type, payload });
const stamped = (seconds, lines) => lines.map((each) => ({ timestamp: new Date(START + seconds * 1000), ...each }));
const meta = (id = idAt(0), fields = {}) =>
  line("session_meta", { id, cwd: "/home/ann/shop", cli_version: "0.9.0", ...fields });
const event = (type, fields = {}) => line("event_msg", { type, ...fields });
const item = (type, fields = {}) => line("response_item", { type, ...fields });
const message = (role, text, phase?) => item("message", { role, phase, content: [{ text }] });
const prompt = (text) => [message("user", text), event("user_message", { message: text })];
const call = (call_id, name = "exec_command") => item("function_call", { call_id, name, arguments: '{"cmd":"ls"}' });
const output = (call_id, output = "Exit code: 0\nOutput:\nok") => item("function_call_output", { call_id, output });
const usage = (input_tokens) => ({ input_tokens, cached_input_tokens: 1, output_tokens: 2 });
const tokens = (last, total) =>
  event("token_count", { info: { last_token_usage: usage(last), total_token_usage: usage(total) } });
const started = (seconds, fields = {}) => event("task_started", { turn_id: idAt(seconds), ...fields });
const complete = (last_agent_message, error?) => event("task_complete", { last_agent_message, error });
const work = (text) => [...prompt(text), call("a"), output("a"), message("assistant", "Done.")];
const turn = (seconds, text, fields = {}) => [started(seconds, fields), ...work(text), complete("Done.")];
const ONE_RUN = ["run_start", "model_response", "tool_call", "tool_result", "model_response", "run_end"];

describe("turns", () => {
  it("reads a rollout without turn events, taking nothing twice", async () => {
    const context = message("user", "<environment_context>x</environment_context>");
    const echo = event("agent_message", { message: "Done." });
    const { format, types, of } = await read([
      line("new_kind", {}),
      meta(),
      context,
      ...work("One"),
      echo,
      ...work("Two"),
    ]);
    expect([format, types]).toEqual(["codex", [...ONE_RUN, ...ONE_RUN]]);
    expect(of("run_start")).toMatchObject([
      { agent: "codex/shop", session: idAt(0), input: "One" },
      { input: "Two", version: "0.9.0" },
    ]);
    expect(of("run_end").map(({ reply }) => reply)).toEqual(["Done.", "Done."]);
  });

  it("parts the turns of a rollout that has no events at all", async () => {
    const exchange = (text) => [message("user", text), call(text), output(text), message("assistant", "Done.")];
    const { types, of } = await read([meta(), ...exchange("One"), ...exchange("Two")]);
    expect(types).toEqual([...ONE_RUN, ...ONE_RUN]);
    expect(of("run_start")).toMatchObject([{ input: "One" }, { input: "Two" }]);
  });

  it("reads a paginated turn, and a person's words within it", async () => {
    const typed = (text) => event("item_completed", { item: { type: "UserMessage", content: [{ text }] } });
    const context = line("turn_context", { model: "m1" });
    const { of } = await read([meta(), started(1), context, typed("Go"), call("a"), output("a"), typed("Faster")]);
    expect(of("run_start")).toMatchObject([{ input: "Go", run: idAt(1).slice(-12) }]);
    expect(of("user_message")).toMatchObject([{ text: "Faster" }]);
    expect(of("model_response")).toMatchObject([{ model: "m1" }]);
  });

  it("takes the prompt from the items when no event has it", async () => {
    const { of } = await read([
      meta(),
      message("user", "Go"),
      message("user", "# AGENTS.md instructions for /x"),
      call("a"),
    ]);
    expect(of("run_start")).toMatchObject([{ input: "Go" }]);
  });

  it.each([
    ["a message in mid-turn", [message("assistant", "Nearly.")], []],
    ["an abort", [event("turn_aborted", { reason: "interrupted" })], [["cancelled", undefined]]],
    ["a crash and a new turn", [started(2)], [["cancelled", undefined]]],
    ["an error", [complete(null, { message: "Quota" })], [["error", "Quota"]]],
    ["an empty message", [message("assistant", ""), complete(null)], [["ok", ""]]],
    ["a response without items", [tokens(9, 14), complete(null)], [["ok", ""]]],
    ["no response at all", [complete(null)], [["ok", undefined]]],
  ])("ends after %s", async (_name, rest, endings) => {
    const { of } = await read([meta(), started(1), ...prompt("Go"), call("a"), output("a"), tokens(5, 5), ...rest]);
    expect(of("run_end").map(({ status, reply, error }) => [status, reply ?? error])).toEqual(endings);
  });

  it("makes no run of a manual compaction, and reports it once", async () => {
    const compaction = [started(2), tokens(5, 5), line("compacted", {}), event("context_compacted"), complete(null)];
    const { types } = await read([meta(), ...turn(1, "One"), ...compaction, ...turn(3, "Two")]);
    expect(types).toEqual([...ONE_RUN, ...ONE_RUN.toSpliced(1, 0, "compaction")]);
  });
});

describe("usage and calls", () => {
  it("counts a repeated token count once, and gives it to the response before it", async () => {
    const first = [
      event("token_count", { info: null }),
      call("a"),
      call("b"),
      output("a"),
      output("b"),
      tokens(10, 10),
    ];
    const { of } = await read([meta(), ...prompt("Go"), ...first, tokens(10, 10), call("c"), tokens(10, 20)]);
    expect(of("model_response").map(({ inputTokens }) => inputTokens)).toEqual([10, 10]);
    expect(of("tool_call").map(({ batch }) => batch)).toEqual(["1", "1", "2"]);
  });

  it("counts a usage record and its token count once", async () => {
    const recorded = line("token_usage_record", { usage: usage(10) });
    const { of } = await read([meta(), ...prompt("Go"), call("a"), recorded, output("a"), tokens(10, 10)]);
    expect(of("model_response")).toMatchObject([{ inputTokens: 10, cacheReadTokens: 1 }]);
  });

  it.each([
    [event("patch_apply_end", { call_id: "a", success: false }), { ok: false }],
    [event("mcp_tool_call_end", { call_id: "a", result: { Err: "no" } }), { ok: false }],
    [event("mcp_tool_call_end", { call_id: "a", result: { Ok: { isError: true } } }), { ok: false }],
    [
      event("item_completed", { item: { type: "CommandExecution", id: "a", status: "failed", exit_code: 3 } }),
      { exitCode: 3 },
    ],
    [event("item_completed", { item: { type: "FileChange", id: "a", status: "declined" } }), { blocked: true }],
  ])("adds what %j knows to a bare output", async (report, outcome) => {
    const { of } = await read([meta(), ...prompt("Go"), call("a"), report, output("a", "hm")]);
    expect(of("tool_result")).toMatchObject([{ output: "hm", ...outcome }]);
  });

  it("marks waiting as a poll, and names an MCP tool with its server", async () => {
    const mcp = item("function_call", { call_id: "b", namespace: "mcp__mail__", name: "wait" });
    const { of } = await read([meta(), call("a", "write_stdin"), mcp]);
    expect(of("tool_call").map(({ tool, toolKind }) => [tool, toolKind])).toEqual([
      ["write_stdin", "poll"],
      ["mcp__mail__wait", undefined],
    ]);
  });
});

describe("forks and subagents", () => {
  const fork = (fields = {}) => meta(idAt(10), { forked_from_id: idAt(0), ...fields });
  const spawned = { source: { subagent: { thread_spawn: { parent_thread_id: idAt(0) } } } };
  const numbered = [fork({ subagent_history_start_ordinal: 7 }), meta(), ...work("Old"), ...work("Own")];

  it.each([
    ["its ordinal", numbered.map((each, ordinal) => ({ ...each, ordinal }))],
    ["the age of its turns", stamped(10, [fork(), meta(), ...turn(1, "Old"), ...turn(10, "Own")])],
    [
      "the age of its turns, unannounced",
      stamped(10, [meta(idAt(10), spawned), ...turn(1, "Old"), ...turn(10, "Own")]),
    ],
    ["its speed", [...stamped(10, [fork(), meta(), ...work("Old")]), ...stamped(15, work("Own"))]],
    ["its absence", stamped(10, [fork({ history_base: {} }), ...work("Own")])],
  ])("tells copied history by %s", async (_name, records) => {
    const { types, of } = await read(records);
    expect(types).toEqual(ONE_RUN);
    expect(of("run_start")).toMatchObject([{ input: "Own" }]);
  });

  const spawn = [started(2), ...prompt("Split"), call("s", "spawn_agent"), output("s", `{"agent_id":"${idAt(10)}"}`)];
  it.each([
    ["the parent's turn id", turn(2, "Split"), { turn_attribution: { parent_turn_id: idAt(2) } }, 99],
    ["the id that spawn_agent returned", spawn, {}, 99],
    ["time", turn(2, "Split"), {}, 10],
  ])("links a subagent by %s", async (_name, spawning, fields, seconds) => {
    const { of } = await read({
      "a.jsonl": stamped(seconds, [meta(idAt(10), spawned), ...turn(10, "Part", fields)]),
      "b.jsonl": [...stamped(2, [meta(), ...spawning]), ...stamped(20, turn(20, "Later"))],
    });
    expect(of("run_start").find(({ input }) => input === "Part")).toMatchObject({
      parent: idAt(2).slice(-12),
      session: idAt(0),
    });
  });

  it("reads only what is new in a second copy of a rollout", async () => {
    const rollout = stamped(0, [meta(), ...turn(1, "One")]);
    const { of } = await read({ "a.jsonl": rollout, "b.jsonl": [...rollout, ...turn(2, "Two")] });
    expect(of("run_start").map(({ input }) => input)).toEqual(["One", "Two"]);
  });
});

describe("scripts", () => {
  const script = (call_id, input) => item("custom_tool_call", { call_id, name: "exec", input });
  const answer = (call_id, status, text = "") =>
    output(call_id, `Script ${status}\nWall time 0.1 seconds\nOutput:\n${text}`);
  const chunk = (fields) => JSON.stringify({ chunk_id: "c", ...fields });
  const reported = (type, id, fields) => event("item_completed", { item: { type, id: `exec-${id}`, ...fields } });
  const ran = (id, cmd, fields = {}) =>
    reported("CommandExecution", id, {
      command: ["bash", "-lc", cmd],
      exit_code: 0,
      aggregated_output: "ok",
      ...fields,
    });
  const inTurn = (...lines) => read([meta(), started(1), ...prompt("Go"), ...lines, complete("Done.")]);
  const TESTS = 'text(await tools.exec_command({ cmd: "npm test", workdir: "/shop", yield_time_ms: 250 }))';

  it("reads the calls that a script made as one batch, also while the model awaits it", async () => {
    const { of } = await inTurn(
      script("s", "..."),
      ran(1, "ls"),
      answer("s", "running with cell ID 4"),
      item("function_call", { call_id: "w", name: "wait", arguments: '{"cell_id":"4"}' }),
      reported("FileChange", 2, { changes: { "a.js": {} }, status: "completed" }),
      reported("McpToolCall", 3, { server: "ci", tool: "status", arguments: {}, status: "failed" }),
      answer("w", "completed"),
    );
    expect(of("tool_call").map(({ tool, batch }) => `${tool} ${batch}`)).toEqual([
      "exec_command 1",
      "apply_patch 1",
      "mcp__ci__status 1",
    ]);
    expect(of("tool_result")).toMatchObject([{ exitCode: 0, output: "ok" }, { ok: true }, { ok: false }]);
  });

  it("follows a command that outlives its script to its end", async () => {
    const { of } = await inTurn(
      script("s", TESTS),
      answer("s", "completed", chunk({ session_id: 7, output: "" })),
      script("p", "text(await tools.write_stdin({ session_id: 7 }))"),
      ran(1, "npm test", { process_id: "7", exit_code: 1 }),
      answer("p", "completed", chunk({ exit_code: 1, output: "2 failed" })),
    );
    expect(of("tool_call")).toMatchObject([{ args: { cmd: "npm test", workdir: "/shop" } }, { toolKind: "poll" }]);
    expect(of("tool_result")).toMatchObject([
      { job: "7", running: true },
      { job: "7", exitCode: 1 },
    ]);
    expect(of("job_end")).toMatchObject([{ job: "7", exitCode: 1 }]);
  });

  it("takes a command's folder from its report, also for when the same script is refused", async () => {
    const source = 'const workdir = "a"; await tools.exec_command({ cmd: "ls", workdir })';
    const { of } = await inTurn(
      script("s", source),
      ran(1, "ls", { cwd: "file:///shop/a" }),
      answer("s", "completed"),
      script("t", source),
      answer("t", "failed", "Script error:\nCommand blocked by PreToolUse hook: no"),
    );
    expect(of("tool_call").map(({ args }) => args)).toEqual(Array(2).fill({ cmd: "ls", workdir: "/shop/a" }));
  });

  const bothRun = [8, 7].map((session_id) => chunk({ session_id })).join("\n");

  it("ties each of two running commands to the report that names it", async () => {
    const { of } = await inTurn(
      script("s", `${TESTS}; tools.exec_command({ cmd: 'make' })`),
      answer("s", "completed", bothRun),
      ran(1, "make", { process_id: "8", exit_code: 2 }),
      ran(2, "npm test", { process_id: "7" }),
    );
    const [tests, make] = of("tool_result").map(({ job }) => job);
    expect(of("tool_call")).toMatchObject([{ args: { cmd: "npm test" } }, { args: { cmd: "make" } }]);
    expect(of("job_end")).toMatchObject([
      { job: make, exitCode: 2 },
      { job: tests, exitCode: 0 },
    ]);
  });

  it("reads a running command that is not spelled out at its end, unless a patch came between", async () => {
    const begunAt = (report, seconds) =>
      line("event_msg", { ...report.payload, started_at_ms: START + seconds * 1000 });
    const { of } = await inTurn(
      script("s", "commands.map((cmd) => tools.exec_command({ cmd }))"),
      answer("s", "completed", bothRun),
      begunAt(ran(1, "make", { process_id: "8" }), 1),
      ...stamped(2, [reported("FileChange", 2, { changes: {} })]),
      begunAt(ran(3, "npm test", { process_id: "7", exit_code: 1 }), 1),
    );
    expect(of("tool_call").map(({ tool, args }) => args.cmd ?? tool)).toEqual(["exec", "make", "apply_patch"]);
  });

  it("names a refused command, and ends the run as stopped if the guard said so", async () => {
    const refusal = "Script error:\nCommand blocked by PreToolUse hook: Telltale stopped this run. Enough.";
    const { of } = await inTurn(script("s", TESTS), answer("s", "failed", refusal));
    expect(of("tool_call")).toMatchObject([{ tool: "exec_command", args: { cmd: "npm test" } }]);
    expect(of("tool_result")).toMatchObject([{ blocked: true }]);
    expect(of("run_end")).toMatchObject([{ status: "stopped", error: "Telltale stopped this run. Enough." }]);
  });

  it("takes no command's output for a stop", async () => {
    const { of } = await inTurn(
      script("s", "..."),
      ran(1, "cat log", { aggregated_output: "Telltale stopped this run." }),
    );
    expect(of("run_end")).toMatchObject([{ status: "ok" }]);
  });

  it("keeps a script that threw, or was never answered, or whose calls are not reported, as a call", async () => {
    const { of } = await inTurn(
      script("a", "nothing()"),
      answer("a", "failed", "Script error:\nReferenceError: nothing is not defined"),
      script("b", 'text(await tools.exec_command({ cmd: "ls " + folder }))'),
      answer("b", "completed", "a.txt"),
      script("c", "for (;;);"),
    );
    expect(of("tool_call").map(({ tool, call }) => `${tool} ${call}`)).toEqual(["exec a", "exec b", "exec c"]);
    expect(of("tool_result")).toMatchObject([
      { ok: false, output: expect.stringMatching(/^Ref/) },
      { output: "a.txt" },
    ]);
  });

  it("ends a plain command's job that ended while its answer was on the way", async () => {
    const report = event("item_completed", { item: { type: "CommandExecution", id: "a", exit_code: 1 } });
    const { of } = await inTurn(call("a"), report, output("a", "Process running with session ID 7\nOutput:\n"));
    expect(of("job_end")).toMatchObject([{ job: "7", exitCode: 1 }]);
  });
});
