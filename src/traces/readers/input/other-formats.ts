// What Telltale can name and does not read. A name helps a person to see whether a skipped file matters.

/** Files that the clients keep beside their transcripts. Some repeat the calls, so they are known by their paths. */
const SIDE_FILES: [RegExp, string][] = [
  [/\/subagents\/.*\.meta\.json$/, "Claude Code's notes on a subagent"],
  [/\/\.gemini\/tmp\/[^/]+\/(?!chats\/)/, "a file that Gemini CLI keeps beside its sessions"],
  [/\/session-state\/[\da-f-]{36}\/(?!events\.jsonl)/, "a file that Copilot CLI keeps beside a session"],
  [/\/opencode\/storage\//, "OpenCode's older storage, which it moves into opencode.db"],
  [
    /\/tasks\/[^/]+\/(?:ui_messages|task_metadata|context_history|history_item|conversation_history_\w+)\.json$/,
    "a file that Cline or Roo keeps beside a task",
  ],
  [
    /\/(?:saoudrizwan\.claude-dev|rooveterinaryinc\.roo-cline)\/tasks\/[^/]+\/(?!api_conversation_history\.json$)/,
    "a file that Cline or Roo keeps beside a task",
  ],
  [/\/data\/sessions\/[^/]+\/[^/]+\.compaction\.json$/, "Cline's compacted copy of a session"],
  [
    /\/agents\/[^/]+\/sessions\/(?:sessions\.json|[^/]+\.trajectory[^/]*|[^/]+\.zst)$/,
    "OpenClaw's index, diagnostics or archive",
  ],
  [/\/\.openclaw[^/]*\/agents\/[^/]+\/(?!sessions\/|agent\/openclaw-agent\.sqlite$)/, "OpenClaw's settings and state"],
];

const BY_OPENING: [RegExp, string][] = [
  [/"hook_event_name"\s*:/, "the input of a coding agent's hook"],
  [/"kind"\s*:\s*"(?:Action|Observation|Message|SystemPrompt)Event"|"tool_call_metadata"\s*:/, "OpenHands events"],
  [/"role"\s*:\s*"model"|"function(?:Call|Response)"\s*:/, "Gemini API contents"],
  [/"from"\s*:\s*"(?:human|gpt)"/, "a ShareGPT conversation"],
  [/^\s*\{\s*"inputs"\s*:\s*\{/, "one step as LangSmith's page shows it, without ids or times"],
  [/"lc"\s*:\s*1\b|"additional_kwargs"\s*:/, "LangChain messages"],
  [/"localEndpoint"\s*:/, "Zipkin spans"],
  [/"resource_?metrics"\s*:/i, "OpenTelemetry metrics"],
  [/"jsonrpc"\s*:/, "JSON-RPC messages"],
  [/^\s*\{\s*"log"\s*:\s*\{/, "an HTTP archive"],
];

export function sideFileAt(path: string): string | undefined {
  const slashed = `/${path.replaceAll("\\", "/")}`;
  return SIDE_FILES.find(([pattern]) => pattern.test(slashed))?.[1];
}

export function otherFormatOf(opening: string): string | undefined {
  return BY_OPENING.find(([pattern]) => pattern.test(opening))?.[1];
}
