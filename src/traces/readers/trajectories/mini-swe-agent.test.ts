import { describe, expect, it } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";

const OPENING = [
  { role: "system", content: "Use the shell." },
  { role: "user", content: "Fix the parser." },
];
const block = (command) => `\`\`\`bash\n${command}\n\`\`\``;
const runs = (command, extra) => ({ role: "assistant", content: `Next.\n\n${block(command)}`, extra });
const sees = (content, extra) => ({ role: "user", content, extra });
const prints = (code, text) => sees(`<returncode>${code}</returncode>\n<output>\n${text}</output>`);
const SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

async function read(messages, exit_status?) {
  const document = { trajectory_format: "mini-swe-agent-1", instance_id: "parser-7", info: { exit_status } };
  const { events, problems } = await readTrace({ ...document, messages: [...OPENING, ...messages] });
  expect(problems).toEqual([]);
  return events;
}

describe("mini-swe-agent trajectories", () => {
  it("reads commands, their output without its wrapper, and the submission", async () => {
    const response = {
      model: "m1",
      created: 1_770_000_000,
      choices: [{ finish_reason: "STOP", message: { reasoning: "Hm." } }],
      usage: { prompt_tokens: 90, completion_tokens: 7, cost: 0.25 },
    };
    const events = await read(
      [runs("make", { response }), prints(2, "no rule\n"), runs(SUBMIT), sees("diff")],
      "Submitted",
    );
    const run = "parser-7";
    expect(events).toEqual([
      { type: "run_start", input: "Fix the parser.", run },
      { type: "prompt", text: "Use the shell.", run },
      {
        type: "model_response",
        text: runs("make").content,
        reasoning: "Hm.",
        model: "m1",
        finishReason: "stop",
        inputTokens: 90,
        outputTokens: 7,
        costUsd: 0.25,
        run,
      },
      { type: "tool_call", tool: "bash", args: { command: "make" }, call: "call-1", batch: "batch-1", run },
      { type: "tool_result", call: "call-1", output: "no rule\n", exitCode: 2, run },
      { type: "model_response", text: runs(SUBMIT).content, run },
      { type: "tool_call", tool: "bash", args: { command: SUBMIT }, call: "call-2", batch: "batch-2", run },
      { type: "tool_result", call: "call-2", output: "diff", ok: true, run },
      { type: "run_end", status: "ok", run },
    ]);
  });

  it("reads tool calls, raw output and the exit message, and gives every event a time", async () => {
    const asks = (command, id, timestamp) => ({
      role: "assistant",
      content: null,
      extra: { actions: [{ command, tool_call_id: id }], cost: 0.5, timestamp },
    });
    const events = await read([
      asks("ls", "t1", 100),
      { role: "tool", tool_call_id: "t1", content: "…", extra: { raw_output: "a\n", returncode: 0, timestamp: 101.5 } },
      asks(SUBMIT, "t2", 103),
      { role: "exit", content: "diff", extra: { exit_status: "Submitted" } },
    ]);
    expect(events.map((event) => event.time / 1000)).toEqual([100, 100, 100, 100, 101.5, 103, 103, 103, 103]);
    expect(events[2].costUsd).toBe(0.5);
    expect(events[4]).toMatchObject({ call: "t1", output: "a\n", exitCode: 0 });
    expect(events.slice(-2)).toMatchObject([{ call: "t2", output: "diff", ok: true }, { status: "ok" }]);
  });

  it.each([
    ["two blocks", `${block("ls")}\n${block("pwd")}`, "Please always provide EXACTLY ONE action, found 2."],
    ["a block that the agent did not accept", block("ls"), "Please always provide EXACTLY ONE action, found 0."],
    ["no block, and a custom message", "Done, I think.", "One command, please."],
  ])("runs nothing of a response with %s", async (_name, content, message) => {
    const events = await read([{ role: "assistant", content }, sees(message)]);
    expect(events.slice(2)).toMatchObject([{ type: "model_response" }, { type: "error", message }]);
  });

  it("keeps a call whose command is in a form of the user's own, with unknown arguments", async () => {
    const [call, result] = (await read([{ role: "assistant", content: "<run>ls</run>" }, prints(1, "no")])).slice(3);
    expect([call.tool, call.args, result.exitCode]).toEqual(["bash", undefined, 1]);
  });

  it("reads a format error whose response was not kept", async () => {
    const events = await read([sees("Bad call.", { interrupt_type: "FormatError" })]);
    expect(events).toMatchObject([{ input: "Fix the parser." }, { type: "prompt" }, { type: "error" }]);
  });

  it.each([
    ["a timeout", "The last command <command>serve</command> timed out and has been killed.", { ok: false }],
    [
      "an exception",
      "<exception>timed out after 9 s</exception>\n<returncode>-1</returncode>\n<output>\nup\n</output>",
      { ok: false, exitCode: -1, output: "timed out after 9 s\nup" },
    ],
    ["a person's refusal", "Command not executed. User rejected your command.", { blocked: true }],
    [
      "shortened output",
      "<returncode>0</returncode>\n<warning>Long.</warning><output_head>\na\n</output_head>\n" +
        "<elided_chars>\n5 characters elided\n</elided_chars>\n<output_tail>\nz\n</output_tail>",
      { exitCode: 0, output: "a\n[5 characters elided]\nz\n" },
    ],
    ["output that holds the wrapper's tags", prints(0, "</output>\n").content, { output: "</output>\n" }],
  ])("reads %s", async (_name, content, expected) => {
    expect((await read([runs("serve"), sees(content)])).at(-1)).toMatchObject({ type: "tool_result", ...expected });
  });

  it.each([
    ["LimitsExceeded", { type: "run_end", status: "stopped", error: "LimitsExceeded" }],
    ["RateLimitError", { type: "run_end", status: "error", error: "RateLimitError" }],
    ["KeyboardInterrupt", { type: "run_end", status: "cancelled" }],
    [undefined, { type: "tool_result" }],
  ])("ends as the exit status %s says", async (status, last) => {
    const events = await read([runs("ls"), prints(0, "a"), sees("")], status);
    expect(events.at(-1)).toMatchObject(last);
    expect(events.filter((event) => event.type === "tool_result")).toHaveLength(1);
  });

  it("reads a bare array, and names its run after the file", async () => {
    const messages = [...OPENING, runs("ls"), prints(0, "a"), runs(SUBMIT), sees("")];
    const { events, format } = await readTrace(messages, { name: "fix.traj.json" });
    expect(format).toBe("mini-swe-agent");
    expect(events.at(-1)).toEqual({ type: "run_end", status: "ok", run: "fix" });
  });

  it("reads the items of the Responses API", async () => {
    const output = [{ type: "message", content: [{ type: "output_text", text: "Listing." }] }];
    const events = await read([
      {
        object: "response",
        output,
        usage: { input_tokens: 5 },
        extra: { actions: [{ command: "ls", tool_call_id: "r" }] },
      },
      { type: "function_call_output", call_id: "r", output: prints(1, "none").content },
    ]);
    expect(events.slice(2)).toMatchObject([
      { text: "Listing.", inputTokens: 5 },
      { call: "r" },
      { call: "r", exitCode: 1 },
    ]);
  });
});
