import { describe, expect, it } from "vitest";
import { readTranscripts as read } from "../../../../test/read-transcripts.js";

let count = 0;
const HASH = "ab12cd34".repeat(8);
const header = (fields = {}) => ({ sessionId: "s1", projectHash: HASH, kind: "main", ...fields });
const message = (type, content, fields = {}) => ({
  id: `m${++count}`,
  timestamp: 1.8e12 + count,
  type,
  content,
  ...fields,
});
const user = (text) => message("user", [{ text }]);
const tokens = { input: 100, cached: 60, tool: 5, output: 10, thoughts: 4 };
const gemini = (content, toolCalls?) => message("gemini", content, { model: "m", tokens, toolCalls });
const answer = (id, response) => ({ functionResponse: { id, response } });
const call = (id, status, response?, fields = {}) => ({
  id,
  name: "run_shell_command",
  args: { command: "make" },
  status,
  result: response && [answer(id, response)],
  ...fields,
});
const ran = (id) => gemini("", [call(id, "success", { output: "Output: ok" })]);
const ONE_RUN = ["run_start", "model_response", "tool_call", "tool_result", "model_response", "run_end"];

describe("messages", () => {
  it("reads a type in whatever case it was typed", async () => {
    const { types } = await read([header(), user("Go"), { ...ran("a"), type: " Gemini" }, gemini("Done.")]);
    expect(types).toEqual(ONE_RUN);
  });

  it("keeps a reply that was sent back in its run, although the client displays the person's prompt", async () => {
    const objection = [{ text: "Telltale checked your reply against what you ran. Make the call." }];
    const sentBack = message("user", objection, { displayContent: [{ text: "Go" }] });
    const { of } = await read([header(), user("Go"), gemini("<tool_call>"), sentBack, gemini("Done.")]);
    expect(of("run_end")).toMatchObject([{ reply: "Done." }]);
  });

  it("takes a message that is written again once, as it last stood", async () => {
    const draft = message("gemini", "Building.");
    const failed = { output: "Output: no rule\nExit Code: 2\nProcess Group PGID: 41" };
    const { format, types, of } = await read([
      header(),
      user("<session_context>x</session_context>"),
      user("Build it"),
      { $set: { lastUpdated: "now" } },
      draft,
      { ...draft, tokens, toolCalls: [call("a", "scheduled")] },
      { ...draft, tokens, toolCalls: [call("a", "success", failed)] },
      message("user", [answer("a", failed)]),
      gemini("It fails."),
    ]);
    expect([format, types]).toEqual(["gemini-cli", ONE_RUN]);
    expect(of("model_response")[0]).toMatchObject({ text: "Building.", inputTokens: 105, outputTokens: 14 });
    expect(of("tool_result")).toMatchObject([{ output: "no rule", exitCode: 2 }]);
  });

  it("reads an older session, and its copy in the newer form once", async () => {
    const messages = [message("user", "Build it"), ran("a"), gemini("Built.")];
    const { types, places } = await read({
      "s.json": [header({ messages })],
      "s.jsonl": [header(), ...messages, user("Ship")],
    });
    expect(types).toEqual([...ONE_RUN, "run_start"]);
    expect(places[1].path).toBe("messages[1]");
  });

  it("keeps work that was rewound or rewritten, once", async () => {
    const messages = [user("Build it"), ran("a"), gemini("Built.")];
    const { types } = await read([
      header(),
      ...messages,
      { $set: { messages } },
      { $rewindTo: messages[0].id },
      { $patch: {} },
    ]);
    expect(types).toEqual(ONE_RUN);
  });

  it("passes over the history that is written again after a summary", async () => {
    const replay = [
      user("<state_snapshot>x</state_snapshot>"),
      message("gemini", [{ text: "Got it." }]),
      user("Build it"),
    ];
    const { of } = await read([header(), user("Build it"), gemini("Built."), ...replay, { $patch: {} }, user("Ship")]);
    expect(of("run_start").map(({ input }) => input)).toEqual(["Build it", "Ship"]);
    expect([of("compaction").length, of("model_response").length]).toEqual([1, 1]);
  });

  it("finds each call's own result among those of its batch", async () => {
    const result = [answer("a", { output: "Output: A" }), answer("b", { output: "Output: B" })];
    const calls = ["a", "b"].map((id) => call(id, "success", undefined, { result }));
    const { of } = await read([header(), user("Go"), gemini("", calls)]);
    expect(of("tool_result").map(({ output }) => output)).toEqual(["A", "B"]);
    expect(of("tool_call").map(({ batch }) => batch)).toEqual(["1", "1"]);
  });

  it("takes a cancelled call for blocked, and an error for a failure", async () => {
    const { of } = await read([header(), user("Go"), gemini("", [call("a", "cancelled"), call("b", "error")])]);
    expect(of("tool_result")).toMatchObject([{ blocked: true }, { ok: false }]);
  });

  it.each([
    ["a response whose calls are still to be written", [gemini("")], []],
    ["an empty list of parts", [gemini([])], [["ok", ""]]],
    [
      "a nudge and an answer",
      [gemini([]), user("[System: You returned nothing.]"), gemini("Built.")],
      [["ok", "Built."]],
    ],
    [
      "an answer and a local command",
      [gemini("Built."), user("/stats"), message("error", "Unknown")],
      [["ok", "Built."]],
    ],
    ["a cancellation", [message("info", "Request cancelled.")], [["cancelled", undefined]]],
    ["an API failure", [message("error", "[API Error: quota]")], [["error", "[API Error: quota]"]]],
  ])("ends after %s", async (_name, rest, endings) => {
    const { of } = await read([header(), user("Go"), ran("a"), ...rest]);
    expect(of("run_end").map(({ status, reply, error }) => [status, reply ?? error])).toEqual(endings);
  });
});

