import { describe, expect, it } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";

const trajectory = (name, steps, more = {}) => ({
  schema_version: "ATIF-v1.7",
  session_id: "s1",
  agent: { name, model_name: "m1" },
  steps,
  ...more,
});
const user = (message) => ({ source: "user", message });
const agent = (message, more = {}) => ({ source: "agent", message, ...more });
const uses = (id, tool, result = {}, args = {}) =>
  agent("", {
    tool_calls: [{ tool_call_id: id, function_name: tool, arguments: args }],
    observation: { results: [{ source_call_id: id, ...result }] },
  });
const read = async (steps, more?) => (await readTrace(trajectory("lead", steps, more))).events;

describe("ATIF trajectories", () => {
  it("takes a bash block for a call only if it has an observation", async () => {
    const block = "Building.\n```bash\nmake\n```";
    const observation = { results: [{ content: "<returncode>2</returncode>\n<output>\nno rule</output>" }] };
    const events = await read([user("Build"), agent(block, { observation }), agent(block)]);
    expect(events.slice(2)).toMatchObject([
      { type: "tool_call", tool: "bash", args: { command: "make" } },
      { type: "tool_result", output: "no rule", exitCode: 2 },
      { type: "model_response" },
      { type: "run_end", reply: block },
    ]);
  });

  it("reads a step as a response, its calls and their results", async () => {
    const metrics = { prompt_tokens: 50, completion_tokens: 5, cached_tokens: 40, cost_usd: 0.1 };
    const events = await read([
      { source: "system", message: "Be exact." },
      user([{ type: "text", text: "Sum?" }]),
      { source: "system", message: "Loaded the workspace." },
      { ...uses("c", "add", { content: "3" }, { a: 1 }), metrics, timestamp: "2026-01-01T00:00:00Z" },
      agent("Three."),
    ]);
    expect(events).toMatchObject([
      { type: "run_start", input: "Sum?", agent: "lead", session: "s1", run: "turn-1" },
      { type: "prompt", text: "Be exact." },
      {
        type: "model_response",
        model: "m1",
        inputTokens: 50,
        cacheReadTokens: 40,
        outputTokens: 5,
        costUsd: 0.1,
        time: Date.UTC(2026, 0),
      },
      { type: "tool_call", tool: "add", args: { a: 1 }, call: "c" },
      { type: "tool_result", call: "c", output: "3" },
      { type: "model_response", text: "Three." },
      { type: "run_end", status: "ok", reply: "Three." },
    ]);
  });

  it("does not count copied context again", async () => {
    const events = await read([{ ...uses("old", "add"), is_copied_context: true }, uses("new", "add")]);
    expect(events.filter((event) => event.type === "tool_call")).toMatchObject([{ call: "new" }]);
  });

  it("reads each embedded subagent once, as a child run, within the call that refers to it", async () => {
    const child = (id) => trajectory("scout", [user("Look"), agent("Found")], { trajectory_id: id });
    const steps = [
      user("Go"),
      uses("d", "delegate", { subagent_trajectory_ref: [{ trajectory_id: "b" }] }),
      agent("Done"),
    ];
    const { events, places } = await readTrace(
      trajectory("lead", steps, { subagent_trajectories: [child("a"), child("b")] }),
    );
    expect(events.filter(({ type }) => type !== "model_response").map(({ run, type }) => `${run} ${type}`)).toEqual([
      "turn-1 run_start",
      "turn-1 tool_call",
      "scout run_start",
      "scout run_end",
      "turn-1 tool_result",
      "scout#2 run_start",
      "scout#2 run_end",
      "turn-1 run_end",
    ]);
    expect(events[3]).toEqual({
      type: "run_start",
      agent: "lead",
      run: "scout",
      parent: "turn-1",
      trigger: "Look",
      session: "s1",
    });
    expect(places[3].path).toBe("subagent_trajectories[1].steps[0]");
  });

  it("gives one look at the terminal to the last of the commands in a message", async () => {
    const plan = JSON.stringify({ commands: [{ keystrokes: "cd a\n" }, { keystrokes: "ls\n" }] });
    const events = await read([user("Go"), agent(plan, { observation: { results: [{ content: "b.txt" }] } })]);
    expect(events.slice(2).map(({ type, call, output }) => [type, call, output])).toEqual([
      ["tool_call", "call-1", undefined],
      ["tool_call", "call-2", undefined],
      ["tool_result", "call-1", undefined],
      ["tool_result", "call-2", "b.txt"],
    ]);
  });

  it.each([
    ["a finishing call", uses("f", "finish", {}, { message: "All set." }), { type: "run_end", reply: "All set." }],
    ["another call", uses("a", "add"), { type: "tool_result" }],
    [
      "text that was acted on",
      agent("ls", { observation: { results: [{ content: "a" }] } }),
      { type: "model_response" },
    ],
    ["a summary", { source: "system", extra: { context_management: { type: "compaction" } } }, { type: "compaction" }],
  ])("ends the run only if it is over, after %s", async (_name, step, last) => {
    expect((await read([user("Go"), step])).at(-1)).toMatchObject(last);
  });

  it("names what is missing from a document without steps", async () => {
    expect((await readTrace({ schema_version: "ATIF-v1.0" })).problems[0].message).toContain('"steps"');
  });
});
