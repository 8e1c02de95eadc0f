import { join } from "node:path";
import { calling, describeClient, PLATFORM, PROGRAMS, type Program } from "./client.js";
import { ladder } from "./ladder.js";
import { messagesApi } from "./model-apis.js";

const program = join(PROGRAMS, `opencode-${PLATFORM}`, "bin", "opencode");

const opencode: Program = {
  title: "OpenCode",
  name: "opencode",
  api: messagesApi,
  program,
  launch: ({ prompt, modelUrl }) => ({
    command: [program, "run", prompt],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: "anthropic/claude-sonnet-4-5",
        snapshot: false,
        provider: { anthropic: { options: { baseURL: `${modelUrl}/v1`, apiKey: "none" } } },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // OpenCode would install a package of its own beside any plugin.
      npm_config_offline: "true",
      npm_config_registry: modelUrl,
    },
  }),
  shell: (command) => calling("bash", { command, description: "Run it" }),
};

describeClient(opencode, () => {
  ladder(opencode, {
    delegate: (prompt) => calling("task", { subagent_type: "general", description: "Help", prompt }),
    failing: calling("read", { filePath: "prices.txt" }),
    inits: [["opencode", "--user"]],
  });
});
