// What Telltale can name and does not read. A name helps a person to see whether a skipped file matters.

/** Files that the clients keep beside their transcripts. Some repeat the calls, so they are known by their paths. */
const SIDE_FILES: [RegExp, string][] = [
  [/\/subagents\/.*\.meta\.json$/, "Claude Code's notes on a subagent"],
  [
    /\/\.gemini\/tmp\/[^/]+\/(?!chats\/)(?:logs\.json|checkpoint|tool[-_]outputs\/)/,
    "Gemini CLI's prompt log, checkpoint or saved output",
  ],
];

const BY_OPENING: [RegExp, string][] = [
  [/"hook_event_name"\s*:/, "the input of a coding agent's hook"],
  [/"kind"\s*:\s*"(?:Action|Observation|Message|SystemPrompt)Event"|"tool_call_metadata"\s*:/, "OpenHands events"],
  [/"role"\s*:\s*"model"|"function(?:Call|Response)"\s*:/, "Gemini API contents"],
  [/"from"\s*:\s*"(?:human|gpt)"/, "a ShareGPT conversation"],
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
