import { VALID_TRACES } from "./valid-traces.js";

const uuid = (number: number) => `00000000-0000-4000-8000-${String(number).padStart(12, "0")}`;
const at = (second: number) => new Date(Date.UTC(2026, 3, 1, 8, 0, second)).toISOString();

/** Odd numbers are the person's prompts, and even ones the model's replies. */
function claude(session: number, numbers: number[], fields: object = {}): object[] {
  return numbers.map((number) => {
    const role = number % 2 ? "user" : "assistant";
    const message = { id: `m${number}`, role, content: [{ type: "text", text: "Go on" }], usage: { input_tokens: 9 } };
    const ids = { uuid: uuid(1000 + number), parentUuid: null, sessionId: uuid(session) };
    return { type: role, ...ids, cwd: "/shop", timestamp: at(number % 100), message, ...fields };
  });
}

function codex(thread: number, meta: object = {}): object[] {
  return [
    { type: "session_meta", payload: { id: uuid(thread), cwd: "/shop", ...meta } },
    {
      type: "response_item",
      payload: { type: "message", role: "user", content: [{ type: "input_text", text: "Go" }] },
    },
    {
      type: "response_item",
      payload: { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] },
    },
  ].map((record) => ({ timestamp: at(thread), ...record }));
}

function gemini(session: number, kind: string): object[] {
  return [
    { sessionId: uuid(session), projectHash: "hash", kind },
    { id: "1", timestamp: at(session), type: "user", content: "Go" },
    { id: "2", timestamp: at(session), type: "gemini", content: "Done" },
  ];
}

function spans(start: number, end?: number): object[] {
  const [{ resourceSpans }] = VALID_TRACES.otlp;
  const [resource] = resourceSpans;
  return [
    { resourceSpans: [{ ...resource, scopeSpans: [{ spans: resource.scopeSpans[0].spans.slice(start, end) }] }] },
  ];
}

/** Pairs of files, by path, that give a wrong result unless a scan knows of both. */
export const RELATED_FILES: Record<string, Record<string, object[]>> = {
  "a Claude Code subagent": {
    [`${uuid(1)}.jsonl`]: claude(1, [1, 10]),
    [`${uuid(1)}/subagents/agent-a.jsonl`]: claude(1, [3, 4], { isSidechain: true, agentId: "a" }),
  },
  "a fork that copied the middle of a run": {
    "original.jsonl": claude(2, [101, 102, 104]),
    "the-fork.jsonl": claude(3, [104, 105, 106]),
  },
  "a Codex subagent": {
    "child.jsonl": codex(5, { parent_thread_id: uuid(4) }),
    "parent.jsonl": codex(4),
  },
  "an archived copy": { "archived/rollout.jsonl": codex(6), "sessions/rollout.jsonl": codex(6) },
  "a Gemini CLI subagent": {
    [`shop/chats/${uuid(7)}/child.jsonl`]: gemini(8, "subagent"),
    "shop/chats/session.jsonl": gemini(7, "main"),
  },
  "a trace of spans": { "spans-1.jsonl": spans(0, 1), "spans-2.jsonl": spans(1) },
  "a namesake that names its agent": {
    "one/job.jsonl": [{ type: "run_end", agent: "shop" }],
    "two/job.jsonl": [{ type: "run_end" }],
  },
};
