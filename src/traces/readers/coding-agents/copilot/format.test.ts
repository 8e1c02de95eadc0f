import { expect, it } from "vitest";
import { readTranscripts } from "../../../../../test/read-transcripts.js";
import { clientRecords } from "../../../../../test/valid-traces.js";

const event = (type, data = {}) => ({ type, data });
const prompt = event("user.message", { content: "Go" });
const asked = event("assistant.message", {
  content: "",
  toolRequests: [{ toolCallId: "c", name: "task", arguments: {} }],
});

it("reads the client's own session, with its jobs and its subagent", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("copilot-cli"));
  expect(outcomes).toEqual([
    "bash 0",
    "bash 3",
    "view failed",
    "edit ok",
    "bash blocked",
    "bash running",
    "read_bash running",
    "read_bash 2",
    "task unjudged",
    "bash 0",
  ]);
  const [main, child] = of("run_start");
  expect([main, child]).toMatchObject([
    { agent: "copilot-cli/shop", input: "MAIN task", version: "1.0.102" },
    { parent: main.run },
  ]);
  expect(of("run_end")).toMatchObject([{ reply: "Helper finished." }, { reply: "All finished." }]);
  expect(of("model_response")[0]).toMatchObject({ model: "claude-sonnet-4.5", inputTokens: 1000, outputTokens: 50 });
  expect(of("tool_result")[1].output).toBe("broken");
});

it("counts a copy of a session once", async () => {
  const records = clientRecords("copilot-cli");
  expect((await readTranscripts({ "a.jsonl": records, "b.jsonl": records })).outcomes).toHaveLength(10);
});

it("keeps steering, a skill's text, the autopilot and a compaction within the run", async () => {
  const { types } = await readTranscripts([
    prompt,
    event("user.message", { content: "Faster", delivery: "steering" }),
    event("user.message", { content: "Skill", source: "skill-pdf" }),
    event("user.message", { content: "", isAutopilotContinuation: true }),
    event("session.compaction_complete", { success: true }),
  ]);
  expect(types).toEqual(["run_start", "user_message", "compaction"]);
});

it.each([
  [event("abort"), { status: "cancelled" }],
  [event("session.error", { message: "429" }), { status: "error", error: "429" }],
])("ends a run at %j", async (last, ending) => {
  expect((await readTranscripts([prompt, asked, last])).of("run_end")).toMatchObject([ending]);
});

it("knows an older version's subagent by the call that started it", async () => {
  const said = event("assistant.message", { content: "Found", parentToolCallId: "c" });
  const { of } = await readTranscripts([prompt, asked, said, event("subagent.completed", { toolCallId: "c" })]);
  expect(of("run_end")).toMatchObject([{ run: of("run_start")[1].run, reply: "Found" }]);
  expect(of("run_start")[1].parent).toBe(of("run_start")[0].run);
});

const STOP = "Telltale stopped this run. The agent is paused.";
const guided = `Done\n\nTool "task" succeeded. Additional guidance from postToolUse hooks:\n${STOP}`;

it.each([
  ["stopped", [event("user.message", { content: "Go", transformedContent: `Go\n\n<system_reminder>\n${STOP}` })]],
  ["stopped", [prompt, asked, event("tool.execution_complete", { toolCallId: "c", result: { content: guided } })]],
  ["ok", [event("user.message", { content: STOP, transformedContent: STOP })]],
])("takes a stop only from what a hook added, so the run ends as %s", async (status, records) => {
  const { of } = await readTranscripts([...records, event("assistant.message", { content: "I will end here." })]);
  expect(of("run_end")).toMatchObject([{ status }]);
});
