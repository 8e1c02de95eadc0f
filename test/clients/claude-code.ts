import { join } from "node:path";
import { type Client, calling, looking, PLATFORM, PROGRAMS, until } from "./client.js";
import { messagesApi } from "./model-apis.js";

const program = join(PROGRAMS, "@anthropic-ai", `claude-code-${PLATFORM}`, "claude");
const NOTIFIED = /<task-notification>/;

export const claudeCode: Client = {
  title: "Claude Code",
  name: "claude-code",
  api: messagesApi,
  program,
  launch: ({ prompt, modelUrl }) => ({
    command: [program, "-p", prompt, "--permission-mode", "manual", "--allowedTools", "Bash Read Edit Write Agent"],
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
    },
  }),
  shell: (command) => calling("Bash", { command }),
  edit: (file_path, old_string, new_string) => calling("Edit", { file_path, old_string, new_string }),
  *inBackground(command, gate) {
    const started = yield calling("Bash", { command, run_in_background: true });
    const read = calling("Read", { file_path: /\S+\.output/.exec(started)[0] });
    const meanwhile = yield* looking(read, gate);
    const notified = yield* until(NOTIFIED, calling("Bash", { command: "sleep 1" }));
    return started + meanwhile + notified + (yield read);
  },
  *delegate(prompt, gate) {
    const started = yield calling("Agent", { description: "Help", prompt, subagent_type: "general-purpose" });
    const meanwhile = yield* looking(calling("ListAgents", {}), gate);
    return yield* until(NOTIFIED, calling("Bash", { command: "sleep 1" }), started + meanwhile);
  },
  handBack: (text) => ({ text }),
};
