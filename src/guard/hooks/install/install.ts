import { isObject, type Json } from "../../../core/events/json.js";
import { asArray, asString, at } from "../../../traces/readers/fields.js";
import type { Dialect } from "../dialect.js";
import { callsHook, readHookCommand } from "./hook-command.js";
import { append, childOf, type JsonNode, type JsonText, readJsonText, remove } from "./json-edits.js";

export const TIMEOUT_SECONDS = 10;
/** Shorter, because the person is waiting for the client to close. */
const SESSION_END_TIMEOUT_SECONDS = 3;
/** The length of the path to a group: the root, its hooks, an event's list, and the group. */
const GROUP_DEPTH = 4;

interface Handler {
  event: string;
  command: string;
  /** From the root down to the handler. */
  path: JsonNode[];
}

/** The settings with a hook for each event. One that `init` wrote before is brought up to date; any other stays. */
export function withHooks(text: string, dialect: Dialect, commandFor: (event: string) => string): string {
  let settings = readSettings(text, dialect);
  const { events, passedVariables, timeoutScale = 1 } = dialect.settings;
  // The client fills these in when it loads its settings, so the file holds no value.
  const env = passedVariables && Object.fromEntries(passedVariables.map((name) => [name, `\${${name}}`]));
  for (const event of events) {
    const command = commandFor(event);
    const present = handlersIn(settings, dialect).filter((handler) => handler.event === event);
    // Handlers are edited from the last to the first, so that the offsets of the others stay valid.
    for (const { path } of present.filter(isFromInit).reverse()) {
      const handler = path.at(-1);
      const old = childOf(handler, "command");
      // `env` is added after the command, so the command's offsets stay valid.
      if (env && handler && !childOf(handler, "env")) settings = readJsonText(append(settings, handler, env, "env"));
      if (old)
        settings = readJsonText(
          settings.text.slice(0, old.start) + JSON.stringify(command) + settings.text.slice(old.end),
        );
    }
    if (present.length === 0) {
      const seconds = event === "SessionEnd" ? SESSION_END_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
      const handler = { type: "command", command, timeout: seconds * timeoutScale, ...(env && { env }) };
      settings = readJsonText(addGroup(settings, event, { hooks: [handler] }));
    }
  }
  return settings.text;
}

/** The settings without the hooks that `init` wrote, and without the lists and maps that held only those. */
export function withoutHooks(text: string, dialect: Dialect): string {
  let settings = readSettings(text, dialect);
  for (;;) {
    const path = handlersIn(settings, dialect).find(isFromInit)?.path;
    if (path === undefined) return settings.text;
    settings = readJsonText(prune(settings, path));
  }
}

function prune(settings: JsonText, path: JsonNode[]): string {
  const [parent = settings.root, child = settings.root] = path.slice(-2);
  const hasComment = settings.comments.some(({ start }) => start > parent.start && start < parent.end);
  // A group's matcher means nothing without its hooks.
  const isGroup = path.length === GROUP_DEPTH + 1;
  const goesToo = parent !== settings.root && (isGroup || (parent.children.length === 1 && !hasComment));
  return goesToo ? prune(settings, path.slice(0, -1)) : remove(settings, parent, child);
}

/** The events whose hook a person wrote or changed. */
export function handWrittenHooks(text: string, dialect: Dialect): string[] {
  const handlers = handlersIn(readSettings(text, dialect), dialect);
  return handlers.filter((handler) => !isFromInit(handler)).map(({ event }) => event);
}

/** Throws a `SyntaxError` that says why the client could not use the text. */
export function readSettings(text: string, { client, settings: { allowsComments, events } }: Dialect): JsonText {
  const settings = readJsonText(text);
  if (!allowsComments && settings.comments.length > 0) {
    throw new SyntaxError(`it has a comment, which ${client} does not allow`);
  }
  if (!isObject(settings.value)) throw new SyntaxError("it must hold a JSON object");
  const hooks = at(settings.value, "hooks");
  if (hooks !== undefined && !isObject(hooks)) throw new SyntaxError('"hooks" must be an object');
  const odd = events.find((event) => at(hooks, event) !== undefined && !Array.isArray(at(hooks, event)));
  if (odd) throw new SyntaxError(`"hooks.${odd}" must be a list`);
  return settings;
}

function addGroup(settings: JsonText, event: string, group: Json): string {
  const hooks = childOf(settings.root, "hooks");
  const groups = childOf(hooks, event);
  if (groups) return append(settings, groups, group);
  if (hooks) return append(settings, hooks, [group], event);
  return append(settings, settings.root, { [event]: [group] }, "hooks");
}

/** The handlers that call Telltale's hook for this client. */
function handlersIn({ root, value }: JsonText, { client }: Dialect): Handler[] {
  const hooks = childOf(root, "hooks");
  const found: Handler[] = [];
  for (const groups of hooks?.children ?? []) {
    const event = groups.key ?? "";
    if (hooks === undefined || groups !== childOf(hooks, event)) continue;
    for (const [index, group] of groups.children.entries()) {
      const list = childOf(group, "hooks");
      const values = asArray(at(asArray(at(value, "hooks", event))[index], "hooks"));
      for (const [place, handler] of list?.children.entries() ?? []) {
        const command = asString(at(values[place], "command")) ?? "";
        const isOurs = list !== undefined && callsHook(command, client);
        if (isOurs) found.push({ event, command, path: [root, hooks, groups, group, list, handler] });
      }
    }
  }
  return found;
}

function isFromInit({ command }: Handler): boolean {
  return readHookCommand(command) !== undefined;
}
