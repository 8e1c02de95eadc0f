import type { JsonObject } from "../../../events/json.js";
import { slide } from "../../../facts/bounded.js";
import { hashJson } from "../../../facts/hash.js";
import { codexToolResult, codexToolRole } from "../../../readers/coding-agents/codex-tools.js";
import { AFTER_STOP } from "../../../readers/coding-agents/guard-words.js";
import { asId, asString } from "../../../readers/fields.js";
import type { Dialect, Happening } from "../dialect.js";
import { readSharedEvent, toolUse, writeSharedOrder } from "./claude-style.js";
import { Rollout, type RolloutMark } from "./codex-rollout.js";
import { fileStats } from "./transcript.js";

/** Hooks get a tool's namespace and its name run together, where the rollout has the name alone. */
const NAMESPACE = /^(?:collaboration|multi_agent_v\d|clock(?=sleep$|curr_time$))(?=[a-z])/;
const MAX_ROLLOUTS = 100;

export const codex: Dialect<{ marks?: (RolloutMark & { file: string })[] }> = {
  client: "codex",
  read(event, payload) {
    const name = asString(payload.tool_name)?.replace(NAMESPACE, "");
    const named = name === undefined ? payload : { ...payload, tool_name: name };
    const happening = readOwnEvent(event, named) ?? readSharedEvent(event, named, codexToolRole);
    return happening && { ...happening, subagent: asId(payload.agent_id), turn: asId(payload.turn_id) };
  },
  catchUp(happening, payload, notes) {
    const path = asString(payload.agent_transcript_path ?? payload.transcript_path);
    if (path === undefined || !fileStats(path)) return [happening];
    const file = hashJson(path);
    const marks = notes.marks ?? [];
    const mark = marks.find((each) => each.file === file) ?? { file, asked: [], begun: [], jobs: [] };
    notes.marks = marks.filter((each) => each !== mark);
    slide(notes.marks, mark, MAX_ROLLOUTS);
    const { subagent, turn } = happening;
    return new Rollout(path, mark).catchUp(happening).map((each) => ({ ...each, subagent, turn }));
  },
  nudgeEvents: ["PreToolUse", "PostToolUse"],
  write(order, happening, event) {
    // The answer to this event is ignored. A stop is repeated at the next call.
    if (event === "PreModelRequest") return {};
    if (order.action !== "stop") return writeSharedOrder(order, happening, event);
    // With `continue: false` the tool would run even though it is denied. Denying every call is the only brake.
    const message = `${order.message} ${AFTER_STOP} End your turn, and tell the user why.`;
    // `codex exec` shows no hook's message, but it logs the reason for which a call or a result is refused.
    const refusal = { decision: "block", reason: message };
    const output = happening.kind === "result" ? refusal : writeSharedOrder({ ...order, message }, happening, event);
    return { ...output, systemMessage: order.message };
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

function readOwnEvent(event: string, payload: JsonObject): Happening | undefined {
  switch (event) {
    case "PreModelRequest":
      // The client's own errands, such as reviewing an approval, have threads of their own.
      if (payload.thread_id && payload.thread_id !== (payload.agent_id ?? payload.session_id)) return undefined;
      // Unlike PostModelRequest, it never runs beside the hooks of the response's own calls.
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
