import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { asObject, asObjects, asString } from "../../../traces/readers/fields.js";
import { EVENT_VARIABLE } from "../clients/copilot-files.js";
import type { Dialect } from "../dialect.js";
import { callsHook, hookCommand, readHookCommand, WARNING } from "./hook-command.js";
import { TIMEOUT_SECONDS } from "./install.js";
import { readJsonText } from "./json-edits.js";

export interface Programs {
  node: string;
  script: string;
  platform: string;
}

/** For a client that loads a folder of files. Telltale has one to itself there, and never edits the user's settings. */
export interface OwnFile {
  write(dialect: Dialect, programs: Programs): string;
  /** `isFromInit`: the file holds nothing of the user's, so it may be replaced or removed. */
  read(text: string, dialect: Dialect): { hooks: { event: string; command: string }[]; isFromInit: boolean };
}

const copilotHooks: OwnFile = {
  write({ client, settings }, { node, script, platform }) {
    const command = hookCommand(client, node, script, platform);
    const handler = (event: string): object => ({
      type: "command",
      command,
      env: { [EVENT_VARIABLE]: event },
      timeoutSec: TIMEOUT_SECONDS,
    });
    const hooks = Object.fromEntries(settings.events.map((event) => [event, [handler(event)]]));
    return `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`;
  },
  read(text, { client }) {
    const { version: _version, hooks, ...more } = asObject(readJsonText(text).value) ?? { list: true };
    const handlers = Object.entries(asObject(hooks) ?? {}).flatMap(([event, list]) =>
      asObjects(list).map(({ type: _type, timeoutSec: _timeout, command, env, ...rest }) => ({
        event,
        command: asString(command) ?? "",
        isChanged: Object.keys({ ...rest, ...asObject(env) }).join() !== EVENT_VARIABLE,
      })),
    );
    return {
      hooks: handlers.filter(({ command }) => callsHook(command, client)),
      isFromInit:
        Object.keys(more).length === 0 &&
        handlers.every(({ command, isChanged }) => !isChanged && readHookCommand(command)),
    };
  },
};

const HEADING = "// Written by telltale init, which replaces this file when it runs again.";

/** The file only loads the plugin, so that an upgrade of Telltale applies without another `init`. */
const opencodePlugin: OwnFile = {
  write: (_dialect, { node, script }) => `${HEADING}
const paths = ${JSON.stringify({ node, script, plugin: pathToFileURL(join(dirname(script), "opencode-plugin.js")) })};

export const Telltale = async (context) => {
  try {
    return (await import(paths.plugin)).start(context, paths.node, paths.script);
  } catch {
    const message = "${WARNING}";
    console.error(message);
    context.client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    return {};
  }
};
`,
  read(text, { client, settings }) {
    const isFromInit = text.startsWith(HEADING);
    if (!isFromInit) return { hooks: [], isFromInit };
    // A formatter may have laid the file out anew.
    const [node, script] = ["node", "script"].map((key) =>
      asString(JSON.parse(new RegExp(String.raw`\b${key}"?:\s*("(?:[^"\\]|\\.)*")`).exec(text)?.[1] ?? "null")),
    );
    const command = node && script && hookCommand(client, node, script, "linux");
    return { hooks: command ? settings.events.map((event) => ({ event, command })) : [], isFromInit };
  },
};

export const OWN_FILES: Record<string, OwnFile | undefined> = { copilot: copilotHooks, opencode: opencodePlugin };
