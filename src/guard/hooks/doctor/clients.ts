import { join } from "node:path";
import type { Json } from "../../../core/events/json.js";
import { asArray, asObject, at } from "../../../traces/readers/fields.js";
import { copilotHome, copilotUserFile } from "../clients/copilot-files.js";
import type { Surroundings } from "./check.js";
import type { InstalledHook, SettingsFile } from "./settings-files.js";

interface Obstacle {
  message: string;
  fix: string;
}

/** What decides, in one client, whether a hook that is installed runs. `files` come in rising order of precedence. */
export interface ClientRules {
  /** The last is the one that `init --user` writes. */
  userFiles(surroundings: Pick<Surroundings, "env" | "userHome">): string[];
  /** The project's settings files other than those that `init` writes. */
  otherProjectFiles: string[];
  /** Which hooks for one event, in two files, count only once. */
  merges: "equal" | "all";
  switchedOff(files: SettingsFile[]): Obstacle | undefined;
  /** Only for a client that must be told to trust each hook, and again when it changes. */
  untrusted?(files: SettingsFile[]): Obstacle | undefined;
  /** The likely causes of a hook that never fires. */
  whySilent: string;
}

export const CLIENT_RULES: Record<string, ClientRules> = {
  "claude-code": {
    userFiles: ({ env, userHome }) => [join(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"), "settings.json")],
    otherProjectFiles: [],
    merges: "equal",
    switchedOff: (files) => switchAt(files, ["disableAllHooks"], true),
    whySilent:
      "Claude Code runs no project hooks in a folder that you have not trusted, with --bare, or where managed settings forbid them.",
  },
  codex: {
    userFiles: ({ env, userHome }) =>
      ["config.toml", "hooks.json"].map((name) => join(env.CODEX_HOME || join(userHome, ".codex"), name)),
    otherProjectFiles: [".codex/config.toml"],
    merges: "all",
    switchedOff(files) {
      const events = codexEvents(files, (state) => at(state, "enabled") === false);
      return (
        files.map(refusedByCodex).find(Boolean) ??
        switchAt(files, ["features", "hooks"], false) ??
        switchAt(files, ["features", "codex_hooks"], false) ??
        (events
          ? { message: `Switched off in Codex: ${events}.`, fix: "Open /hooks in Codex, and switch them on." }
          : undefined)
      );
    },
    untrusted(files) {
      const events = codexEvents(files, (state) => at(state, "trusted_hash") === undefined);
      const message = `Not trusted in Codex, which skips such hooks without a word: ${events}.`;
      return events ? { message, fix: "Start Codex in this folder, open /hooks and trust the hooks." } : undefined;
    },
    whySilent:
      "Codex skips a new or changed hook without a word until you trust it, and all of a project that is not trusted.",
  },
  "gemini-cli": {
    userFiles: ({ env, userHome }) => [join(env.GEMINI_CLI_HOME || userHome, ".gemini", "settings.json")],
    otherProjectFiles: [],
    merges: "equal",
    switchedOff(files) {
      const names: Json[] = files.flatMap(({ hooks }) => hooks.map(({ name, command }) => name || command));
      const file = files.find(({ value }) =>
        asArray(at(value, "hooksConfig", "disabled")).some((name) => names.includes(name)),
      );
      const listed = file && {
        message: `"hooksConfig.disabled" in ${file.path} lists the hook.`,
        fix: "Take it off that list.",
      };
      return switchAt(files, ["hooksConfig", "enabled"], false) ?? listed;
    },
    whySilent: "Gemini CLI runs no project hooks in a folder that you have not trusted.",
  },
  copilot: {
    userFiles: ({ env }) => [join(copilotHome(env), "settings.json"), copilotUserFile(env)],
    otherProjectFiles: [".github/copilot/settings.json", ".github/copilot/settings.local.json"],
    merges: "all",
    switchedOff: (files) => switchAt(files, ["disableAllHooks"], true),
    whySilent:
      "Copilot CLI runs no project hooks in a folder that you have not trusted, or where a policy forbids them.",
  },
  opencode: {
    userFiles: ({ env, userHome }) => [
      join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode", "plugins", "telltale.js"),
    ],
    otherProjectFiles: [],
    merges: "all",
    switchedOff: () => undefined,
    whySilent: "OpenCode loads no plugin with --pure.",
  },
};

function switchAt(files: SettingsFile[], keys: string[], off: boolean): Obstacle | undefined {
  const file = files.findLast(({ value }) => at(value, ...keys) !== undefined);
  if (file === undefined || at(file.value, ...keys) !== off) return undefined;
  return {
    message: `All hooks are switched off: "${keys.join(".")}" is ${off} in ${file.path}.`,
    fix: "Remove that setting.",
  };
}

/** Codex drops a whole hooks.json that is not exactly as it expects. */
function refusedByCodex({ path, value, hooks, hasBom }: SettingsFile): Obstacle | undefined {
  if (hooks.length === 0 || !path.endsWith(".json")) return undefined;
  if (hasBom)
    return { message: `Codex ignores ${path}, since it has a byte order mark.`, fix: "Save it as UTF-8 without one." };
  const key = Object.keys(asObject(value) ?? {}).find((name) => name !== "hooks" && name !== "description");
  return key === undefined
    ? undefined
    : { message: `Codex ignores ${path}, since it has the key "${key}".`, fix: "Remove that key." };
}

/** The events of the hooks whose state matches. Codex keeps each hook's state in the user's config. */
function codexEvents(files: SettingsFile[], matches: (state: Json | undefined) => boolean): string {
  const config = files.find(({ isUsers, path }) => isUsers && path.endsWith(".toml"));
  if (config?.fault !== undefined) return "";
  const stateOf = (path: string, { event, place }: InstalledHook): Json | undefined => {
    const label = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    return at(config?.value, "hooks", "state", [path, label, ...place].join(":"));
  };
  const hooks = files.flatMap(({ path, hooks }) => hooks.filter((hook) => matches(stateOf(path, hook))));
  return [...new Set(hooks.map(({ event }) => event))].join(", ");
}
