import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { type JsonObject, parseEmbeddedJson } from "../../events/json.js";
import { codexToolResult, codexToolRole, reportedOutcome } from "../../readers/coding-agents/codex-tools.js";
import { asId, asObject, asString, at } from "../../readers/fields.js";
import type { ResultFields } from "../../readers/model-output.js";
import { readSharedEvent, toolUse, writeSharedOrder } from "./claude-style.js";
import type { Dialect, Happening } from "./dialect.js";

const ROLLOUT_TAIL_BYTES = 2 ** 20;

export const codex: Dialect = {
  client: "codex",
  read(event, payload) {
    const happening = event === "PostToolUse" ? readResult(payload) : readSharedEvent(event, payload, codexToolRole);
    return happening && { ...happening, subagent: asId(payload.agent_id), turn: asId(payload.turn_id) };
  },
  write(order, happening, event) {
    if (order.action !== "stop") return writeSharedOrder(order, happening, event);
    // With `continue: false` the tool would run even though it is denied. Denying every call is the only brake.
    const message = `${order.message} Every further call is denied. End your turn, and tell the user why.`;
    return { ...writeSharedOrder({ ...order, message }, happening, event), systemMessage: order.message };
  },
  settings: {
    file: ".codex/hooks.json",
    allowsComments: false,
    events: [
      "UserPromptSubmit",
      "PreToolUse",
      "PostToolUse",
      "SubagentStart",
      "SubagentStop",
      "PreCompact",
      "Stop",
      "SessionEnd",
    ],
    timeoutScale: 1,
    nextStep: "Start Codex in this folder, open /hooks and trust the hooks. Codex skips them until you do.",
  },
};

function readResult(payload: JsonObject): Happening {
  const use = toolUse(payload, codexToolRole);
  // A shell's response is bare output, so a header in it would be the command's own text.
  const shown = use.tool === "Bash" ? { output: payload.tool_response } : codexToolResult(payload.tool_response);
  const reported = shown.exitCode === undefined ? outcomeInRollout(asString(payload.transcript_path), use.id) : {};
  return { kind: "result", use, result: { ...reported, ...shown, exitCode: shown.exitCode ?? reported.exitCode } };
}

/** The payload has no exit code. The rollout has, if its writer has come that far; else the output alone must tell. */
function outcomeInRollout(path: string | undefined, call: string | undefined): ResultFields {
  if (path === undefined || call === undefined) return {};
  const mentions = tailOf(path)
    .split("\n")
    .filter((line) => line.includes(call));
  for (const line of mentions.reverse()) {
    const record = parseEmbeddedJson(line);
    const report = asObject(at(record, "payload", "item") ?? at(record, "payload"));
    const isReport = at(record, "type") === "event_msg" && (report?.call_id ?? report?.id) === call;
    if (report && isReport) return reportedOutcome(report);
  }
  return {};
}

function tailOf(path: string): string {
  let file: number | undefined;
  try {
    // Opening a pipe would wait for good.
    if (!statSync(path).isFile()) return "";
    file = openSync(path, "r");
    const { size } = fstatSync(file);
    const tail = Buffer.allocUnsafe(Math.min(size, ROLLOUT_TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(file, tail, 0, tail.length, size - tail.length));
  } catch {
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
