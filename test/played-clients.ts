// The side of Copilot CLI and of OpenCode, with payloads shaped like those that the real clients send.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { answerHook } from "../src/guard/hooks/answer-hook.js";
import { pluginHooks } from "../src/guard/hooks/opencode-plugin/plugin-hooks.js";
import { folderWith } from "./e2e/telltale.js";

/** What the model is told of a call, and whether the tool ran. */
interface Outcome {
  shown: string;
  hasRun: boolean;
}

export interface PlayedCall {
  tool: string;
  args: object;
  /** Gives the tool's output, or throws its error. */
  run(): string;
}

function hookOf(client: string, env: object, config?: string) {
  const root = folderWith({ "shop/.git": "", ...(config && { "shop/telltale.yaml": config }) });
  const [cwd, home] = [join(root, "shop"), join(root, "home")];
  const ask = async (payload: object, more = {}) => {
    const call = { args: [client], input: async () => JSON.stringify(payload), env: { HOME: home, ...env, ...more } };
    return (await answerHook({ ...call, home, version: "1", timeoutMs: 30_000, now: Date.now() })).output;
  };
  return { cwd, home, ask };
}

function attempt({ run }: PlayedCall): { output?: string; error?: string } {
  try {
    return { output: run() };
  } catch (error) {
    return { error: error.message };
  }
}

export function copilotSession(env = {}, config?: string) {
  const { cwd, home, ask } = hookOf("copilot", env, config);
  const path = join(home, ".copilot/session-state/s1/events.jsonl");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "");
  let [timestamp, calls] = [Date.now(), 0];
  const note = (type: string, data = {}) =>
    appendFileSync(path, `${JSON.stringify({ type, data, timestamp: new Date(timestamp) })}\n`);
  const send = (event: string, fields = {}) =>
    ask({ sessionId: "s1", timestamp, cwd, ...fields }, { TELLTALE_HOOK_EVENT: event });
  return {
    note,
    prompt: (prompt: string) => send("userPromptSubmitted", { prompt }),
    /** With `isHooked` false, no hook fires. */
    async call(batch: PlayedCall[], isHooked = true): Promise<Outcome[]> {
      timestamp++;
      const fire = async (event: string, { tool, args }: PlayedCall, fields = {}) =>
        isHooked ? send(event, { toolName: tool, toolArgs: args, ...fields }) : {};
      const denials = [];
      for (const call of batch) denials.push((await fire("preToolUse", call)).permissionDecisionReason);
      const outcomes: Outcome[] = [];
      for (const [index, call] of batch.entries()) {
        const [toolCallId, denial] = [`c${++calls}`, denials[index]];
        note("tool.execution_start", { toolCallId, toolName: call.tool, arguments: call.args });
        if (denial) {
          note("tool.execution_complete", {
            toolCallId,
            error: { code: "denied", message: `Denied by preToolUse hook: ${denial}` },
          });
          outcomes.push({ shown: denial, hasRun: false });
          continue;
        }
        const { output, error } = attempt(call);
        const { additionalContext = "" } = await (error
          ? fire("postToolUseFailure", call, { error })
          : fire("postToolUse", call, { toolResult: { resultType: "success", textResultForLlm: output } }));
        note("tool.execution_complete", { toolCallId, success: !error });
        outcomes.push({ shown: `${output ?? error}\n${additionalContext}`, hasRun: true });
      }
      return outcomes;
    },
    /** Gives what the reply is sent back with. */
    async reply(content: string) {
      timestamp++;
      note("assistant.turn_start");
      note("assistant.message", { content, toolRequests: [] });
      const { reason } = await send("agentStop", { transcriptPath: path, stopReason: "end_turn" });
      if (reason) await send("userPromptSubmitted", { prompt: reason });
      return reason as string | undefined;
    },
    /** Gives what the next request adds, or undefined if the run is halted. */
    request: async (): Promise<string | undefined> => "",
    end: () => send("sessionEnd", { reason: "complete" }),
    send,
  };
}

export function opencodeSession(env = {}, config?: string, usage = {}) {
  const { cwd, ask } = hookOf("opencode", env, config);
  const sessionID = "s1";
  const messages = [];
  const toasts: string[] = [];
  let [ids, isAborted, isHookBroken] = [0, false, false];
  const add = (role: string, parts = []) => {
    messages.push({ info: { id: `m${++ids}`, sessionID, role, time: {} }, parts });
    return messages.at(-1);
  };
  const session = {
    get: async () => ({ data: {} }),
    prompt: async ({ body }) => ({ data: add("user", body.parts) }),
    abort: async () => (isAborted = true),
  };
  const hooks = pluginHooks(
    { directory: cwd, client: { session } },
    {
      ask: (payload) => (isHookBroken ? Promise.reject(new Error("killed")) : ask(payload)),
      tell: (message) => toasts.push(message),
    },
  );
  const emit = (type: string, properties: object) => hooks.event({ event: { type, properties } });
  async function respond<Result>(finish: string, act: () => Promise<Result>): Promise<Result> {
    const { info } = add("assistant");
    await emit("message.updated", { info });
    const result = await act();
    await emit("message.updated", { info: { ...info, ...usage, finish, time: { completed: 1 } } });
    return result;
  }
  return {
    toasts,
    prompt(text: string) {
      const { info, parts } = add("user", [{ type: "text", text }]);
      return hooks["chat.message"]({ sessionID }, { message: info, parts });
    },
    /** With `isHooked` false, the hook fails. */
    call: (batch: PlayedCall[], isHooked = true) =>
      respond("tool-calls", async () => {
        isHookBroken = !isHooked;
        const uses = batch.map(({ tool }) => ({ type: "tool", sessionID, tool, callID: `c${++ids}` }));
        const denials = [];
        for (const [index, use] of uses.entries()) {
          await emit("message.part.updated", { part: { ...use, state: { status: "pending" } } });
          denials.push(
            await hooks["tool.execute.before"](use, { args: batch[index].args }).catch(({ message }) => message),
          );
        }
        const outcomes: Outcome[] = [];
        for (const [index, call] of batch.entries()) {
          const { output, error } = denials[index] ? { output: undefined, error: denials[index] } : attempt(call);
          const state = { status: error ? "error" : "completed", input: call.args, output, error };
          await emit("message.part.updated", { part: { ...uses[index], state } });
          outcomes.push({ shown: output ?? error, hasRun: !denials[index] });
        }
        return outcomes;
      }),
    async reply(text: string) {
      isHookBroken = false;
      await respond("stop", () => hooks["experimental.text.complete"]({ sessionID }, { text }));
      return messages.at(-1).info.role === "user" ? "" : undefined;
    },
    async request(): Promise<string | undefined> {
      const sent = structuredClone(messages);
      await hooks["experimental.chat.messages.transform"]({}, { messages: sent });
      const news = sent
        .slice(sent.findLastIndex(({ info }) => info.role === "assistant") + 1)
        .flatMap(({ parts }) => parts);
      return isAborted ? undefined : news.flatMap(({ text, ignored }) => (ignored ? [] : text)).join("\n");
    },
    end: () => hooks.dispose(),
  };
}
