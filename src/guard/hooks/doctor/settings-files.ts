import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse as parseToml, TomlError } from "smol-toml";
import type { Json } from "../../../core/events/json.js";
import { asObject, asObjects, asString } from "../../../traces/readers/fields.js";
import { causeOf } from "../../../traces/readers/input/system-error.js";
import { decodeText, getBOMEncoding } from "../../../traces/readers/input/text.js";
import type { Dialect } from "../dialect.js";
import { callsHook } from "../install/hook-command.js";
import { readSettings } from "../install/install.js";
import { readJsonText } from "../install/json-edits.js";
import { OWN_FILES } from "../install/own-files.js";
import type { Surroundings } from "./check.js";

/** A handler that calls Telltale. */
export interface InstalledHook {
  event: string;
  command: string;
  name?: string;
  /** Its group's pattern of tools, unless that takes all. */
  matcher?: string;
  /** The index of its group in the event's list, and its own in the group. */
  place: [number, number];
}

export interface SettingsFile {
  path: string;
  isUsers: boolean;
  changedAt: number;
  value?: Json;
  hooks: InstalledHook[];
  /** Why the client cannot use it. */
  fault?: string;
  namesTelltale: boolean;
  hasBom?: boolean;
}

/** The nearest folder up to the repository's top that has settings for the client, else the current one. */
export function projectFolder({ settings }: Dialect, { cwd, userHome }: Surroundings): string {
  for (let folder = cwd; folder !== userHome && folder !== dirname(folder); folder = dirname(folder)) {
    if ([settings.file, settings.localFile].some((file) => file && existsSync(join(folder, file)))) return folder;
    if (existsSync(join(folder, ".git"))) break;
  }
  return cwd;
}

/** Those of the paths that exist, each file once. */
export function readSettingsFiles(dialect: Dialect, userPaths: string[], projectPaths: string[]): SettingsFile[] {
  const paths = [...userPaths, ...projectPaths].filter((path) => existsSync(path));
  const targets = paths.map((path) => realpathSync(path));
  return paths
    .filter((path, index) => targets.indexOf(realpathSync(path)) === index)
    .map((path) => ({ path, isUsers: userPaths.includes(path), ...readFile(path, dialect) }));
}

function readFile(path: string, dialect: Dialect): Omit<SettingsFile, "path" | "isUsers"> {
  const changedAt = statSync(path).mtimeMs;
  let text = "";
  try {
    // As strictly as the clients read it: a file in another encoding is of no use to them.
    const bytes = readFileSync(path);
    text = decodeText(bytes);
    if (bytes.includes(0)) throw new SyntaxError("it is not saved as UTF-8");
    const ownFile = OWN_FILES[dialect.client];
    if (ownFile) {
      const value = path.endsWith(".json") ? readJsonText(text.trim() || "{}").value : undefined;
      const hooks = ownFile
        .read(text.trim() || "{}", dialect)
        .hooks.map((hook): InstalledHook => ({ ...hook, place: [0, 0] }));
      return { changedAt, value, hooks, namesTelltale: hooks.length > 0 };
    }
    const value = path.endsWith(".toml")
      ? (parseToml(text) as Json)
      : readSettings(text.trim() ? text : "{}", dialect).value;
    const hooks = hooksIn(value, dialect.client);
    return { changedAt, value, hooks, namesTelltale: hooks.length > 0, hasBom: getBOMEncoding(bytes) !== null };
  } catch (error) {
    // The TOML parser goes on to quote the file, which may hold keys.
    const [cause] = causeOf(error).split("\n");
    const fault = error instanceof TomlError ? `line ${error.line}: ${cause}` : cause;
    return {
      changedAt,
      hooks: [],
      fault,
      namesTelltale: text.replaceAll("\0", "").includes(` hook ${dialect.client}`),
    };
  }
}

function hooksIn(settings: Json, client: string): InstalledHook[] {
  return Object.entries(asObject(asObject(settings)?.hooks) ?? {}).flatMap(([event, groups]) =>
    asObjects(groups).flatMap(({ hooks, matcher }, group) =>
      asObjects(hooks).flatMap(({ command, name }, index): InstalledHook[] =>
        typeof command === "string" && callsHook(command, client)
          ? [{ event, command, name: asString(name), matcher: narrowing(matcher), place: [group, index] }]
          : [],
      ),
    ),
  );
}

function narrowing(matcher: Json | undefined): string | undefined {
  return typeof matcher === "string" && !/^(?:\.?\*)?$/.test(matcher) ? matcher : undefined;
}
