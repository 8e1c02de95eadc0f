// The coding agents' side of a hook: the payloads that each sends, and how each takes an answer.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerHook } from "../src/guard/hooks/answer-hook.js";
import { folderWith } from "./e2e/telltale.js";

export const CLIENTS = ["claude-code", "codex", "gemini-cli"] as const;
export type Client = (typeof CLIENTS)[number];

export interface Use {
  id: string;
  tool: string;
  args: object;
}

const toolFields = ({ id, tool, args }: Use) => ({ tool_name: tool, tool_input: args, tool_use_id: id });
const claudeStyle = {
  shell: "Bash",
  prompt: (prompt: string) => ({ hook_event_name: "UserPromptSubmit", prompt }),
  before: (use: Use) => ({ hook_event_name: "PreToolUse", ...toolFields(use) }),
  reply: (text: string, isProlonged = false) => ({
    hook_event_name: "Stop",
    last_assistant_message: text,
    stop_hook_active: isProlonged,
  }),
};

export const PAYLOADS = {
  "claude-code": {
    ...claudeStyle,
    after(use: Use, output: string, exitCode = 0) {
      const isShell = use.tool === "Bash";
      const error = isShell ? `Exit code ${exitCode}\n${output}` : output;
      if (exitCode) return { hook_event_name: "PostToolUseFailure", ...toolFields(use), error };
      const tool_response = isShell ? { stdout: output, stderr: "" } : output;
      return { hook_event_name: "PostToolUse", ...toolFields(use), tool_response };
    },
  },
  codex: {
    ...claudeStyle,
    after: (use: Use, output: string) => ({
      hook_event_name: "PostToolUse",
      ...toolFields(use),
      tool_response: output,
    }),
  },
  "gemini-cli": {
    shell: "run_shell_command",
    prompt: (prompt: string) => ({ hook_event_name: "BeforeAgent", prompt }),
    before: ({ tool, args }: Use) => ({ hook_event_name: "BeforeTool", tool_name: tool, tool_input: args }),
    after({ id, tool, args }: Use, output: string, exitCode = 0) {
      const report = `Output: ${output}${exitCode ? `\nExit Code: ${exitCode}` : ""}\nProcess Group PGID: 7${id.slice(1)}`;
      const plain = { llmContent: output, error: exitCode ? { message: output } : undefined };
      const tool_response = tool === "run_shell_command" ? { llmContent: report } : plain;
      return { hook_event_name: "AfterTool", tool_name: tool, tool_input: args, tool_response };
    },
    reply: (text: string, isProlonged = false) => ({
      hook_event_name: "AfterAgent",
      prompt_response: text,
      stop_hook_active: isProlonged,
    }),
  },
};

export const batchEnd = (...calls: [Use, string][]) => ({
  hook_event_name: "PostToolBatch",
  tool_calls: calls.map(([use, tool_response]) => ({ ...toolFields(use), tool_response })),
});

/** The reason, if the client would not run the call. Codex runs it if the answer also says `continue: false`. */
export function denialIn(client: Client, output): string | undefined {
  if (client === "gemini-cli") return output.decision === "deny" ? output.reason : undefined;
  const { permissionDecision, permissionDecisionReason } = output.hookSpecificOutput ?? {};
  const isVoid = client === "codex" && output.continue === false;
  return permissionDecision === "deny" && !isVoid ? permissionDecisionReason : undefined;
}

/** One session of a client, answered in this process, with a project and a home of its own. */
export function sessionOf(client: Client, { files = {}, env = {}, timeoutMs = 30_000 } = {}) {
  const root = folderWith(
    Object.fromEntries(Object.entries({ ".git": "", ...files }).map(([k, v]) => [`shop/${k}`, v])),
  );
  const [cwd, home, rollout] = ["shop", "home", "rollout.jsonl"].map((name) => join(root, name));
  writeFileSync(rollout, "");
  const payloads = PAYLOADS[client];
  const clock = { now: Date.now() };
  const faults: string[] = [];
  let calls = 0;

  async function answer(payload: object | string, args: string[] = [client]) {
    const envelope = { session_id: "s1", cwd, transcript_path: rollout };
    const text = typeof payload === "string" ? payload : JSON.stringify({ ...envelope, ...payload });
    const given = await answerHook({
      args,
      input: async () => text,
      env,
      home,
      version: "1",
      timeoutMs,
      now: clock.now++,
    });
    faults.push(...given.faults);
    return given;
  }
  const send = async (payload: object | string, args?: string[]) => (await answer(payload, args)).output;
  const use = (tool: string, args: object): Use => ({ id: `c${++calls}`, tool, args });
  const shell = (command: string) => use(payloads.shell, { command });

  function finish(call: Use, output: string, exitCode = 0, extra = {}) {
    const item = { type: "CommandExecution", id: call.id, exit_code: exitCode, aggregated_output: output };
    const record = { type: "event_msg", payload: { type: "item_completed", item } };
    if (client === "codex") appendFileSync(rollout, `${JSON.stringify(record)}\n`);
    return send({ ...payloads.after(call, output, exitCode), ...extra });
  }

  /** A command as a model response of its own. Gives the answer that denied it, or else the one to its result. */
  async function run(command: string, output: string, exitCode = 0, extra = {}) {
    const call = shell(command);
    const before = await send({ ...payloads.before(call), ...extra });
    const last = denialIn(client, before) ? before : await finish(call, output, exitCode, extra);
    if (client === "claude-code") await send({ ...batchEnd([call, output]), ...extra });
    return last;
  }

  return {
    ...payloads,
    cwd,
    home,
    rollout,
    env,
    clock,
    faults,
    answer,
    send,
    use,
    shell,
    finish,
    run,
    agent: `${client}/shop`,
  };
}
