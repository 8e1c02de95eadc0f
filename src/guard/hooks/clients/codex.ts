import { hashJson } from "../../../core/events/hash.js";
import type { JsonObject } from "../../../core/events/json.js";
import { slide } from "../../../core/facts/bounded.js";
import { codexToolResult, codexToolRole } from "../../../traces/readers/coding-agents/codex-tools.js";
import { AFTER_STOP } from "../../../traces/readers/coding-agents/hook-messages.js";
import { asId, asString, at } from "../../../traces/readers/fields.js";
import type { Dialect, HookEvent } from "../dialect.js";
import { readSharedEvent, toolUse, writeSharedInstruction } from "./claude-style.js";
import { isSecondCopy, type SeenStep } from "./codex-copies.js";
import { Rollout, type RolloutMark } from "./codex-rollout.js";
import { fileStats, firstRecord } from "./transcript.js";

/** Hooks get a tool's namespace and its name run together, where the rollout has the name alone. */
const NAMESPACE = /^(?:collaboration|multi_agent_v\d|clock(?=sleep$|curr_time$))(?=[a-z])/;
const MAX_ROLLOUTS = 100;

export const codex: Dialect<{ marks?: (RolloutMark & { file: string })[]; steps?: SeenStep[] }> = {
  client: "codex",
  read(event, payload) {
    const name = asString(payload.tool_name)?.replace(NAMESPACE, "");
    const named = name === undefined ? payload : { ...payload, tool_name: name };
    const hookEvent = readOwnEvent(event, named) ?? readSharedEvent(event, named, codexToolRole);
    return hookEvent && { ...hookEvent, subagent: asId(payload.agent_id), turn: asId(payload.turn_id) };
  },
  catchUp(hookEvent, payload, notes) {
    notes.steps ??= [];
    // Two requests in a row look alike, and ending a batch twice does no harm.
    if (isSecondCopy(payload, notes.steps) && hookEvent.kind !== "batchEnd") return [];
    const path = asString(payload.agent_transcript_path ?? payload.transcript_path);
    if (path === undefined || !fileStats(path)) return [hookEvent];
    const file = hashJson(path);
    const marks = notes.marks ?? [];
    const mark = marks.find((each) => each.file === file) ?? { file, asked: [], begun: [], jobs: [] };
    notes.marks = marks.filter((each) => each !== mark);
    slide(notes.marks, mark, MAX_ROLLOUTS);
    const { subagent, turn } = hookEvent;
    return new Rollout(path, mark, asString(payload.model))
      .catchUp(hookEvent)
      .map((each) => ({ ...each, subagent, turn }));
  },
  versionIn: (transcript) => asId(at(firstRecord(transcript)?.payload, "cli_version")),
  showsResponse: ({ payload }) => at(payload, "role") === "assistant" || at(payload, "call_id") !== undefined,
  nudgeEvents: ["PreToolUse", "PostToolUse"],
  write(instruction, hookEvent, event) {
    // The answer to this event is ignored. A stop is repeated at the next call.
    if (event === "PreModelRequest") return {};
    if (instruction.action !== "stop") return writeSharedInstruction(instruction, hookEvent, event);
    // With `continue: false` the tool would run even though it is denied. Denying every call is the only brake.
    const message = `${instruction.message} ${AFTER_STOP} End your turn, and tell the user why.`;
    // `codex exec` shows no hook's message, but it logs the reason for which a call or a result is refused.
    const refusal = { decision: "block", reason: message };
    const output =
      hookEvent.kind === "result" ? refusal : writeSharedInstruction({ ...instruction, message }, hookEvent, event);
    return { ...output, systemMessage: instruction.message };
  },
  settings: {
    file: ".codex/hooks.json",
    allowsComments: false,
    events: [
      "UserPromptSubmit",
      "PreModelRequest",
      "PreToolUse",
      "PostToolUse",
      "SubagentStart",
      "SubagentStop",
      "PreCompact",
      "Stop",
      "Interrupt",
      "SessionEnd",
    ],
    timeoutScale: 1,
    nextStep: "Start Codex in this folder, open /hooks and trust the hooks. Codex skips them until you do.",
  },
};

function readOwnEvent(event: string, payload: JsonObject): HookEvent | undefined {
  switch (event) {
    case "PreModelRequest":
      // The client's own errands, such as reviewing an approval, have threads of their own.
      if (payload.thread_id && payload.thread_id !== (payload.agent_id ?? payload.session_id)) return undefined;
      // This event ends the batch. PostModelRequest would not do: it can run beside the hooks of the response's calls.
      return { kind: "batchEnd", outcomes: [] };
    case "PostToolUse": {
      const use = toolUse(payload, codexToolRole);
      // A shell's response is bare output, so a header in it would be the command's own text.
      const result = use.tool === "Bash" ? { output: payload.tool_response } : codexToolResult(payload.tool_response);
      return { kind: "result", use, result };
    }
    case "Interrupt":
      return { kind: "cutShort", status: "cancelled" };
    default:
      return undefined;
  }
}
