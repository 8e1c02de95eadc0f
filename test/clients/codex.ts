import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Client, calling, looking, PLATFORM, PROGRAMS, until } from "./client.js";
import { responsesApi } from "./model-apis.js";
import type { Call, Move } from "./scripted-model.js";

const vendor = join(PROGRAMS, "@openai", `codex-${PLATFORM}`, "vendor");
const program = join(vendor, existsSync(vendor) ? readdirSync(vendor)[0] : "", "bin", "codex");

export const script = (source: string): Move => calling("exec", source);

/** `use` is the way in which the model calls a tool. */
function codexWith(model: string, use: (tool: string, input: Call["input"]) => Move) {
  return {
    name: "codex",
    api: responsesApi,
    program,
    launch: ({ prompt, modelUrl, project }) => ({
      // The hooks are the test's own, and nobody is there to trust them in /hooks.
      command: [program, "exec", "--dangerously-bypass-hook-trust", prompt],
      env: { SCRIPTED_KEY: "none" },
      settings: {
        ".codex/config.toml": `
          model = "${model}"
          model_provider = "scripted"
          approval_policy = "never"
          sandbox_mode = "danger-full-access"
          allow_login_shell = false
          check_for_update_on_startup = false
          analytics.enabled = false
          features.plugins = false
          features.multi_agent_v2.min_wait_timeout_ms = 100
          projects.${JSON.stringify(project)}.trust_level = "trusted"
          [model_providers.scripted]
          name = "Scripted"
          base_url = "${modelUrl}/v1"
          env_key = "SCRIPTED_KEY"
          wire_api = "responses"`,
      },
    }),
    shell: (cmd) => use("exec_command", { cmd, yield_time_ms: 30_000 }),
    edit: (path, from, to) =>
      use("apply_patch", `*** Begin Patch\n*** Update File: ${path}\n@@\n-${from}\n+${to}\n*** End Patch`),
    *inBackground(cmd, gate) {
      const started = yield use("exec_command", { cmd, yield_time_ms: 250 });
      const poll = use("write_stdin", { session_id: Number(/session.id\W+(\d+)/i.exec(started)[1]), chars: "" });
      return yield* until(/"exit_code"|exited with code/, poll, started + (yield* looking(poll, gate)));
    },
    handBack: (text) => ({ text }),
  } satisfies Partial<Client>;
}

export const codexWithScripts: Client = {
  ...codexWith("gpt-6.3-astra", (tool, input) => script(`text(await tools.${tool}(${JSON.stringify(input)}))`)),
  title: "Codex, calling tools from scripts",
  *delegate(message, gate) {
    const started = yield calling("spawn_agent", { task_name: "help", message, fork_turns: "none" }, "collaboration");
    const wait = (timeout_ms: number) => calling("wait_agent", { timeout_ms }, "collaboration");
    return yield* until(/FINAL_ANSWER/, wait(30_000), started + (yield* looking(wait(100), gate)));
  },
};

export const codexWithFunctions: Client = {
  ...codexWith("gpt-5.5", calling),
  title: "Codex, calling functions",
  *delegate(message, gate) {
    const started = yield calling("spawn_agent", { message }, "multi_agent_v1");
    const wait = calling(
      "wait_agent",
      { targets: [/"agent_id":"([^"]+)/.exec(started)[1]], timeout_ms: 10_000 },
      "multi_agent_v1",
    );
    // This model's shortest wait is ten seconds. Three are enough to look like being stuck.
    const meanwhile = yield* looking(wait, { ...gate, looks: Math.min(gate.looks, 3) });
    return yield* until(/"completed"/, wait, started + meanwhile);
  },
};
