import { execFile } from "node:child_process";
import { BIN, folderWith } from "./telltale.js";

interface Options {
  cwd?: string;
  input?: string;
  env?: object;
}

/** Runs Node with an empty home, while this process goes on serving. */
export function runNode(args: string[], { cwd, input, env }: Options = {}) {
  const home = folderWith();
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd: cwd ?? home, env: { HOME: home, USERPROFILE: home, ...env }, timeout: 50_000 };
    const child = execFile(process.execPath, args, options, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end(input);
  });
}

/** The built command, pointed at a test's own server. */
export function commandFor(url: string, shared: Options = {}) {
  return (args: string[], own: Options = {}) =>
    runNode([BIN, ...args], { ...shared, ...own, env: { TELLTALE_URL: url, ...shared.env, ...own.env } });
}
