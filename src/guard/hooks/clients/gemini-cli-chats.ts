import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hashJson } from "../../../core/events/hash.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { safeHash } from "../../../core/events/secrets/fingerprints.js";
import { slide } from "../../../core/facts/bounded.js";
import {
  geminiToolRole,
  isSummary,
  recordedResult,
  visibleText,
} from "../../../traces/readers/coding-agents/gemini-cli-tools.js";
import { geminiUsage } from "../../../traces/readers/coding-agents/gemini-cli-usage.js";
import { asId, asObjects, asString } from "../../../traces/readers/fields.js";
import type { HookEvent } from "../dialect.js";
import { fileStats, isTooFarBehind, newRecords } from "./transcript.js";

/** A call that a chat has recorded and not yet answered. */
interface Scheduled {
  id: string;
  subagent?: string;
  /** `tool` and `args` are hashes, because the saved state must hold no payload. */
  tool: string;
  args: string;
  /** The last hook that fired for it. */
  stage?: "before" | "after";
}

interface ChatMark {
  /** The file's name. */
  name: string;
  offset?: number;
  /** The id of its latest response with calls. */
  response?: string;
  /** The id of its latest response whose tokens were counted. A response is written again whenever it changes. */
  counted?: string;
}

export interface ChatsNotes {
  main?: ChatMark;
  subagents?: ChatMark[];
  /** A subagent's chat that was last changed before this belongs to an earlier prompt. */
  since?: number;
  scheduled?: Scheduled[];
}

const MAX_CALLS = 200;
const MAX_SUBAGENTS = 200;

/**
 * Gemini CLI's payloads have no call ids, and do not say which subagent calls. But it records each call in the chat
 * of the one who made it before any hook fires. Older versions record only ended calls, and there nothing is added.
 */
export class Chats {
  private readonly hookEvents: HookEvent[] = [];
  private readonly scheduled: Scheduled[];
  private lastReply?: string;

  constructor(
    private readonly payload: JsonObject,
    private readonly notes: ChatsNotes,
  ) {
    notes.scheduled ??= [];
    this.scheduled = notes.scheduled;
  }

  /** What has happened since the last hook, and then what this one tells. */
  catchUp(own: HookEvent): HookEvent[] {
    const { notes, payload, hookEvents } = this;
    const path = asString(payload.transcript_path);
    if (path !== undefined) this.readChats(path);
    if (own.kind === "prompt") Object.assign(notes, { subagents: [], scheduled: [], since: fileStats(path)?.mtimeMs });
    if (payload.tool_name === undefined) {
      // The payload holds all the text of the turn, with what the model said along the way.
      const isLast =
        own.kind === "reply" && this.lastReply !== undefined && own.text?.trimEnd().endsWith(this.lastReply);
      return [...hookEvents, isLast ? { ...own, text: this.lastReply } : own];
    }
    const call = this.claim(own.kind === "result" ? "after" : "before");
    const { id, subagent } = call ?? {};
    if (own.kind === "call" || own.kind === "result")
      return [...hookEvents, { ...own, subagent, use: { ...own.use, id } }];
    // A reply whose subagent could not be identified is dropped, or it would end the parent's run.
    return subagent === undefined ? hookEvents : [...hookEvents, { ...own, subagent }];
  }

  private claim(stage: "before" | "after"): Scheduled | undefined {
    const { tool, args } = hashesOf(this.payload.tool_name, this.payload.tool_input);
    const earlier = stage === "after" ? "before" : undefined;
    const due = this.scheduled.filter((each) => each.stage === earlier && each.tool === tool);
    // The client or another hook may have changed the arguments.
    const expected = due.find((each) => each.args === args) ?? due[0];
    // The hook before the call may have been killed.
    const call = expected ?? this.scheduled.find((each) => !each.stage && each.tool === tool && each.args === args);
    if (call) call.stage = stage;
    return call;
  }

  /** A subagent's chat is filed as `<parent's session>/<its own id>.jsonl`, beside its parent's. */
  private readChats(path: string): void {
    const { notes } = this;
    if (notes.main?.name !== basename(path)) notes.main = { name: basename(path) };
    notes.since ??= fileStats(path)?.mtimeMs;
    notes.subagents ??= [];
    const folder = join(dirname(path), basename(asId(this.payload.session_id) ?? ""));
    for (const name of this.scheduled.length > 0 ? chatsIn(folder) : []) {
      let mark = notes.subagents.find((each) => each.name === name);
      if (mark === undefined) {
        if ((fileStats(join(folder, name))?.mtimeMs ?? 0) < (notes.since ?? 0)) continue;
        if (notes.subagents.length === MAX_SUBAGENTS) continue;
        mark = { name, offset: 0 };
        notes.subagents.push(mark);
      }
      this.readChat(join(folder, name), mark, basename(name, ".jsonl"));
    }
    this.readChat(path, notes.main, undefined);
  }

  private readChat(path: string, mark: ChatMark, subagent: string | undefined): void {
    if (isTooFarBehind(path, mark)) this.hookEvents.push({ kind: "gap", subagent });
    for (const [message] of newRecords(path, mark)) {
      if (message.type === "user" && subagent !== undefined && mark.response === undefined) {
        this.hookEvents.push({ kind: "prompt", subagent, text: visibleText(message.content) });
      }
      if (message.type === "user" && isSummary(visibleText(message.content)))
        this.hookEvents.push({ kind: "compaction", subagent });
      if (message.type !== "gemini") continue;
      if (message.tokens && asId(message.id) !== mark.counted) {
        mark.counted = asId(message.id);
        this.hookEvents.push({ kind: "usage", subagent, usage: geminiUsage(message.model, message.tokens) });
      }
      const calls = asObjects(message.toolCalls);
      if (subagent === undefined) this.lastReply = calls.length === 0 ? visibleText(message.content).trim() : undefined;
      for (const call of calls) this.readCall(call, asId(message.id), mark, subagent);
    }
  }

  private readCall(call: JsonObject, response: string | undefined, mark: ChatMark, subagent: string | undefined): void {
    const { hookEvents, scheduled } = this;
    const [id, tool] = [asId(call.id), asString(call.name)];
    if (id === undefined || !tool) return;
    const known = scheduled.find((each) => each.id === id && each.subagent === subagent);
    const result = recordedResult(call);
    if (result === undefined && known === undefined) {
      if (mark.response !== response) hookEvents.push({ kind: "batchEnd", subagent, outcomes: [] });
      mark.response = response;
      slide(scheduled, { id, subagent, ...hashesOf(tool, call.args) }, MAX_CALLS);
    }
    if (result === undefined || known === undefined) return;
    scheduled.splice(scheduled.indexOf(known), 1);
    const use = { tool, args: call.args, id, ...geminiToolRole(tool) };
    // No hook fires for an invalid call, and none after one that a person refused. One may also have been killed.
    if (known.stage === undefined) hookEvents.push({ kind: "unseenCall", subagent, use, result });
    else if (known.stage === "before") hookEvents.push({ kind: "result", subagent, use, result });
    // A subagent that has handed its work back has ended already.
    const ended = asId(call.agentId);
    if (ended !== undefined) hookEvents.push({ kind: "cutShort", subagent: ended, status: "cancelled" });
  }
}

function hashesOf(tool: Json | undefined, args: Json | undefined): { tool: string; args: string } {
  return { tool: hashJson(tool ?? null), args: safeHash(args ?? null) };
}

function chatsIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
  } catch {
    return [];
  }
}
