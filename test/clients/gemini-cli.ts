import { join } from "node:path";
import { type Client, calling, looking, PROGRAMS, until } from "./client.js";
import { geminiApi } from "./model-apis.js";

const program = join(PROGRAMS, "@google", "gemini-cli", "bundle", "gemini.js");

export const geminiCli: Client = {
  title: "Gemini CLI",
  name: "gemini-cli",
  api: geminiApi,
  program,
  launch: ({ prompt, modelUrl }) => ({
    command: [process.execPath, program, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt],
    env: {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: "none",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // It would start itself a second time, only to get a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    settings: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        // Its own check would end a loop before Telltale does.
        model: { disableLoopDetection: true },
      }),
    },
  }),
  shell: (command) => calling("run_shell_command", { command }),
  edit: (file_path, old_string, new_string) =>
    calling("replace", { file_path, old_string, new_string, instruction: "Mend the sum" }),
  *inBackground(command, gate) {
    const started = yield calling("run_shell_command", { command, is_background: true });
    const pid = Number(/PID: (\d+)/.exec(started)[1]);
    const meanwhile = yield* looking(calling("read_background_output", { pid }), gate);
    const ended = yield* until(/EXITED/, calling("list_background_processes", {}));
    return started + meanwhile + ended + (yield calling("read_background_output", { pid }));
  },
  *delegate(prompt, { release }) {
    // The call returns only when the subagent has ended.
    release();
    return yield calling("invoke_agent", { agent_name: "generalist", prompt });
  },
  handBack: (response) => calling("complete_task", { result: { response } }),
};
