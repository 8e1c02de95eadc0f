import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import type { HookAnswer } from "./conversation.js";
import type { PluginContext, PluginHooks } from "./opencode-api.js";
import { pluginHooks } from "./plugin-hooks.js";

const TIMEOUT_MS = 10_000;
const WATCHED = Symbol.for("telltale.opencode.folders");

/** Called by the file that `init` writes. The guard runs in Node, so that no fault or delay of its own is OpenCode's. */
export function start(context: PluginContext, node: string, script: string): Partial<PluginHooks> {
  // The plugin may be installed twice, for the user and for the project.
  const shared = globalThis as { [WATCHED]?: Set<string> };
  shared[WATCHED] ??= new Set();
  const folders = shared[WATCHED];
  if (folders.has(context.directory)) return {};
  folders.add(context.directory);

  const hooks = pluginHooks(context, {
    async ask(payload): Promise<HookAnswer> {
      const program = existsSync(node) ? node : "node";
      const running = promisify(execFile)(program, [script, "hook", "opencode"], { timeout: TIMEOUT_MS });
      running.child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
      return JSON.parse((await running).stdout);
    },
    tell(message) {
      // Writing to the terminal would garble OpenCode's own screen, which `opencode run` does not have.
      if (process.argv.includes("run")) console.error(message);
      context.client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    },
  });
  return {
    ...hooks,
    dispose() {
      folders.delete(context.directory);
      return hooks.dispose();
    },
  };
}
