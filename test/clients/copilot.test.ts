import { join } from "node:path";
import { calling, describeClient, PLATFORM, PROGRAMS, type Program } from "./client.js";
import { ladder } from "./ladder.js";
import { messagesApi } from "./model-apis.js";

const program = join(PROGRAMS, "@github", `copilot-${PLATFORM}`, "copilot");

const copilot: Program = {
  title: "Copilot CLI",
  name: "copilot",
  agentPrefix: "copilot-cli",
  warnsOnStdout: true,
  api: messagesApi,
  program,
  launch: ({ prompt, modelUrl }) => ({
    command: [program, "-p", prompt, "--allow-all-tools"],
    env: {
      // This trusts the folder.
      COPILOT_ALLOW_ALL: "true",
      // This switches off telemetry, and all else that would reach GitHub.
      COPILOT_OFFLINE: "true",
      // The program unpacks itself here, which takes seconds.
      XDG_CACHE_HOME: join(PROGRAMS, ".cache"),
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_PROVIDER_BASE_URL: modelUrl,
      COPILOT_PROVIDER_API_KEY: "none",
      COPILOT_MODEL: "claude-sonnet-4.5",
    },
  }),
  shell: (command) => calling("bash", { command, description: "Run it" }),
};

describeClient(copilot, () => {
  ladder(copilot, {
    delegate: (prompt) => calling("task", { agent_type: "general-purpose", name: "help", description: "Help", prompt }),
    failing: calling("view", { path: "prices.txt" }),
    inits: [["copilot", "--user"], ["claude-code"]],
    hearsStop: true,
  });
});
