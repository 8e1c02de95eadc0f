import { readFileSync } from "node:fs";
import { jaegerTrace, langfuseObservations, langsmithRuns, phoenixSpans } from "./span-exports.js";

/** The records of a file that a real client wrote for a scripted model, without its long texts. */
export function clientRecords(name: string) {
  const text = readFileSync(new URL(`fixtures/clients/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const timestamp = "2026-04-01T08:00:00Z";
const args = { command: "ls" };
const chatCall = { id: "c1", type: "function", function: { name: "bash", arguments: JSON.stringify(args) } };
const usage = { input_tokens: 9, output_tokens: 2 };
const toolUse = { type: "tool_use", id: "c1", name: "Bash", input: args };
const toolResult = { type: "tool_result", tool_use_id: "c1", content: "a.txt", is_error: false };
const responsesItems = [
  { type: "message", role: "user", content: [{ type: "input_text", text: "List" }] },
  { type: "reasoning", summary: [{ type: "summary_text", text: "Hm" }] },
  { type: "function_call", call_id: "c1", name: "exec_command", arguments: '{"cmd":"ls"}' },
  { type: "function_call_output", call_id: "c1", output: "Exit code: 0\nOutput:\na.txt" },
  { type: "message", role: "assistant", content: [{ type: "output_text", text: "One file" }] },
];

function claudeRecord(number: number, role: string, content: unknown): object {
  const message = { id: `m${number}`, role, content, model: "m", usage };
  return {
    type: role,
    uuid: `u${number}`,
    parentUuid: `u${number - 1}`,
    sessionId: "s",
    cwd: "/p",
    timestamp,
    message,
  };
}

function span(number: number, attributes: Record<string, string>): object {
  return {
    traceId: "ab".repeat(16),
    spanId: `0${number}`.repeat(8),
    parentSpanId: number === 1 ? "" : "01".repeat(8),
    name: "step",
    startTimeUnixNano: `177000000${number}000000000`,
    endTimeUnixNano: `177000000${number === 1 ? 9 : number}500000000`,
    status: { code: 0 },
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  };
}

function forensicsEntry(type: string, action: string, data: object): object {
  return { timestamp, event_type: type, agent_id: "a", action, input_data: data, output_data: data, reasoning: "So" };
}

const atifSteps = [
  { step_id: 1, source: "user", message: "List", timestamp },
  {
    step_id: 2,
    source: "agent",
    message: "",
    metrics: { prompt_tokens: 9 },
    tool_calls: [{ tool_call_id: "c1", function_name: "bash", arguments: args }],
    observation: {
      results: [{ source_call_id: "c1", content: "a", subagent_trajectory_ref: [{ trajectory_id: "t" }] }],
    },
  },
];

/** For each format, the records of a small trace with a prompt, a call and its result. */
export const VALID_TRACES: Record<string, object[]> = {
  telltale: [
    { type: "run_start", agent: "a", run: "r", time: timestamp },
    { type: "tool_call", tool: "bash", args },
    { type: "tool_result", output: "a.txt", exitCode: 0 },
    { type: "run_end", reply: "One file" },
  ],
  "claude-code": [
    claudeRecord(1, "user", "List"),
    claudeRecord(2, "assistant", [toolUse]),
    claudeRecord(3, "user", [toolResult]),
    claudeRecord(4, "assistant", [{ type: "text", text: "One file" }]),
    { type: "system", subtype: "compact_boundary", uuid: "u5", sessionId: "s", timestamp },
  ],
  codex: [
    { timestamp, type: "session_meta", payload: { id: "s", cwd: "/p", cli_version: "1", source: "cli" } },
    { timestamp, type: "event_msg", payload: { type: "task_started", turn_id: "t" } },
    ...responsesItems.map((payload) => ({ timestamp, type: "response_item", payload })),
    { timestamp, type: "event_msg", payload: { type: "token_count", info: { last_token_usage: usage } } },
    { timestamp, type: "event_msg", payload: { type: "task_complete", turn_id: "t", last_agent_message: "One file" } },
  ],
  "gemini-cli": [
    { sessionId: "s", projectHash: "p", startTime: timestamp, kind: "main" },
    { id: "1", timestamp, type: "user", content: [{ text: "List" }] },
    {
      id: "2",
      timestamp,
      type: "gemini",
      content: "",
      tokens: { input: 9, output: 2 },
      toolCalls: [
        {
          id: "c1",
          name: "run_shell_command",
          args,
          status: "success",
          result: [{ functionResponse: { response: { output: "a" } } }],
        },
      ],
    },
    { $set: { lastUpdated: timestamp } },
  ],
  "copilot-cli": clientRecords("copilot-cli").slice(0, 6),
  opencode: clientRecords("opencode").slice(1, 2),
  pi: clientRecords("pi").slice(0, 6),
  cline: clientRecords("cline"),
  "claude-code-stream": clientRecords("claude-code-stream").slice(0, 4),
  "codex-stream": clientRecords("codex-stream").slice(0, 5),
  "gemini-cli-stream": clientRecords("gemini-cli-stream").slice(0, 5),
  otlp: [
    {
      resourceSpans: [
        {
          resource: { attributes: [{ key: "service.name", value: { stringValue: "a" } }] },
          scopeSpans: [
            {
              spans: [
                span(2, { "openinference.span.kind": "LLM", "llm.output_messages.0.message.content": "Hm" }),
                span(3, { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "bash" }),
                span(4, { "ai.operationId": "ai.toolCall", "ai.toolCall.name": "f", "ai.toolCall.args": "{}" }),
                span(5, { "traceloop.span.kind": "tool", "traceloop.entity.input": '{"args":[]}' }),
                span(1, { "gen_ai.operation.name": "invoke_agent" }),
              ],
            },
          ],
        },
      ],
    },
  ],
  langfuse: [{ observations: langfuseObservations.slice(0, 3) }],
  langsmith: langsmithRuns.slice(0, 3),
  phoenix: phoenixSpans.slice(0, 3),
  jaeger: [{ data: [{ ...jaegerTrace, spans: jaegerTrace.spans.slice(0, 3) }] }],
  "mini-swe-agent": [
    {
      info: { exit_status: "Submitted" },
      messages: [
        { role: "user", content: "List" },
        { role: "assistant", content: "```bash\nls\n```" },
        { role: "user", content: "<returncode>0</returncode>\n<output>\na.txt\n</output>" },
        { role: "assistant", tool_calls: [chatCall], extra: { actions: [args], timestamp, response: { usage } } },
        { role: "exit", content: "", extra: { exit_status: "Submitted" } },
      ],
    },
  ],
  "swe-agent": [
    {
      trajectory: [{ action: "open a.txt", observation: "1:", thought: "Look" }],
      history: [{ role: "user", content: "List" }],
      info: { exit_status: "submitted", model_stats: { tokens_sent: 9 } },
    },
  ],
  atif: [
    {
      schema_version: "ATIF-v1.7",
      agent: { name: "a" },
      steps: atifSteps,
      subagent_trajectories: [{ trajectory_id: "t", agent: { name: "b" }, steps: structuredClone(atifSteps) }],
    },
  ],
  "agent-forensics": [
    {
      events: [
        forensicsEntry("tool_call_start", "tool:bash", args),
        forensicsEntry("tool_call_end", "tool_result", { result: "a.txt" }),
        forensicsEntry("handoff", "handoff:a→b", { to_agent: "b" }),
        forensicsEntry("final_decision", "agent_finish", { response: "One file" }),
      ],
    },
  ],
  "anthropic-messages": [
    {
      system: "Be brief",
      messages: [
        { role: "user", content: "List" },
        { role: "assistant", content: [toolUse] },
        { role: "user", content: [toolResult] },
      ],
    },
    { type: "message", role: "assistant", content: [{ type: "text", text: "One" }], stop_reason: "end_turn", usage },
  ],
  "openai-responses": [
    { instructions: "Be brief", input: responsesItems.slice(0, -1) },
    { object: "response", status: "completed", output: responsesItems.slice(-1), usage },
  ],
  "openai-chat": [
    {
      messages: [
        { role: "system", content: "Be brief" },
        { role: "user", content: [{ type: "text", text: "List" }] },
        { role: "assistant", content: null, tool_calls: [chatCall] },
        { role: "tool", tool_call_id: "c1", content: "a.txt" },
      ],
      response: { choices: [{ message: { role: "assistant", content: "One" }, finish_reason: "stop" }], usage },
    },
  ],
};
