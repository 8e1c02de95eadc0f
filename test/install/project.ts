// A user's project outside the checkout, and the two ways in which the package gets there.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../e2e/telltale.js";

export const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** Without what `npm run` hands down, which would point npm back at the checkout. */
const USERS_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_(?:local_)?prefix)/.test(name)),
);

/** better-sqlite3 may not download its binary, and fails to compile at once instead of taking minutes. */
const NO_COMPILER = { npm_config_build_from_source: "true", CC: "false", CXX: "false" };

export function run(cwd: string, [program, ...args]: string[], env: object = USERS_ENV, input?: string) {
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr: stderr || (child.pid ? "" : String(error)) }),
    );
    child.stdin.end(input);
  });
}

export async function outputOf(cwd: string, command: string[]): Promise<string> {
  const { status, stdout, stderr } = await run(cwd, command, { ...USERS_ENV, ...NO_COMPILER });
  if (status !== 0) throw new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** Gives the path of the file that `npm pack` makes. */
export async function pack(folder: string): Promise<string> {
  const [{ filename }] = JSON.parse(await outputOf(ROOT, ["npm", "pack", "--json", "--pack-destination", folder]));
  return join(folder, filename);
}

/** Gives the URL of a new repository with the working tree, so that uncommitted changes are checked too. */
export async function repository(folder: string): Promise<string> {
  const copy = join(folder, "repository");
  cpSync(ROOT, copy, {
    recursive: true,
    filter: (path) => !["node_modules", "dist", ".git", ".venv"].includes(basename(path)),
  });
  const author = ["-c", "user.name=Telltale", "-c", "user.email=", "-c", "commit.gpgsign=false"];
  await outputOf(copy, ["git", "init"]);
  await outputOf(copy, ["git", "add", "."]);
  await outputOf(copy, ["git", ...author, "commit", "--no-verify", "--message=The working tree"]);
  return `git+${pathToFileURL(copy)}`;
}

/** Makes an empty project, and installs into it as on a machine without a compiler. */
export async function install(project: string, source: string): Promise<void> {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await add(project, source);
}

export async function add(project: string, ...packages: string[]): Promise<void> {
  await outputOf(project, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages]);
}