describe("files", () => {
  it.each([
    ["shop/chats/s.jsonl", "Go", "gemini-cli/shop"],
    [`${HASH}/chats/s.jsonl`, "Go", "gemini-cli/ab12cd34"],
    ["s.jsonl", "<session_context>\nThe project's temporary directory is: /h/.gemini/tmp/shop\n", "gemini-cli/shop"],
  ])("names the agent of %s", async (path, text, agent) => {
    expect((await read({ [path]: [header(), user(text), gemini("Hi")] })).events[0].agent).toBe(agent);
  });

  it("links a subagent, whose reply is the result that it hands in", async () => {
    const handIn = call("c", "success", { output: "ok" }, { name: "complete_task", args: { result: "Found." } });
    const invoke = call("a", "success", { output: "Found." }, { name: "invoke_agent", agentId: "kid" });
    const prompt = user("Go");
    const { of } = await read({
      "shop/chats/s1/kid.jsonl": [
        header({ sessionId: "kid", kind: "subagent" }),
        user("Search"),
        user("Last chance"),
        gemini("", [handIn]),
      ],
      "shop/chats/s.jsonl": [header(), prompt, gemini("", [invoke])],
    });
    expect(of("run_start")).toMatchObject([
      { input: "Go" },
      { input: "Search", parent: of("run_start")[0].run, session: "s1" },
    ]);
    expect(of("run_end")).toMatchObject([{ reply: "Found." }]);
  });
});

it("follows a background command to the end that the list of processes tells", async () => {
  const using = (id, name, output, args = {}) => gemini("", [call(id, "success", { output }, { name, args })]);
  const list =
    "- [PID 7] EXITED: `make\ntest` (Exit Code: 2)\n- [PID 8] RUNNING: `serve`\n- [PID 9] EXITED: `x` (Exit Code: 0) (Signal: 15)";
  const { of } = await read([
    header(),
    user("Go"),
    using("a", "run_shell_command", "Command moved to background (PID: 7). Output hidden."),
    using("b", "read_background_output", "Log is empty.", { pid: 7 }),
    using("c", "list_background_processes", list),
  ]);
  expect(of("tool_result").map(({ job, running }) => [job, running])).toEqual([
    ["7", true],
    ["7", true],
    [undefined, undefined],
  ]);
  expect(of("job_end").map(({ job, exitCode }) => [job, exitCode])).toEqual([
    ["7", 2],
    ["9", undefined],
  ]);
});
