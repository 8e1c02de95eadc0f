import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { ConfigError, type ConfigIssue } from "../../core/config/config-error.js";
import type { CheckedProcess } from "../definition/definition.js";

/** A command that was found, ready to run. */
export interface Program {
  /** The program's name as the definition spells it. */
  name: string;
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Variables that are not inherited, because a program could use them to control the server that supervises it. */
const SERVER_ACCESS = /^TELLTALE_(?:\w*TOKEN|\w*URL|AGENT|RUN)$/i;

/** `path` is the command's key in the definition, for the `ConfigError` if it cannot be run. */
export function findProgram(owner: CheckedProcess, command: string[], path: ConfigIssue["path"]): Program {
  const [name = "", ...args] = command;
  const cwd = resolve(owner.cwd ?? ".");
  const inherited = Object.entries(process.env).filter(([variable]) => !SERVER_ACCESS.test(variable));
  const env = { ...Object.fromEntries(inherited), ...owner.env };
  const refuse = (at: ConfigIssue["path"], message: string): never => {
    throw new ConfigError([{ path: at, message, source: owner.name }]);
  };
  if (kindOf(cwd) !== "folder") refuse(["cwd"], `must be a folder, and ${cwd} is none`);
  const isPath = /[/\\]/.test(name);
  const folders = isPath ? [""] : (env.PATH ?? env.Path ?? "/usr/bin:/bin").split(delimiter);
  const endings = process.platform === "win32" ? [".exe", ".com", ""] : [""];
  const files = folders.flatMap((folder) => endings.map((ending) => resolve(cwd, folder, name + ending)));
  const file = files.find((each) => kindOf(each) === "program");
  if (file !== undefined) return { name, file, args, cwd, env };
  const local = resolve(cwd, name);
  return refuse(path, `cannot run "${name}": ${whyNot(local, isPath)}`);
}

function whyNot(local: string, isPath: boolean): string {
  const kind = kindOf(local);
  if (kind === "file") return `${local} is not executable; name its interpreter first, or use chmod +x`;
  if (isPath) return kind === "folder" ? `${local} is a folder` : `there is no file ${local}`;
  return `it is not on the PATH; ${kind === "program" ? "put ./ before it" : "install it, or give its path"}`;
}

function kindOf(path: string): "folder" | "program" | "file" | undefined {
  let kind: "file" | undefined;
  try {
    if (statSync(path).isDirectory()) return "folder";
    kind = "file";
    accessSync(path, constants.X_OK);
    return "program";
  } catch {
    return kind;
  }
}
